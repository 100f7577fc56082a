#include "ops/pipeline/fingerprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "ops/plan/caches.hpp"

namespace headrace {
namespace {

struct OpLister {
  /// Returns the places of those ops in the list that the node's consumer will consume.
  std::vector<std::size_t> add(const Node& node, bool is_shared) {
    std::vector<std::size_t> inputs;
    for (const Dataset& input : node.inputs) {
      const auto more = add(Node::of(input), is_shared && !node.traits.divides_among_ranks);
      inputs.insert(inputs.end(), more.begin(), more.end());
    }
    if (!counts(node)) return inputs;
    for (const std::size_t input : inputs) ops[input].consumer = ops.size();
    ops.push_back({.node = &node, .is_shared_by_ranks = is_shared});
    return {ops.size() - 1};
  }

  const std::function<bool(const Node&)>& counts;
  Fingerprint ops{};
};

bool is_compared(const Argument& argument, const PlanOp& op) {
  return argument.role != Role::tuning &&
         (argument.role != Role::per_rank || !op.is_shared_by_ranks);
}

bool is_changeable(const Argument& argument) {
  return argument.role == Role::extent || argument.role == Role::adjustable;
}

bool is_fixed(const Argument& argument, const PlanOp& op) {
  return is_compared(argument, op) && !is_changeable(argument);
}

char mark_of(const Argument& argument) {
  return static_cast<char>(argument.value.checksum(crc32c(argument.name)));
}

void print_arguments(PlanOp& op) {
  Arguments compared;
  for (const Argument& argument : op.node->arguments) {
    if (is_compared(argument, op) && argument.style != Argument::Style::unprinted) {
      compared.push_back(argument);
    }
    if (is_changeable(argument)) op.print.changeable = argument.value;
    if (is_fixed(argument, op) && !argument.is_default)
      op.print.argument_marks += mark_of(argument);
  }
  op.print.description = describe_op(op.node->name, compared);
  op.print.checksum = op.node->checksum([&](const Argument& one) { return is_fixed(one, op); });
}

std::string name_of_changed_argument(const OpPrint& saved, const PlanOp& now) {
  for (const Argument& argument : now.node->arguments) {
    if (!is_fixed(argument, now) || argument.is_default || saved.argument_marks.empty()) continue;
    if (saved.argument_marks.find(mark_of(argument)) == std::string::npos) {
      return std::string(argument.name);
    }
  }
  return "arguments";
}

std::string advice_on_change(const PlanOp& changed, const Division& division) {
  if (!changed.node->traits.divides_among_ranks || changed.is_shared_by_ranks) {
    return "Undo that change, or start from the beginning.";
  }
  return fmt::format(
      "{}, each rank has a position of its own. Give it that one, at the same world size.",
      division.parted_by.empty() ? "Within a global batch" : "After " + division.parted_by);
}

void check_same_op(const OpPrint& saved, const PlanOp& now, const Division& division) {
  if (saved.checksum != now.print.checksum)
    refuse_change(saved, now, advice_on_change(now, division));
  for (std::size_t i = 0; i < now.print.contents.size(); ++i) {
    if (i < saved.contents.size() && saved.contents[i] == now.print.contents[i]) continue;
    refuse_position(
        fmt::format("in {}, {} has changed since the position was saved. Restore it, "
                    "or start from the beginning.",
                    now.print.description, now.content_names[i]));
  }
}

bool is_read_by_index(const PlanOp& op, const Fingerprint& ops) {
  if (!op.consumer || ops[*op.consumer].node->traits.freezes_input) return false;
  const PlanOp& consumer = ops[*op.consumer];
  return consumer.node->traits.is_read_by_index || is_read_by_index(consumer, ops);
}

}  // namespace

void refuse_position(std::string_view reason) { throw Error("resume", reason); }

void refuse_change(const OpPrint& saved, const PlanOp& now, std::string_view advice) {
  const std::string then = saved.description == now.print.description
                               ? "other " + name_of_changed_argument(saved, now)
                               : printable(saved.description);
  refuse_position(fmt::format("the dataset has {} where the position was saved with {}. {}",
                              now.print.description, then, advice));
}

Fingerprint list_ops(const Dataset& dataset, const std::function<bool(const Node&)>& counts) {
  OpLister lister{counts};
  lister.add(Node::of(dataset), properties_of(dataset).division.shares_positions());
  return std::move(lister.ops);
}

/// In a few groups, a position stays small with any number of files, and still narrows down which
/// one changed.
void add_contents(PlanOp& op, const std::function<std::uint32_t(const SourceFile&)>& checksum) {
  const Node& node = *op.node;
  const std::size_t count =
      node.files ? node.files->size() : (node.tensors ? node.tensors->size() : 0);
  std::vector<std::uint32_t> checksums(count);
  if (node.files) {
    for_each_file(*node.files, [&](std::size_t i) { checksums[i] = checksum((*node.files)[i]); });
  }
  for (std::size_t i = 0; node.tensors && i < count; ++i)
    checksums[i] = checksum_of((*node.tensors)[i]);

  const auto name_of = [&](std::size_t i) {
    return node.files ? printable((*node.files)[i].name()) : in_quotes(node.tensors->names()[i]);
  };
  constexpr std::size_t most_groups = 8;
  const std::size_t group_size = (count + most_groups - 1) / most_groups;
  for (std::size_t first = 0; first < count; first += group_size) {
    const std::size_t last = std::min(first + group_size, count) - 1;
    op.content_names.push_back(last == first
                                   ? name_of(first)
                                   : fmt::format("one of {} to {}", name_of(first), name_of(last)));
    op.print.contents.push_back(crc32c({reinterpret_cast<const char*>(&checksums[first]),
                                        (last + 1 - first) * sizeof checksums[0]}));
  }
}

Fingerprint take_fingerprint(const Dataset& dataset) {
  Fingerprint ops =
      list_ops(dataset, [](const Node& node) { return !node.traits.changes_nothing; });
  const CacheNumbers caches = number_caches(dataset);
  for (PlanOp& op : ops) {
    print_arguments(op);
    if (const auto cache = caches.find(op.node); cache != caches.end()) {
      op.print.checksum = Setting(cache->second).checksum(op.print.checksum);
    }
    add_contents(
        op, [&](const SourceFile& file) { return sample_checksum(file, op.node->files->size()); });
    if (op.node->count_by_index && is_read_by_index(op, ops)) {
      op.content_names.emplace_back("the number of steps");
      op.print.contents.push_back(static_cast<std::uint32_t>(op.node->count_by_index()));
    }
  }
  return ops;
}

void check_same_plan(const std::vector<OpPrint>& saved, const Fingerprint& now) {
  const std::size_t both = std::min(saved.size(), now.size());
  const Division& division = now.back().node->properties.division;
  for (std::size_t i = 0; i < both; ++i) check_same_op(saved[i], now[i], division);
  if (both < saved.size()) {
    refuse_position(fmt::format("the position was saved with {}, which this dataset lacks.",
                                printable(saved[both].description)));
  }
  if (both < now.size()) {
    refuse_position(fmt::format("the position was saved without {}.", now[both].print.description));
  }
}

}  // namespace headrace
