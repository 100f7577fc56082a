#include "recordtool/message.hpp"

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "recordtool/message_fit.hpp"

namespace headrace::recordtool {

Message recognise(std::string_view record, proto::SequenceExample& parsed) {
  if (fit_of(record, Message::sequence) != Fit::exact ||
      !parsed.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
    parsed.Clear();
    return Message::bytes;
  }
  const bool has_steps = !parsed.feature_lists().feature_list().empty();
  const bool has_only_lists = parsed.has_feature_lists() && parsed.context().feature().empty();
  return has_steps || has_only_lists ? Message::sequence : Message::example;
}

Message parse_any(std::string_view record, proto::SequenceExample& parsed) {
  const Message message = recognise(record, parsed);
  if (message == Message::bytes) {
    proto::Feature& feature = (*parsed.mutable_context()->mutable_feature())["record"];
    feature.mutable_bytes_list()->add_value(std::string(record));
  }
  return message;
}

std::string_view type_of(const proto::Feature& feature) {
  if (feature.has_bytes_list()) return "string";
  if (feature.has_float_list()) return "float32";
  return feature.has_int64_list() ? "int64" : no_type;
}

std::string_view type_of(const proto::FeatureList& steps) {
  std::string_view all = no_type;
  for (const proto::Feature& step : steps.feature()) {
    const std::string_view type = type_of(step);
    if (type != no_type && type != all) all = all == no_type ? type : "mixed";
  }
  return all;
}

std::int64_t value_count(const proto::Feature& feature) {
  return feature.bytes_list().value_size() + feature.float_list().value_size() +
         feature.int64_list().value_size();
}

bool holds_one_image(const proto::Feature& feature) {
  return feature.bytes_list().value_size() == 1 && image::format_of(feature.bytes_list().value(0));
}

bool reads_as_text(std::string_view bytes) {
  const auto binary = [](unsigned char c) {
    return c < '\t' || (c > '\r' && c < ' ' && c != 0x1b);
  };
  return std::ranges::none_of(bytes, binary) && is_utf8(bytes);
}

}  // namespace headrace::recordtool
