#pragma once

#include <functional>
#include <headrace/element.hpp>
#include <string_view>

namespace headrace {

/// Calls `take` with each row of a batch as an Example; see RecordWriter::write_batch. Throws Error
/// before the first call if the columns disagree, or have a value that an Example cannot hold.
void encode_rows(const Element& batch, const std::function<void(std::string_view record)>& take);

}  // namespace headrace
