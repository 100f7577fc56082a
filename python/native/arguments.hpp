#pragma once

#include <headrace/dataset.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "python/native/function.hpp"
#include "python/native/interpreter.hpp"

namespace headrace::python {

/// One argument of an op, or a part of one. Reading it as what it is not throws a TypeError or a
/// ValueError that names the op and the argument.
class Argument {
 public:
  Argument(std::string op, std::string name, py::object value)
      : op_(std::move(op)), name_(std::move(name)), value_(std::move(value)) {}

  /// An entry of a dict that the package made.
  Argument operator[](const char* key) const { return {op_, key, value_[key]}; }

  bool is_none() const { return value_.is_none(); }
  const py::object& object() const { return value_; }

  bool flag() const;
  std::int64_t integer() const;
  int small_integer() const;
  std::uint64_t bits() const;
  double number() const;
  std::string text() const;
  std::string bytes() const;
  DType dtype() const;
  Shape shape() const;
  StepWindow step_window() const;
  Tensor tensor() const;
  Element element() const;
  PaddingValues padding_values() const;
  Schema schema() const;
  Features features() const;
  Dataset dataset() const;
  Rank rank() const;
  Remainder remainder() const;
  Function function() const { return {op_, value_}; }

  /// The enumerator whose name this is, given the names in order.
  template <class Enumeration>
  Enumeration one_of(const std::vector<std::string>& names) const {
    return static_cast<Enumeration>(position_in(names));
  }

  template <class T>
  std::optional<T> optional(T (Argument::*read)() const) const {
    return is_none() ? std::optional<T>() : (this->*read)();
  }

  template <class T, class Stored = T>
  std::vector<Stored> list(T (Argument::*read)() const) const {
    std::vector<Stored> values;
    for (const Argument& item : items()) values.push_back(static_cast<Stored>((item.*read)()));
    return values;
  }

  /// None is as good as an empty dict.
  template <class T>
  std::map<std::string, T> by_field(T (Argument::*read)() const) const {
    std::map<std::string, T> values;
    for (const auto& [name, value] : entries()) values.emplace(name, (value.*read)());
    return values;
  }

 private:
  std::vector<Argument> items() const;
  std::vector<std::pair<std::string, Argument>> entries() const;
  std::size_t position_in(const std::vector<std::string>& names) const;
  py::object whole_number(const py::int_& lowest, const py::int_& highest) const;
  [[noreturn]] void refuse_type(std::string_view expected) const;
  [[noreturn]] void refuse_value(std::string_view expected) const;

  std::string op_;
  std::string name_;
  py::object value_;
};

}  // namespace headrace::python
