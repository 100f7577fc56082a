#pragma once

// What the names of images and transcriptions tell. The case of an ending never matters.

#include <string>
#include <string_view>

namespace headrace::recordtool {

/// `name` less an ending such as ".png", or all of it if it is not named like an image.
std::string_view without_image_extension(std::string_view name);

/// `stem` less what OCRopus and its heirs put before the extension, as in x.bin.png.
std::string_view without_processing_mark(std::string_view stem);

/// `name` less ".gt.txt" or ".txt".
std::string_view without_text_extension(std::string_view name);

bool is_image_name(std::string_view name);
bool is_text_name(std::string_view name);
bool is_ground_truth_name(std::string_view name);  ///< Ends in ".gt.txt".
bool is_table_name(std::string_view name);         ///< Ends in ".csv" or ".tsv".

/// As "a" for "a/b/c.png", and nothing for "c.png".
std::string_view first_folder(std::string_view path);

/// With A to Z made small.
std::string lower_case(std::string_view text);

}  // namespace headrace::recordtool
