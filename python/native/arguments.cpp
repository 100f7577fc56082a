#include "python/native/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "python/native/arrays.hpp"

namespace headrace::python {

bool Argument::flag() const {
  if (PyBool_Check(value_.ptr())) return value_.ptr() == Py_True;
  if (!py::isinstance(value_, py::module_::import("numpy").attr("bool_"))) {
    refuse_type("True or False");
  }
  return value_.cast<bool>();
}

py::object Argument::whole_number(const py::int_& lowest, const py::int_& highest) const {
  auto whole = py::reinterpret_steal<py::object>(PyNumber_Index(value_.ptr()));
  if (!whole || PyBool_Check(value_.ptr())) refuse_type("an integer");
  if (whole < lowest || whole > highest) {
    refuse_value(fmt::format("from {} to {}", std::string(py::repr(lowest)),
                             std::string(py::repr(highest))));
  }
  return whole;
}

std::int64_t Argument::integer() const {
  return whole_number(INT64_MIN, INT64_MAX).cast<std::int64_t>();
}

int Argument::small_integer() const { return whole_number(INT_MIN, INT_MAX).cast<int>(); }

std::uint64_t Argument::bits() const { return whole_number(0, UINT64_MAX).cast<std::uint64_t>(); }

double Argument::number() const {
  const double value = PyFloat_AsDouble(value_.ptr());
  if (PyErr_Occurred() != nullptr) refuse_type("a number");
  return value;
}

std::string Argument::text() const {
  if (!PyUnicode_Check(value_.ptr())) refuse_type("a str");
  return py::str(value_);
}

std::string Argument::bytes() const {
  if (!PyBytes_Check(value_.ptr()) && !PyByteArray_Check(value_.ptr())) refuse_type("bytes");
  return value_.cast<std::string>();
}

DType Argument::dtype() const {
  const std::optional<DType> found = dtype_named(text());
  if (!found) {
    refuse_value("bool, int8 to int64, uint8 to uint64, float16 to float64, bfloat16 or string");
  }
  return *found;
}

Shape Argument::shape() const {
  std::vector<std::int64_t> sizes;
  for (const Argument& size : items()) {
    sizes.push_back(size.optional(&Argument::integer).value_or(Shape::varies));
  }
  return Shape(sizes);
}

StepWindow Argument::step_window() const {
  const std::vector<std::int64_t> offsets = list(&Argument::integer);
  if (offsets.size() != 2) refuse_value("the first and the last offset, such as (-1, 0)");
  return {offsets[0], offsets[1]};
}

Tensor Argument::tensor() const { return to_tensor(value_); }

Element Argument::element() const { return to_element(value_); }

PaddingValues Argument::padding_values() const {
  if (is_none() || py::isinstance<py::dict>(value_)) return by_field(&Argument::tensor);
  return tensor();
}

Schema Argument::schema() const {
  if (is_none()) return {};
  std::vector<Field> fields;
  for (const auto& [name, field] : entries()) {
    fields.push_back({name, field["dtype"].dtype(), field["shape"].shape()});
  }
  return Schema(std::move(fields));
}

Features Argument::features() const {
  Features all;
  for (const auto& [name, feature] : entries()) {
    all.emplace_back(name, Feature{feature["dtype"].dtype(), feature["shape"].shape(),
                                   feature["default_value"].optional(&Argument::tensor)});
  }
  return all;
}

Dataset Argument::dataset() const {
  if (!py::isinstance<Dataset>(value_)) refuse_type("a Dataset");
  return value_.cast<const Dataset&>();
}

Remainder Argument::remainder() const { return one_of<Remainder>({"drop", "pad", "keep"}); }

Rank Argument::rank() const {
  if (!py::hasattr(value_, "world_size")) refuse_type("a headrace.Rank");
  const auto part = [this](const char* name) { return Argument(op_, name, value_.attr(name)); };
  return {.index = part("index").integer(), .world_size = part("world_size").integer()};
}

std::vector<Argument> Argument::items() const {
  PyObject* value = value_.ptr();
  if (PyUnicode_Check(value) || PyBytes_Check(value) || PySequence_Size(value) < 0) {
    refuse_type("a list");
  }
  std::vector<Argument> all;
  for (const py::handle item : value_) {
    all.emplace_back(op_, fmt::format("{}[{}]", name_, all.size()),
                     py::reinterpret_borrow<py::object>(item));
  }
  return all;
}

std::vector<std::pair<std::string, Argument>> Argument::entries() const {
  if (is_none()) return {};
  if (!py::hasattr(value_, "keys")) refuse_type("a dict");
  std::vector<std::pair<std::string, Argument>> all;
  for (const auto& [key, value] : py::dict(value_)) {
    const std::string name =
        Argument(op_, "each key of " + name_, py::reinterpret_borrow<py::object>(key)).text();
    all.emplace_back(name, Argument(op_, fmt::format("{}[{}]", name_, in_quotes(name)),
                                    py::reinterpret_borrow<py::object>(value)));
  }
  return all;
}

std::size_t Argument::position_in(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) refuse_value("one of " + quoted_list(names));
  return found - names.begin();
}

void Argument::refuse_type(std::string_view expected) const {
  PyErr_Clear();
  throw py::type_error(fmt::format("{}: {} must be {}, not {}.", op_, name_, expected,
                                   Py_TYPE(value_.ptr())->tp_name));
}

void Argument::refuse_value(std::string_view expected) const {
  throw py::value_error(fmt::format("{}: {} must be {}, not {}.", op_, name_, expected,
                                    std::string(py::repr(value_))));
}

}  // namespace headrace::python
