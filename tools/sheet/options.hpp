#pragma once

#include <map>
#include <string>
#include <vector>

namespace headrace::sheet {

/// A field that is not named here is looked for: by the customary names of Headrace, TensorFlow
/// Object Detection and TFDS, or else as one that looks the part.
struct Options {
  std::vector<std::string> images{};  ///< Drawn side by side.
  std::string text{};
  std::string boxes{};
  std::string box_labels{};
  std::string masks{};

  /// What the numbers in a field stand for, by the field's name.
  std::map<std::string, std::vector<std::string>> class_names{};

  /// What normalize() was given, to undo it: no numbers, one each, or one for each channel.
  std::vector<float> mean{};
  std::vector<float> stddev{};
};

}  // namespace headrace::sheet
