#pragma once

// Records whose features nobody has named, as libprotobuf's messages.

#include <headrace/error.hpp>
#include <headrace/tensor.hpp>
#include <optional>
#include <string_view>

#include "record/example/example.pb.h"

namespace headrace {

/// Reads either kind of record, since an Example is encoded as a SequenceExample's context. Throws
/// Error for other bytes, also those that would pass for a message with only unknown fields.
void parse_message(std::string_view op, std::string_view record, const Origin& origin,
                   proto::SequenceExample& message);

/// Nothing for a Feature with no list, which counts as absent.
std::optional<DType> type_held_by(const proto::Feature& feature);

}  // namespace headrace
