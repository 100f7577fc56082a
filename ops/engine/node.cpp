#include "ops/engine/node.hpp"

#include <algorithm>
#include <ostream>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

// Reading and destroying a dataset recurse through it, so its size has limits.
constexpr std::int64_t deepest_chain = 1000;
constexpr std::int64_t most_ops = 100'000;

void inherit(Node& node, const Node& input) {
  node.salt += input.salt;
  node.may_be_endless |= input.may_be_endless && node.op.cardinality == Dataset::unknown;
  node.changes_rows_at_random |= input.changes_rows_at_random;
  if (node.obstacle.empty()) node.obstacle = input.obstacle;
  node.depth = std::max(node.depth, input.depth + 1);
  node.op_count += input.op_count;
  if (!node.division.is_divided) node.division = input.division;
}

void settle_division(Node& node) {
  Division& division = node.division;
  if (node.abilities.division) {
    division = *node.abilities.division;
  } else if (division.is_in_step() && !node.abilities.keeps_ranks_in_step) {
    division.parted_by = node.description;
    division.global_batch = 0;
  }
}

void print_ops(std::ostream& out, const Node& node, std::size_t indent) {
  const std::string next_line = "\n" + std::string(indent + 2, ' ');
  if (node.op.inputs.size() == 1) {
    print_ops(out, Node::of(node.op.inputs.front()), indent);
    out << next_line << '.' << node.description;
    return;
  }
  out << node.description;
  for (const Dataset& input : node.op.inputs) {
    out << next_line << "- ";
    print_ops(out, Node::of(input), indent + 4);
  }
}

class PassThroughIterator final : public Iterator {
 public:
  PassThroughIterator(const Dataset& input, const Context& context, CursorReader& from)
      : input_(input, context, from) {}

  bool next(Element& out) override { return input_.next(out); }
  void save(Cursor& to) const override { input_.save(to); }

 private:
  Input input_;
};

}  // namespace

std::string describe_op(std::string_view name, std::string_view arguments) {
  constexpr std::size_t longest = 48;
  if (arguments.size() <= longest) return printable(fmt::format("{}({})", name, arguments));
  const std::size_t end = std::min(arguments.rfind(' ', longest), longest - 1) + 1;
  return printable(fmt::format("{}({}...)", name, arguments.substr(0, end)));
}

Dataset Node::make(Op op, Abilities abilities) {
  if (op.name.empty() || !op.open || op.cardinality < Dataset::unknown) {
    throw Error("an Op needs a name, an open function, and a valid cardinality.");
  }
  auto node = std::make_shared<Node>(Node{.op = std::move(op), .abilities = std::move(abilities)});
  node->description = describe_op(node->op.name, node->op.arguments);
  node->salt = node->op.random || node->abilities.opens_datasets ? 1 : 0;
  node->may_be_endless = node->op.cardinality == Dataset::infinite;
  node->changes_rows_at_random = node->op.random && node->abilities.step;
  if (!node->op.replayable) node->obstacle = node->op.name;
  for (const Dataset& input : node->op.inputs) inherit(*node, of(input));
  settle_division(*node);
  if (node->depth > deepest_chain || node->op_count > most_ops) {
    throw Error(
        node->op.name,
        fmt::format("a dataset can have {} ops, and {} in one chain. flat_map joins any number "
                    "of datasets.",
                    with_commas(most_ops), with_commas(deepest_chain)));
  }
  return Dataset(std::move(node));
}

std::function<std::unique_ptr<Iterator>(const Context&, CursorReader&)> opens_dataset(
    const Dataset& dataset) {
  return opens<PassThroughIterator>(dataset);
}

std::shared_ptr<const RandomAccess> random_access_of(const Dataset& dataset, std::string_view op) {
  const Node& node = Node::of(dataset);
  if (node.abilities.random_access) return node.abilities.random_access;
  throw Error(op,
              fmt::format("this needs random access, which {} does not give. Call it directly on "
                          "tfrecord, from_tensor_slices, list_files or range.",
                          node.description));
}

Dataset::Dataset(Op op) : Dataset(Node::make(std::move(op), {})) {}

const Schema& Dataset::schema() const { return node_->op.schema; }

std::int64_t Dataset::cardinality() const { return node_->op.cardinality; }

std::int64_t Dataset::count() const { return random_access_of(*this, "count")->count(); }

Element Dataset::at(std::int64_t index) const {
  const auto elements = random_access_of(*this, "at");
  if (index < 0 || index >= elements->count()) {
    throw Error("at", fmt::format("there is no element {}: the dataset has {}, counted from 0.",
                                  with_commas(index), with_commas(elements->count())));
  }
  Element element;
  elements->read(index, element);
  return element;
}

std::ostream& operator<<(std::ostream& out, const Dataset& dataset) {
  print_ops(out, Node::of(dataset), 0);
  out << "\nschema: " << dataset.schema() << "\ncardinality: ";
  if (dataset.cardinality() >= 0) return out << with_commas(dataset.cardinality());
  return out << (dataset.cardinality() == Dataset::infinite ? "infinite" : "unknown");
}

}  // namespace headrace
