#pragma once

#include <headrace/error.hpp>
#include <string>
#include <string_view>

#include "recordtool/commands.hpp"
#include "recordtool/inspect/sheet.hpp"

namespace headrace::recordtool {

/// Picks a record's image and label: by the options' keys, or else the customary ones, or else
/// whatever features look the part. Throws Error if the image does not decode, or a key that was
/// given is not there.
SheetEntry make_sheet_entry(std::string_view record, const Origin& origin,
                            const InspectOptions& options);

}  // namespace headrace::recordtool
