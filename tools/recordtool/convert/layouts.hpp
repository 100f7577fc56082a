#pragma once

#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Finds the images and their labels, in the layout that the options give or else the files show.
/// It decodes no image. Throws Error if there is no sample, or the
/// layout or the splits are in doubt.
Listing find_samples(const ConvertOptions& options);

}  // namespace headrace::recordtool
