#include <fmt/format.h>

#include <headrace/headrace.hpp>

#include "recordtool/commands.hpp"
#include "recordtool/message.hpp"
#include "recordtool/message_fit.hpp"
#include "recordtool/message_json.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

class JsonPrinter {
 public:
  explicit JsonPrinter(std::optional<Message> given) : given_(given), message_(given) {}

  std::string line_for(const std::string& record, const Origin& origin) {
    if (!given_) {
      const Message found = recognise(record, sequence_);
      if (found == Message::bytes) refuse(record, "an Example or a SequenceExample", origin);
      if (!message_) message_ = found;
    }
    if (message_ == Message::bytes) return json_of(record);
    if (message_ == Message::sequence) {
      if (!parse(record, Message::sequence, sequence_)) refuse(record, "a SequenceExample", origin);
      return json_of(sequence_);
    }
    if (!parse(record, Message::example, example_)) refuse(record, "an Example", origin);
    if (has_feature_lists(record)) {
      throw Error("", "it is a SequenceExample, not an Example. Give --message sequence.", origin);
    }
    return json_of(example_);
  }

 private:
  template <class Parsed>
  static bool parse(const std::string& record, Message message, Parsed& parsed) {
    return fit_of(record, message) != Fit::none && parsed.ParseFromString(record);
  }

  // As an Example, it would print without them.
  bool has_feature_lists(const std::string& record) {
    return fit_of(record, Message::example) == Fit::loose &&
           parse(record, Message::sequence, sequence_) &&
           !sequence_.feature_lists().feature_list().empty();
  }

  [[noreturn]] void refuse(const std::string& record, std::string_view wanted,
                           const Origin& origin) const {
    std::string reason = fmt::format("it is not {}. --message bytes prints any record", wanted);
    if (!given_ && fit_of(record, Message::example) == Fit::loose) {
      reason += ", and --message example or sequence passes over the fields that those lack";
    }
    throw Error("", reason + '.', origin);
  }

  std::optional<Message> given_;
  std::optional<Message> message_;
  proto::Example example_;
  proto::SequenceExample sequence_;
};

}  // namespace

int cat(const CatOptions& options) {
  JsonPrinter printer(options.message);
  for (const Element& row : tfrecord(options.records)) {
    terminal::print_line(printer.line_for(row["record"].item<std::string>(), row.origin()));
  }
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
