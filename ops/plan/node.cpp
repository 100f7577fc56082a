#include "ops/plan/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged_batch.hpp"

namespace headrace {
namespace {

// Reading and destroying a dataset recurse through it, so its size has limits.
constexpr std::int64_t deepest_chain = 1000;
constexpr std::int64_t most_ops = 100'000;

void check_size_of_plan(const Node& node) {
  if (node.properties.depth <= deepest_chain && node.properties.op_count <= most_ops) return;
  throw Error(node.name,
              fmt::format("a dataset can have {} ops, and {} in one chain. flat_map joins any "
                          "number of datasets.",
                          with_commas(most_ops), with_commas(deepest_chain)));
}

bool is_one_row_over_and_over(const Node& node) {
  if (node.inputs.empty()) return node.cardinality == 1;
  const bool keeps_row =
      node.traits.repeats || (node.traits.is_stateless && !node.traits.is_random);
  return keeps_row && properties_of(node.input()).is_constant;
}

Properties derive_properties(const Node& node) {
  Properties properties{.is_constant = is_one_row_over_and_over(node)};
  for (const Dataset& input : node.inputs) properties.merge(properties_of(input));
  properties.apply(node.traits, node.name, node.description);
  if (properties.is_ragged && node.schema.known()) {
    properties.is_ragged = !find_ragged_fields(*names_of(node.schema)).empty();
  }
  properties.count_is_drawn |= properties.salt > 0 && !node.open_random_access;
  properties.count_is_drawn &= node.cardinality == Dataset::unknown;
  properties.may_grow |= std::ranges::count(node.arguments, Role::extent, &Argument::role) > 0;
  return properties;
}

/// Whether the op, or one that it passes on as it is, has its rows by index in another order.
const Node* find_indexed_out_of_order(const Node& node) {
  const Node* source = &node;
  while (source->traits.is_stateless || source->traits.repeats) source = &Node::of(source->input());
  return source->traits.is_indexed_out_of_order ? source : nullptr;
}

std::string find_sequential_op(const Node& node) {
  const Traits& traits = node.traits;
  if (!node.open_random_access) return node.description;
  if (traits.freezes_input) return {};
  const bool needs_places = !traits.is_stateless && !traits.repeats && !traits.is_read_by_index &&
                            !traits.is_indexed_out_of_order;
  for (const Dataset& input : node.inputs) {
    if (!Node::of(input).sequential_op.empty()) return Node::of(input).sequential_op;
    const Node* source = find_indexed_out_of_order(Node::of(input));
    if (needs_places && source)
      return fmt::format("{} after {}", node.description, source->description);
  }
  return {};
}

std::uint32_t find_digest(const Node& node) {
  if (node.traits.changes_nothing) return Node::of(node.input()).digest;
  std::uint32_t digest =
      node.checksum([](const Argument& one) { return one.role != Role::tuning; });
  for (const Dataset& input : node.inputs) {
    digest = Setting(std::uint64_t{Node::of(input).digest}).checksum(digest);
  }
  return digest;
}

struct PlanPrinter {
  void print(const Dataset& dataset, std::size_t indent) {
    const Dataset shown = look_at(dataset);
    const Node& node = Node::of(shown);
    const std::string next_line = "\n" + std::string(indent + 2, ' ');
    if (node.inputs.size() == 1) {
      print(node.input(), indent);
      text += next_line + '.' + describe(node);
      return;
    }
    text += describe(node);
    for (const Dataset& input : node.inputs) {
      text += next_line + "- ";
      print(input, indent + 4);
    }
  }

  const std::function<Dataset(const Dataset&)>& look_at;
  const std::function<std::string(const Node&)>& describe;
  std::string text{};
};

}  // namespace

Dataset Node::make(Definition definition) {
  auto node = std::make_shared<Node>(Node{std::move(definition)});
  node->description = describe_op(node->name, node->arguments);
  node->properties = derive_properties(*node);
  check_size_of_plan(*node);
  node->sequential_op = find_sequential_op(*node);
  node->digest = find_digest(*node);
  node->tag = 1 + crc32c(node->name) % 20;
  return Dataset(std::move(node));
}

std::uint32_t Node::checksum(const std::function<bool(const Argument&)>& counts) const {
  std::uint32_t checksum = Setting(Setting::List{name, std::ssize(inputs)}).checksum(0);
  for (const Argument& argument : arguments) {
    if (argument.is_default || !counts(argument)) continue;
    checksum = argument.value.checksum(crc32c(argument.name, checksum));
  }
  return checksum;
}

std::string describe_plan(const Dataset& dataset,
                          const std::function<Dataset(const Dataset&)>& look_at,
                          const std::function<std::string(const Node&)>& describe) {
  PlanPrinter printer{look_at, describe};
  printer.print(dataset, 0);
  return printer.text;
}

const Schema& Dataset::schema() const { return node_->schema; }

std::int64_t Dataset::cardinality() const { return node_->cardinality; }

std::ostream& operator<<(std::ostream& out, const Dataset& dataset) {
  out << describe_plan(dataset, std::identity(), &Node::description);
  out << "\nschema: " << dataset.schema() << "\ncardinality: ";
  if (dataset.cardinality() >= 0) return out << with_commas(dataset.cardinality());
  return out << (dataset.cardinality() == Dataset::infinite ? "infinite" : "unknown");
}

}  // namespace headrace
