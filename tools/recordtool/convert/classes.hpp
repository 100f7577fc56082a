#pragma once

#include <string>

#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Takes each folder directly in the input for a class, and numbers them in the order of their
/// names. An empty one keeps its number, so that two inputs with the same folders agree.
Listing list_class_folders(const InputFiles& files);

/// Takes the samples' labels for classes. If all are whole numbers, each is its own number.
/// Otherwise they are numbered in the order of their names.
void number_classes(Listing& listing);

/// The text of classes.txt: the name of class i in line i, from 0.
std::string class_list(const Listing& listing);

}  // namespace headrace::recordtool
