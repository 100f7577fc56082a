#include "record/example/message.hpp"

#include "record/framing/frame.hpp"

namespace headrace {

void parse_message(std::string_view op, std::string_view record, const Origin& origin,
                   proto::SequenceExample& message) {
  if (record.size() <= max_record_size &&
      message.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
    const int features =
        message.context().feature_size() + message.feature_lists().feature_list_size();
    const std::size_t empty_maps =
        (message.has_context() ? 1 : 0) + (message.has_feature_lists() ? 1 : 0);
    if (features > 0 || record.size() == 2 * empty_maps) return;
  }
  throw Error(op, "the record is not a valid tf.train.Example or SequenceExample.", origin);
}

std::optional<DType> type_held_by(const proto::Feature& feature) {
  if (feature.has_bytes_list()) return DType::string;
  if (feature.has_float_list()) return DType::float32;
  return feature.has_int64_list() ? std::optional(DType::int64) : std::nullopt;
}

}  // namespace headrace
