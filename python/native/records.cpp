#include "python/native/records.hpp"

#include <headrace/record.hpp>
#include <headrace/sources.hpp>

#include "lib/core/values.hpp"
#include "python/native/arguments.hpp"
#include "python/native/arrays.hpp"

namespace headrace::python {
namespace {

/// A RecordWriter that only close() finishes. One thread at a time may call it.
class Writer {
 public:
  explicit Writer(const Argument& given)
      : file_(std::make_unique<RecordWriter>(
            given["path"].bytes(),
            RecordWriterOptions{
                .compression = given["compression"].one_of<Compression>({"none", "gzip", "zlib"}),
                .overwrite = given["overwrite"].flag(),
                .index = given["index"].optional(&Argument::flag)})) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { discard(); }

  void write(const py::bytes& payload) {
    const std::string_view bytes = payload;
    const WithoutGil released;
    file().write(bytes);
  }

  void write_batch(const py::dict& fields) {
    const Element columns = to_element(fields);
    const WithoutGil released;
    file().write_batch(columns);
  }

  void close() {
    const WithoutGil released;
    file().close();
  }

  /// False if the file is another process's.
  bool discard() {
    if (process_.is_inherited()) {
      [[maybe_unused]] const RecordWriter* left_alone = file_.release();
      return false;
    }
    try {
      // That is what a RecordWriter does when an exception destroys it.
      const RecordWriter discarded = std::move(*file_);
      throw Cancelled("");
    } catch (const Cancelled&) {
      return true;
    }
  }

 private:
  RecordWriter& file() const {
    if (process_.is_inherited()) {
      throw Error("RecordWriter", "the file belongs to the process that forked this one.");
    }
    return *file_;
  }

  ProcessMark process_;
  std::unique_ptr<RecordWriter> file_;
};

py::bytes serialize_example(const py::dict& features, const py::dict& feature_lists) {
  Example context;
  for (const auto& [name, values] : features) {
    context.set(name.cast<std::string>(), to_tensor(values));
  }
  SequenceExample example(std::move(context));
  for (const auto& [name, given] : feature_lists) {
    if (!py::isinstance<py::list>(given)) {
      example.set_steps(name.cast<std::string>(), to_tensor(given));
      continue;
    }
    std::vector<Tensor> steps;
    for (const py::handle step : given) steps.push_back(to_tensor(step));
    example.set_steps(name.cast<std::string>(), std::move(steps));
  }
  return example.serialize();
}

py::dict parse_any_example(const py::bytes& record) {
  Element features = Example::parse(std::string_view(record));
  return to_dict(features);
}

py::tuple parse_any_sequence_example(const py::bytes& record) {
  auto [context, feature_lists] = SequenceExample::parse(std::string_view(record));
  py::dict lists;
  for (auto& [name, steps] : feature_lists) {
    py::list arrays;
    for (Tensor& step : steps) {
      Element one = Element::tuple(std::move(step));
      arrays.append(to_dict(one)["0"]);
    }
    lists[py::str(name)] = arrays;
  }
  return py::make_tuple(to_dict(context), lists);
}

/// Each is a name, a type and a shape.
py::list describe_features(const Features& features) {
  py::list described;
  for (const auto& [name, feature] : features) {
    py::list shape;
    for (const std::int64_t size : feature.shape) {
      shape.append(size == Shape::varies ? py::object(py::none()) : py::int_(size));
    }
    described.append(py::make_tuple(name, fmt::format("{}", feature.dtype), py::tuple(shape)));
  }
  return described;
}

py::tuple infer_from_sample(const std::string& op, const py::kwargs& arguments) {
  using Both = std::pair<Features, Features>;
  const Argument given(op, "", arguments);
  const Paths paths = given["paths"].list(&Argument::bytes);
  const InferFeaturesOptions options{.sample_size = given["sample_size"].integer(),
                                     .max_bytes = given["max_bytes"].integer()};
  const Both found = run_interruptibly<Both>([=] {
    return op == "infer_features" ? Both(infer_features(paths, options), {})
                                  : infer_sequence_features(paths, options);
  });
  return py::make_tuple(describe_features(found.first), describe_features(found.second));
}

}  // namespace

void bind_records(py::module_& module) {
  module.def("serialize_example", serialize_example);
  module.def("parse_example", parse_any_example);
  module.def("parse_sequence_example", parse_any_sequence_example);
  module.def("infer", infer_from_sample);
  module.def("open_writer", [](const py::kwargs& arguments) {
    return std::make_unique<Writer>(Argument("RecordWriter", "", arguments));
  });
  py::class_<Writer>(module, "Writer", py::module_local())
      .def("write", &Writer::write)
      .def("write_batch", &Writer::write_batch)
      .def("close", &Writer::close)
      .def("discard", &Writer::discard);
}

}  // namespace headrace::python
