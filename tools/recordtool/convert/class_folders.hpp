#pragma once

#include <span>
#include <string>

#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Takes each folder directly in a split, or in the input if there are none, for a class. The
/// listing's `classes` are their names, empty folders too, but are not yet numbered.
Listing list_class_folders(const InputFiles& files, std::span<const std::string> splits);

/// Whether such a listing has two or more classes, in splits where at least half the images have
/// one.
bool looks_like_classes(const Listing& listing);

}  // namespace headrace::recordtool
