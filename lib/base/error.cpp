#include <fmt/format.h>

#include <headrace/error.hpp>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"

namespace headrace {
namespace {

std::string compose_message(std::string_view op, std::string_view reason, const Origin& origin) {
  std::string message;
  if (!op.empty()) message += fmt::format("{}: ", op);
  if (!origin.file.empty()) message += fmt::format("{}: ", printable(without_secrets(origin.file)));
  if (origin.record >= 0) {
    message +=
        fmt::format("record {}{}", with_commas(origin.record), origin.offset < 0 ? ": " : " ");
  }
  if (origin.offset >= 0) message += fmt::format("at byte {}: ", with_commas(origin.offset));
  return message.append(reason);
}

}  // namespace

struct Error::Parts {
  std::string op;
  std::string reason;
  std::string file;
  std::int64_t record;
  std::int64_t offset;
  std::uint64_t identity;
};

Error::Error(std::string_view reason) : Error({}, reason) {}

Error::Error(std::string_view op, std::string_view reason, const Origin& origin)
    : std::runtime_error(compose_message(op, reason, origin)),
      parts_(std::make_shared<Parts>(Parts{std::string(op), std::string(reason),
                                           without_secrets(origin.file), origin.record,
                                           origin.offset, origin.identity})) {}

const std::string& Error::op() const { return parts_->op; }

const std::string& Error::reason() const { return parts_->reason; }

Origin Error::origin() const {
  return {.file = parts_->file,
          .record = parts_->record,
          .offset = parts_->offset,
          .identity = parts_->identity};
}

}  // namespace headrace
