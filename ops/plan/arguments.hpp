#pragma once

// An op's arguments as typed values. Printing a dataset and telling whether a saved position fits
// it both read these, so an op states each argument once.

#include <concepts>
#include <cstdint>
#include <headrace/schema.hpp>
#include <headrace/tensor.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace headrace {

/// Text that is printed without quotes, such as an enumerator.
struct Word {
  std::string text;
  bool operator==(const Word&) const = default;
};

/// The value of one argument.
class Setting {
 public:
  using List = std::vector<Setting>;
  using Variant = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, float, double,
                               std::string, Word, DType, Shape, Tensor, List>;

  Setting() = default;

  template <class T>
  Setting(const T& value) : value_(variant_of(value)) {}

  const Variant& variant() const { return value_; }

  template <class T>
  const T& as() const {
    return std::get<T>(value_);
  }

  template <class T>
  std::vector<T> as_list_of() const {
    std::vector<T> values;
    for (const Setting& item : as<List>()) values.push_back(item.as<T>());
    return values;
  }

  std::string text() const;

  /// Of its type and all its bits. Saved positions depend on it.
  std::uint32_t checksum(std::uint32_t so_far) const;

  bool operator==(const Setting& other) const;

 private:
  template <class T>
  static Variant variant_of(const T& value) {
    if constexpr (std::signed_integral<T>) {
      return std::int64_t{value};
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return std::string(value);
    } else {
      return Variant(std::in_place_type<T>, value);
    }
  }

  template <class T>
  static Variant variant_of(const std::optional<T>& value) {
    return value ? variant_of(*value) : Variant();
  }

  template <class T>
  static Variant variant_of(const std::vector<T>& values) {
    return List(values.begin(), values.end());
  }

  template <class T>
  static Variant variant_of(const std::map<std::string, T>& values) {
    List pairs;
    for (const auto& [name, value] : values) pairs.emplace_back(List{name, value});
    return pairs;
  }

  Variant value_;
};

/// Whether an argument may differ when a position is resumed.
enum class Role : std::uint8_t {
  fixed,
  tuning,      ///< It never changes the output, so it may.
  extent,      ///< A count at which the op ends, or -1 for none. It may grow.
  adjustable,  ///< It may change if the caller asks for that.
  per_rank,    ///< It may differ in a position that all ranks share.
};

struct Argument {
  enum class Style : std::uint8_t { positional, named, unprinted };

  std::string_view name;
  Setting value;
  Role role = Role::fixed;
  Style style = Style::positional;

  /// It is then neither printed nor compared, so that a new option leaves old positions valid.
  bool is_default = false;
};

using Arguments = std::vector<Argument>;

template <class T>
Argument option(std::string_view name, const T& value, const std::type_identity_t<T>& usual = {},
                Role role = Role::fixed) {
  return {name, value, role, Argument::Style::named, value == usual};
}

/// For what is too long to be of use in a line of print.
inline Argument unprinted(std::string_view name, Setting value) {
  return {.name = name, .value = std::move(value), .style = Argument::Style::unprinted};
}

/// The schema that a caller promises for the rows of a function or an op of theirs.
Argument declared(const Schema& schema);

const Argument& find_argument(const Arguments& arguments, std::string_view name);

/// As in "batch(32, drop_remainder)". Long arguments are cut short.
std::string describe_op(std::string_view name, const Arguments& arguments);

}  // namespace headrace
