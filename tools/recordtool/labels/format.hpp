#pragma once

#include <optional>
#include <string>

namespace headrace::recordtool {

/// What the user has said of a label file. The rest is worked out from the images that it names.
struct LabelFormat {
  std::optional<char> separator{};  ///< A space for a list.
  std::optional<bool> quoted{};     ///< Whether quotes enclose cells, or are part of the labels.
  std::string name_column{};        ///< A heading, or a number from 1, like the next.
  std::string label_column{};
};

}  // namespace headrace::recordtool
