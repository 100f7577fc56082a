#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <headrace/tensor.hpp>
#include <optional>
#include <string_view>

namespace headrace {

/// The number of the field of Feature that holds a list of this type.
constexpr std::uint32_t list_field_of(DType dtype) {
  if (dtype == DType::string) return 1;
  return dtype == DType::float32 ? 2 : 3;
}

/// A run is one string, or some packed numbers. An unpacked number is encoded as a run of one.
std::size_t count_in_run(DType dtype, std::string_view run);

/// Writes a run that has been counted from the position `first` on, and returns the one after it.
/// It may write zeros further on.
std::size_t decode_run(std::string_view run, Tensor& out, std::size_t first);

/// The values of one Feature message, still encoded. Methods throw wire::Malformed.
class ValueList {
 public:
  /// Adds a Feature message as protobuf merges it: more of the same type is appended, and another
  /// type replaces all before it.
  void merge(std::string_view feature);

  /// Nothing for a Feature that holds no list.
  std::optional<DType> dtype() const { return dtype_; }

  std::size_t count() const;

  /// Writes count() values to a tensor of dtype(), from the position `first` on.
  void decode(Tensor& out, std::size_t first) const;

 private:
  template <class Visit>
  void for_each_run(Visit visit) const;

  std::optional<DType> dtype_;
  boost::container::small_vector<std::string_view, 1> lists_;
};

}  // namespace headrace
