#include "python/native/plans.hpp"

#include <algorithm>
#include <atomic>
#include <headrace/dataset.hpp>
#include <string>
#include <vector>

#include "ops/order/stride.hpp"
#include "ops/pipeline/fingerprint.hpp"
#include "ops/plan/node.hpp"
#include "ops/sources/records_by_index.hpp"
#include "python/native/arrays.hpp"

namespace headrace::python {
namespace {

Fingerprint all_ops_of(const Dataset& dataset) {
  return list_ops(dataset, [](const Node& /*node*/) { return true; });
}

/// For each shard(): the number of shards, and whether the order before it is random.
py::list describe_shards(const Dataset& dataset) {
  py::list shards;
  for (const PlanOp& op : all_ops_of(dataset)) {
    const Node& node = *op.node;
    if (!node.traits.shards) continue;
    const bool is_random = node.properties.order != Order::fixed;
    shards.append(py::make_tuple(node.details_if<Stride>()->step, is_random));
  }
  return shards;
}

py::dict describe_properties(const Dataset& dataset) {
  const Properties& rows = properties_of(dataset);
  py::dict properties;
  properties["rank"] = py::make_tuple(rows.division.rank.index, rows.division.rank.world_size);
  properties["is_divided"] = rows.division.is_divided;
  properties["shares_positions"] = rows.division.shares_positions();
  properties["shards"] = describe_shards(dataset);
  properties["unreplayable_op"] = rows.unreplayable_op;
  properties["is_ragged"] = rows.is_ragged;
  properties["random_ops"] = rows.salt;
  return properties;
}

/// Whether it gives one row for each of `input`'s, which depends on no other.
bool changes_rows_of(const Dataset& dataset, const Dataset& input) {
  const Node* node = &Node::of(dataset);
  while (node != &Node::of(input) && (node->traits.is_stateless || node->traits.changes_nothing)) {
    node = &Node::of(node->input());
  }
  return node == &Node::of(input);
}

/// The fingerprint, without the arguments in which the ranks of a job differ.
std::vector<OpPrint> print_for_all_ranks(const Dataset& dataset) {
  std::vector<OpPrint> prints;
  for (PlanOp& op : take_fingerprint(dataset)) {
    const Node& node = *op.node;
    const auto is_common = [&](const headrace::Argument& argument) {
      return argument.role != Role::tuning && argument.role != Role::per_rank &&
             !(node.traits.shards && argument.name == "index");
    };
    Arguments printed = node.arguments;
    std::erase_if(printed, [&](const headrace::Argument& argument) {
      return !is_common(argument) || argument.style == headrace::Argument::Style::unprinted;
    });
    op.print.description = describe_op(node.name, printed);
    op.print.checksum = node.checksum(is_common);
    prints.push_back(std::move(op.print));
  }
  return prints;
}

py::list describe_common_plan(const Dataset& dataset) {
  py::list ops;
  for (const OpPrint& op : run_interruptibly<std::vector<OpPrint>>(
           [dataset] { return print_for_all_ranks(dataset); })) {
    py::list contents;
    for (const std::uint32_t checksum : op.contents) contents.append(checksum);
    ops.append(py::make_tuple(py::bytes(op.description), op.checksum, contents));
  }
  return ops;
}

py::list describe_files(const Dataset& dataset) {
  py::list files;
  for (const PlanOp& op : all_ops_of(dataset)) {
    if (!op.node->files) continue;
    for (const SourceFile& file : *op.node->files) {
      files.append(py::make_tuple(py::bytes(file.name()), py::bytes(file.version())));
    }
  }
  return files;
}

py::dict copy_tensors(const Dataset& source) {
  Element copy = *Node::of(source).tensors;
  return to_dict(copy);
}

std::int64_t count_records(const Dataset& source, std::int64_t most_bytes_to_read) {
  return run_interruptibly<std::int64_t>([source, most_bytes_to_read] {
    const std::vector<SourceFile>& files = *Node::of(source).files;
    std::atomic<std::int64_t> bytes_to_read = 0;
    for_each_file(files, [&](std::size_t i) {
      if (!files[i].index()) bytes_to_read += files[i].size();
    });
    return bytes_to_read > most_bytes_to_read ? Dataset::unknown
                                              : RecordRuns(Node::of(source)).count();
  });
}

/// Ops that are added to the result derive their cardinalities from this one.
Dataset with_cardinality(const Dataset& dataset, std::int64_t cardinality) {
  Definition copy = static_cast<const Definition&>(Node::of(dataset));
  copy.cardinality = cardinality;
  copy.late = nullptr;  // Ops would be added before it.
  return Node::make(std::move(copy));
}

}  // namespace

void bind_plans(py::module_& module) {
  module.def("properties_of", describe_properties);
  module.def("changes_rows_of", changes_rows_of);
  module.def("common_plan_of", describe_common_plan);
  module.def("files_of", describe_files);
  module.def("tensors_of", copy_tensors);
  module.def("count_records", count_records);
  module.def("with_cardinality", with_cardinality);
}

}  // namespace headrace::python
