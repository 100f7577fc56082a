#include "python/native/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"

namespace headrace::python {
namespace {

/// These references are never given back, since threads may outlive the module.
struct NumPy {
  py::handle ndarray;
  std::array<py::handle, dtype_count> dtypes;
} numpy;

/// Each is looked up when it is first needed, since bfloat16 comes from a package of its own.
py::handle numpy_dtype(DType dtype) {
  py::handle& known = numpy.dtypes.at(static_cast<std::size_t>(dtype));
  if (!known) {
    const py::object find = py::module_::import("headrace._values").attr("numpy_dtype");
    known = call(find, py::str(fmt::format("{}", dtype))).release();
  }
  return known;
}

/// The base of an array.
struct Memory {
  Memory(Tensor& values, const std::shared_ptr<SpareTensors>& spares, std::size_t position)
      : tensor(std::move(values)), home(spares), field(position) {}
  Memory(Memory&&) = default;
  Memory& operator=(Memory&&) = default;

  ~Memory() {
    constexpr std::size_t most_spares = 2;
    const std::shared_ptr<SpareTensors> spares = home.lock();
    if (spares && (*spares)[field].size() < most_spares)
      (*spares)[field].push_back(std::move(tensor));
  }

  Tensor tensor;
  std::weak_ptr<SpareTensors> home;
  std::size_t field;
};

/// An array's values, which must be contiguous.
class View {
 public:
  View(py::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), &buffer_, flags | PyBUF_C_CONTIGUOUS) != 0) {
      throw py::error_already_set();
    }
  }
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View() { PyBuffer_Release(&buffer_); }

  Shape shape() const { return Shape(std::span<const std::int64_t>(buffer_.shape, buffer_.ndim)); }

  template <class T>
  std::span<T> values() const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of objects does hold pointers.
    return {static_cast<T*>(buffer_.buf), buffer_.len / sizeof(T)};
  }

 private:
  Py_buffer buffer_{};
};

py::object make_array(const Tensor& like, py::handle memory) {
  const py::tuple shape(like.shape().rank());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = like.shape()[axis];
  return call(numpy.ndarray, shape, numpy_dtype(like.dtype()), memory);
}

py::object to_strings(const Tensor& tensor) {
  if (tensor.shape().rank() == 0) return py::bytes(tensor.item<std::string>());
  py::object array = make_array(tensor, py::none());
  const View view(array, PyBUF_WRITABLE | PyBUF_FORMAT);
  auto place = view.values<PyObject*>().begin();
  for (const std::string& string : tensor.values<std::string>()) {
    Py_XDECREF(std::exchange(*place++, py::bytes(string).release().ptr()));
  }
  return array;
}

py::object to_array(Tensor& tensor, const std::shared_ptr<SpareTensors>& spares,
                    std::size_t field) {
  if (tensor.dtype() == DType::string) return to_strings(tensor);
  if (tensor.size() == 0) return make_array(tensor, py::none());
  const py::object memory = py::cast(Memory(tensor, spares, field));
  if (spares && !(*spares)[field].empty()) {
    swap(tensor, (*spares)[field].back());
    (*spares)[field].pop_back();
  }
  return make_array(memory.cast<const Memory&>().tensor, memory);
}

DType dtype_of_array(py::handle array) {
  const py::object dtype = array.attr("dtype");
  const auto* known =
      std::ranges::find(numpy.dtypes, dtype.ptr(), [](py::handle ours) { return ours.ptr(); });
  if (known != numpy.dtypes.end()) return static_cast<DType>(known - numpy.dtypes.begin());
  const auto name = dtype.attr("name").cast<std::string>();
  const std::optional<DType> found = dtype_named(name == "object" ? "string" : name);
  if (!found || !numpy_dtype(*found).equal(dtype)) {
    throw py::type_error("no tensor has this array's type.");
  }
  return *found;
}

}  // namespace

void bind_arrays(py::module_& module) {
  numpy.ndarray = py::object(py::module_::import("numpy").attr("ndarray")).release();
  py::class_<Memory>(module, "Memory", py::buffer_protocol(), py::module_local())
      .def_buffer([](Memory& memory) {
        const std::span<std::byte> bytes = memory.tensor.bytes();
        return py::buffer_info(bytes.data(), 1, "B", std::ssize(bytes));
      });
}

py::dict to_dict(Element& element, const std::shared_ptr<SpareTensors>& spares) {
  if (spares && spares->size() < element.size()) spares->resize(element.size());
  py::dict fields;
  for (std::size_t i = 0; i < element.size(); ++i) {
    fields[py::str(element.names()[i])] = to_array(element[i], spares, i);
  }
  return fields;
}

Tensor to_tensor(py::handle array) {
  if (PyBytes_Check(array.ptr())) return {array.cast<std::string>()};
  const DType dtype = dtype_of_array(array);
  const View view(array, dtype == DType::string ? PyBUF_FORMAT : 0);
  Tensor tensor;
  tensor.reset(dtype, view.shape());
  if (dtype == DType::string) {
    std::ranges::transform(view.values<PyObject*>(), tensor.values<std::string>().begin(),
                           [](py::handle string) { return string.cast<std::string>(); });
  } else {
    std::ranges::copy(view.values<std::byte>(), tensor.bytes().begin());
  }
  return tensor;
}

Element to_element(py::handle fields) {
  const auto dict = py::reinterpret_borrow<py::dict>(fields);
  auto names = std::make_shared<std::vector<std::string>>();
  for (const auto& [name, array] : dict) names->push_back(name.cast<std::string>());
  Element element;
  Internals::recycle(element, std::move(names));
  auto tensor = Internals::tensors(element).begin();
  for (const auto& [name, array] : dict) *tensor++ = to_tensor(array);
  return element;
}

}  // namespace headrace::python
