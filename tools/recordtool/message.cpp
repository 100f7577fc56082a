#include "recordtool/message.hpp"

namespace headrace::recordtool {

Message recognise(std::string_view record, proto::SequenceExample& parsed) {
  const int size = static_cast<int>(record.size());
  if (!parsed.ParseFromArray(record.data(), size)) {
    // What breaks a SequenceExample may be only an unknown field to an Example.
    proto::Example example;
    parsed.Clear();
    if (!example.ParseFromArray(record.data(), size)) return Message::bytes;
    *parsed.mutable_context() = example.features();
    return example.features().feature().empty() ? Message::bytes : Message::example;
  }
  if (!parsed.feature_lists().feature_list().empty()) return Message::sequence;
  if (!parsed.context().feature().empty()) return Message::example;

  // Most messages of other types parse too, as nothing but unknown fields.
  const std::size_t with_unknown = parsed.ByteSizeLong();
  parsed.DiscardUnknownFields();
  if (parsed.ByteSizeLong() != with_unknown) return Message::bytes;
  return parsed.has_feature_lists() ? Message::sequence : Message::example;
}

}  // namespace headrace::recordtool
