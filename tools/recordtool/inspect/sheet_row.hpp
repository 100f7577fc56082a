#pragma once

#include <headrace/element.hpp>
#include <string_view>

namespace headrace::recordtool {

/// A record of unknown schema as a row for a sheet. Each feature is a flat list, and so is each of
/// a SequenceExample's feature lists that holds strings, such as the frames of a video.
Element row_for_sheet(std::string_view record);

}  // namespace headrace::recordtool
