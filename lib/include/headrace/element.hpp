#pragma once

#include <concepts>
#include <cstddef>
#include <headrace/error.hpp>
#include <headrace/export.hpp>
#include <headrace/tensor.hpp>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace {

/// One row or one batch: named tensors, in order. Copies are deep, and a move keeps the values
/// where they are. Adding or removing a field invalidates references to tensors, but not their
/// spans.
class HEADRACE_API Element {
 public:
  Element() = default;

  /// As in `{{"x", x}, {"label", 3}}`. Throws Error if a name comes twice.
  Element(std::initializer_list<std::pair<std::string, Tensor>> fields);

  /// Fields named "0", "1" and so on.
  template <std::convertible_to<Tensor>... Tensors>
  static Element tuple(Tensors&&... tensors) {
    Element element;
    (element.set(std::to_string(element.size()), std::forward<Tensors>(tensors)), ...);
    return element;
  }

  std::size_t size() const { return tensors_.size(); }
  std::span<const std::string> names() const {
    return names_ ? *names_ : std::span<const std::string>();
  }
  bool contains(std::string_view name) const;

  /// A field by name or position. Throws Error, naming the fields, if there is no such one.
  const Tensor& operator[](std::string_view name) const { return tensors_[position_of(name)]; }
  Tensor& operator[](std::string_view name) { return tensors_[position_of(name)]; }
  const Tensor& operator[](std::size_t position) const { return tensors_[checked(position)]; }
  Tensor& operator[](std::size_t position) { return tensors_[checked(position)]; }

  /// Replaces a field, or adds it at the end.
  Tensor& set(std::string_view name, Tensor tensor);

  /// Throws Error if there is no such field.
  void erase(std::string_view name);

  /// Removes all fields and the origin.
  void clear();

  /// Where this row was read, if from a file; for a batch, its first row. The file's name lasts as
  /// long as the process.
  const Origin& origin() const { return origin_; }

  /// Equal in names, order and tensors. The origin has no say.
  friend HEADRACE_API bool operator==(const Element& a, const Element& b);

  friend void swap(Element& a, Element& b) noexcept {
    a.names_.swap(b.names_);
    a.tensors_.swap(b.tensors_);
    std::swap(a.origin_, b.origin_);
    a.row_origins_.swap(b.row_origins_);
  }

 private:
  friend struct Internals;

  std::size_t position_of(std::string_view name) const;
  std::size_t checked(std::size_t position) const {
    if (position >= size()) throw_no_position(position);
    return position;
  }
  [[noreturn]] void throw_no_field(std::string_view name) const;
  [[noreturn]] void throw_no_position(std::size_t position) const;

  std::shared_ptr<const std::vector<std::string>> names_;  // Shared by all rows of a stage.
  std::vector<Tensor> tensors_;
  Origin origin_;
  std::vector<Origin> row_origins_;  // For a batch of rows from files.
};

/// Prints a line for each field.
HEADRACE_API std::ostream& operator<<(std::ostream& out, const Element& element);

}  // namespace headrace
