#pragma once

#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Takes the samples' labels for classes, and numbers those of all splits from one list, which it
/// leaves in `listing.classes`: the options' file, or else the labels and any names that were
/// there. A label that the list lacks throws Error or, with skip_bad, makes its images bad files.
void number_classes(Listing& listing, const ConvertOptions& options);

}  // namespace headrace::recordtool
