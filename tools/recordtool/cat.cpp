#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <headrace/headrace.hpp>
#include <memory>

#include "recordtool/commands.hpp"
#include "recordtool/message.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

namespace protobuf = google::protobuf;

class JsonPrinter {
 public:
  explicit JsonPrinter(std::optional<Message> message) : message_(message) {}

  void print(const std::string& record, const Origin& origin) {
    if (!message_) message_ = first_kind(record, origin);
    if (message_ == Message::bytes) {
      bytes_.set_value(record);
      print_message(bytes_);
    } else if (message_ == Message::sequence) {
      if (!sequence_.ParseFromString(record)) throw_other_bytes("a SequenceExample", origin);
      print_message(sequence_);
    } else {
      if (!example_.ParseFromString(record)) throw_other_bytes("an Example", origin);
      refuse_sequence(record, origin);
      print_message(example_);
    }
  }

 private:
  [[noreturn]] static void throw_other_bytes(std::string_view wanted, const Origin& origin) {
    throw Error("", fmt::format("it is not {}. --message bytes prints any record.", wanted),
                origin);
  }

  Message first_kind(const std::string& record, const Origin& origin) {
    const Message kind = recognise(record, sequence_);
    if (kind == Message::bytes) throw_other_bytes("an Example or a SequenceExample", origin);
    return kind;
  }

  // It would parse, and print without its feature lists.
  void refuse_sequence(const std::string& record, const Origin& origin) {
    if (proto::Example::GetReflection()->GetUnknownFields(example_).empty()) return;
    if (recognise(record, sequence_) != Message::sequence) return;
    throw Error("", "it is a SequenceExample, not an Example. Give --message sequence.", origin);
  }

  // MessageToJsonString would put the features in another order each run.
  void print_message(const protobuf::Message& message) {
    std::string wire;
    {
      protobuf::io::StringOutputStream stream(&wire);
      protobuf::io::CodedOutputStream coded(&stream);
      coded.SetSerializationDeterministic(true);
      message.SerializeToCodedStream(&coded);
    }
    std::string json;
    const std::string type = fmt::format("types/{}", message.GetTypeName());
    const auto status = protobuf::util::BinaryToJsonString(types_.get(), type, wire, &json);
    if (!status.ok()) throw Error(status.ToString());
    terminal::print_line(json);
  }

  std::optional<Message> message_;
  proto::Example example_;
  proto::SequenceExample sequence_;
  protobuf::BytesValue bytes_;
  std::unique_ptr<protobuf::util::TypeResolver> types_{
      protobuf::util::NewTypeResolverForDescriptorPool("types",
                                                       protobuf::DescriptorPool::generated_pool())};
};

}  // namespace

int cat(const CatOptions& options) {
  JsonPrinter printer(options.message);
  for (const Element& row : tfrecord(options.records)) {
    printer.print(row["record"].item<std::string>(), row.origin());
  }
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
