// headrace._native. Users see the package around it, which has the signatures and the docstrings.

#include <headrace/tfds.hpp>
#include <headrace/version.hpp>
#include <sstream>

#include "python/native/arrays.hpp"
#include "python/native/credentials.hpp"
#include "python/native/errors.hpp"
#include "python/native/loop.hpp"
#include "python/native/ops.hpp"
#include "python/native/plans.hpp"
#include "python/native/queues.hpp"
#include "python/native/records.hpp"
#include "python/native/sheet.hpp"

namespace headrace::python {
namespace {

template <class Printable>
std::string printed(const Printable& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

py::object describe_schema(const Dataset& dataset) {
  if (!dataset.schema().known()) return py::none();
  py::dict fields;
  for (const Field& field : dataset.schema().fields()) {
    py::list shape;
    for (const std::int64_t size : field.shape) {
      shape.append(size == Shape::varies ? py::object(py::none()) : py::int_(size));
    }
    fields[py::str(field.name)] = py::make_tuple(printed(field.dtype), py::tuple(shape));
  }
  return fields;
}

py::tuple describe_stats(const Loop& loop) {
  const Stats stats = loop.stats();
  py::list stages;
  for (const StageStats& stage : stats.stages) {
    const py::object fill = stage.buffer_fill ? py::cast(*stage.buffer_fill) : py::none();
    stages.append(py::make_tuple(stage.name, stage.depth, stage.rows, stage.bytes, stage.errors,
                                 stage.seconds, fill, stage.running));
  }
  return py::make_tuple(stages, stats.bottleneck, printed(stats));
}

std::int64_t count_elements(const Dataset& dataset) {
  return run_interruptibly<std::int64_t>([dataset] { return dataset.count(); });
}

py::dict element_at(const Dataset& dataset, const py::object& index) {
  const std::int64_t number = Argument("at", "index", index).integer();
  Element element = [&] {
    const WithoutGil released;
    return dataset.at(number);
  }();
  return to_dict(element);
}

std::unique_ptr<Loop> start_loop(const Dataset& dataset, const py::kwargs& arguments) {
  const Argument given("iterate", "", arguments);
  return std::make_unique<Loop>(
      dataset,
      IterateOptions{.seed = given["seed"].optional(&Argument::bits),
                     .threads = given["threads"].small_integer(),
                     .resume = given["resume"].optional(&Argument::bytes),
                     .read_ahead_bytes = given["read_ahead_bytes"].optional(&Argument::integer),
                     .epoch = given["epoch"].optional(&Argument::integer),
                     .allow_changes = given["allow_changes"].flag(),
                     .rewrite = given["rewrite"].flag()});
}

std::string explain_plan(const Dataset& dataset, const py::kwargs& arguments) {
  const Argument given("explain", "", arguments);
  return dataset.explain(
      {.threads = given["threads"].small_integer(), .rewrite = given["rewrite"].flag()});
}

py::tuple describe_tfds(const std::string& folder) {
  const auto info = run_interruptibly<TfdsInfo>([folder] { return tfds_info(folder); });
  const auto to_counts = [](const std::map<std::string, std::int64_t>& counts) {
    py::dict dict;
    for (const auto& [name, count] : counts) dict[py::str(name)] = count;
    return dict;
  };
  py::dict class_names;
  for (const auto& [field, names] : info.class_names) {
    py::list list;
    for (const std::string& name : names) list.append(name);
    class_names[py::str(field)] = list;
  }
  return py::make_tuple(py::bytes(info.folder), info.name, info.version, to_counts(info.splits),
                        to_counts(info.num_classes), class_names);
}

void bind_datasets(py::module_& module) {
  module.def("source", [](const std::string& name, const py::dict& arguments) {
    return make_source(name, Argument(name, "", arguments));
  });
  module.def("tfds_info", describe_tfds);
  py::class_<Dataset>(module, "Dataset", py::module_local())
      .def("apply",
           [](const Dataset& input, const std::string& name, const py::dict& arguments) {
             return apply_op(input, name, Argument(name, "", arguments));
           })
      .def("iterate", start_loop)
      .def("schema", describe_schema)
      .def("cardinality", &Dataset::cardinality)
      .def("count", count_elements)
      .def("at", element_at)
      .def("explain", explain_plan)
      .def("describe", printed<Dataset>);
  const py::class_<Bookmark> bookmark(module, "Bookmark", py::module_local());
  py::class_<Loop>(module, "Loop", py::module_local())
      .def("next", &Loop::next)
      .def("mark", &Loop::mark)
      .def("save", &Loop::save)
      .def("cancel", &Loop::cancel)
      .def("stats", describe_stats)
      .def("seed", &Loop::seed);
  module.def("stop_all", Loop::stop_all);
  module.def("is_exiting", is_exiting);
}

void bind_ranks(py::module_& module) {
  module.def("rank_from_environment", [] {
    const Rank rank = Rank::from_environment();
    return py::make_tuple(rank.index, rank.world_size);
  });
  module.def("share_of",
             [](const py::object& rank, const py::object& rows, const py::object& remainder) {
               const Rank ours = Argument("share_of", "rank", rank).rank();
               return ours.share_of(Argument("share_of", "rows", rows).integer(),
                                    Argument("share_of", "remainder", remainder).remainder());
             });
}

void bind_random(py::module_& module) {
  module.def("random", [](const py::object& seed) {
    return Random(Argument("Random", "seed", seed).bits());
  });
  py::class_<Random>(module, "Random", py::module_local())
      .def("child",
           [](const Random& random, const py::object& number) {
             return random.child(Argument("child", "number", number).bits());
           })
      .def("below",
           [](Random& random, const py::object& limit) {
             return random.below(Argument("below", "limit", limit).integer());
           })
      .def("bits", &Random::bits)
      .def("uniform", py::overload_cast<float, float>(&Random::uniform))
      .def("normal", &Random::normal);
}

}  // namespace
}  // namespace headrace::python

// NOLINTNEXTLINE(readability-identifier-naming): Python gives the function its name.
PYBIND11_MODULE(_native, module) {
  using namespace headrace::python;
  module.attr("version") = HEADRACE_VERSION;
  watch_for_forks();
  bind_errors();
  bind_arrays(module);
  bind_random(module);
  bind_datasets(module);
  bind_plans(module);
  bind_queues(module);
  bind_ranks(module);
  bind_records(module);
  bind_sheet(module);
  bind_credentials(module);
}
