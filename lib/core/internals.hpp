#pragma once

// What ops need from elements and tensors, beyond their public faces, to run without allocating.

#include <algorithm>
#include <cstddef>
#include <headrace/element.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// Field names that many rows share.
using Names = std::shared_ptr<const std::vector<std::string>>;

/// Throws Error if a name comes twice.
Names make_names(std::vector<std::string> names);

[[noreturn]] void throw_name_taken(std::string_view name);

/// A recycled buffer would drift up to the largest row ever seen, so one like this is replaced.
constexpr bool is_oversized(std::size_t capacity, std::size_t needed) {
  return capacity > 2 * needed + 4096;
}

/// Assigns in the string's own memory, unless that is oversized.
inline void refill(std::string& string, std::string_view bytes) {
  if (is_oversized(string.capacity(), bytes.size())) std::string().swap(string);
  string.assign(bytes);
}

/// Gives a string any bytes. Growing the usual way would copy them, and double its memory.
inline void resize_to_overwrite(std::string& string, std::size_t size) {
  if (size > string.capacity() || is_oversized(string.capacity(), size)) {
    std::string().swap(string);
    string.reserve(size + size / 16);
  }
  string.resize(size);
}

struct Internals {
  static const Names& names(const Element& element) { return element.names_; }

  /// Makes `element` a new row with these fields. Its tensors keep their stale values and memory.
  static void recycle(Element& element, const Names& names, const Origin& origin = {}) {
    if (element.names_ != names) [[unlikely]]
      take_fields(element, names);
    element.origin_ = origin;
    element.row_origins_.clear();
  }

  static void take_fields(Element& element, const Names& names);

  /// Without a check on each position.
  static std::span<Tensor> tensors(Element& element) { return element.tensors_; }
  static std::span<const Tensor> tensors(const Element& element) { return element.tensors_; }

  /// There must be a name for each field.
  static void rename(Element& element, Names names) { element.names_ = std::move(names); }

  static Origin& origin(Element& element) { return element.origin_; }

  /// For a batch, each row's origin, or nothing if they have none.
  static std::vector<Origin>& row_origins(Element& batch) { return batch.row_origins_; }
  static const std::vector<Origin>& row_origins(const Element& batch) { return batch.row_origins_; }

  static const Origin& origin_of_row(const Element& batch, std::size_t row) {
    return row < batch.row_origins_.size() ? batch.row_origins_[row] : batch.origin_;
  }

  /// The size of the values, not of the memory that holds them.
  static std::int64_t bytes(const Element& element) {
    std::size_t total = 0;
    for (const Tensor& tensor : element.tensors_) {
      total += tensor.byte_size_;
      for (const std::string& string : tensor.strings_) total += string.size();
    }
    return static_cast<std::int64_t>(total);
  }
};

}  // namespace headrace
