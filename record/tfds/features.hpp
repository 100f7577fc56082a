#pragma once

#include <cstdint>
#include <headrace/shape.hpp>
#include <headrace/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::tfds_format {

/// How one value lies in an Example: as a list of numbers or strings, or else as one string.
enum class Encoding : std::uint8_t { none, bytes, zlib, image };

/// A feature that has no others inside it.
struct Leaf {
  /// Whether each value's shape is stored beside it, since its size could not tell.
  bool has_stored_shape() const;

  std::string name{};     ///< Those of the dictionaries around it too, joined by "/".
  std::string problem{};  ///< Why it cannot be read, if it cannot.

  // Of one value.
  DType dtype = DType::int64;
  Shape shape{};
  Encoding encoding = Encoding::none;
  bool is_optional = false;

  /// Of the sequences around it, outermost first. Each may be Shape::varies.
  std::vector<std::int64_t> lengths{};
  std::string sequence{};  ///< The outermost one's name.

  /// If its values are the numbers of classes: where their names may be, and how many there are.
  std::string labels_file{};
  std::int64_t classes = 0;
};

/// The features in the text of a features.json, of today's form or an older one, in name order.
/// Throws Error, naming the feature, for what TFDS could not have written.
std::vector<Leaf> parse_features(std::string_view text);

/// Those that `names` name or contain, in that order, or all if there is no name. Throws Error for
/// a name that is not there, and for a feature that has a problem.
std::vector<Leaf> choose_features(const std::vector<Leaf>& all,
                                  const std::vector<std::string>& names);

}  // namespace headrace::tfds_format
