#include "python/native/queues.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <headrace/queue.hpp>
#include <optional>
#include <string>

#include "python/native/arguments.hpp"
#include "python/native/arrays.hpp"
#include "python/native/errors.hpp"

namespace headrace::python {
namespace {

Queue make_queue(const std::string& op, const py::kwargs& arguments) {
  const Argument given(op, "", arguments);
  const std::int64_t capacity = given["capacity"].integer();
  const Schema schema = given["schema"].schema();
  if (op == "fifo_queue") return fifo_queue(capacity, {schema});
  if (op == "random_shuffle_queue") {
    return random_shuffle_queue(capacity, given["min_after_dequeue"].integer(),
                                {schema, given["seed"].optional(&Argument::bits)});
  }
  return padding_fifo_queue(capacity,
                            {.schema = schema,
                             .padded_shapes = given["padded_shapes"].by_field(&Argument::shape),
                             .padding_values = given["padding_values"].padding_values(),
                             .add_lengths = given["add_lengths"].flag()});
}

/// A timeout leaves a queue as it was. So this makes one long wait of short ones, without the GIL,
/// and runs signal handlers between them.
void wait_in_slices(const char* op, const py::object& timeout,
                    const std::function<void(const WaitOptions&)>& attempt) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds slice{0.05};
  const Seconds longest{Argument(op, "timeout", timeout)
                            .optional(&Argument::number)
                            .value_or(Seconds::max().count())};
  if (!(longest.count() >= 0)) {
    throw py::value_error(fmt::format("{}: timeout must be 0 or more seconds, or None.", op));
  }
  const auto start = std::chrono::steady_clock::now();
  for (Seconds left = longest;;) {
    try {
      const WithoutGil released;
      return attempt({std::chrono::ceil<std::chrono::milliseconds>(std::min(left, slice))});
    } catch (const Timeout&) {
      left = longest - (std::chrono::steady_clock::now() - start);
    }
    if (left.count() <= 0) throw Timeout(op, fmt::format("gave up after {} s.", longest.count()));
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

py::object dequeue_row(const Queue& queue, const py::object& timeout) {
  std::optional<Element> row;
  wait_in_slices("dequeue", timeout, [&](const WaitOptions& wait) { row = queue.dequeue(wait); });
  return row ? py::object(to_dict(*row)) : py::none();
}

py::object dequeue_batch(const Queue& queue, const py::object& count, bool may_be_short,
                         const py::object& timeout) {
  const char* op = may_be_short ? "dequeue_up_to" : "dequeue_many";
  const std::int64_t rows = Argument(op, "count", count).integer();
  std::optional<Element> batch;
  wait_in_slices(op, timeout, [&](const WaitOptions& wait) {
    batch = may_be_short ? queue.dequeue_up_to(rows, wait) : queue.dequeue_many(rows, wait);
  });
  return batch ? py::object(to_dict(*batch)) : py::none();
}

void enqueue_row(const Producer& out, const py::dict& fields, const py::object& timeout) {
  Element row = to_element(fields);
  wait_in_slices("enqueue", timeout,
                 [&](const WaitOptions& wait) { out.enqueue(std::move(row), wait); });
}

void close_queue(const Producer& out, const py::object& failure) {
  out.close(failure.is_none() ? nullptr : to_failure(failure, "the queue's producer"));
}

}  // namespace

void bind_queues(py::module_& module) {
  module.def("make_queue", make_queue);
  py::class_<Producer>(module, "Producer", py::module_local())
      .def("enqueue", enqueue_row)
      .def("close", close_queue);
  py::class_<Queue>(module, "Queue", py::module_local())
      .def("producer", &Queue::producer)
      .def("dequeue", dequeue_row)
      .def("dequeue_batch", dequeue_batch)
      .def("close", &Queue::close)
      .def("size", &Queue::size);
}

}  // namespace headrace::python
