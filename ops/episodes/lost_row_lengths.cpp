#include "ops/episodes/lost_row_lengths.hpp"

#include <fmt/format.h>

#include <map>

#include "lib/base/text.hpp"
#include "lib/core/ragged.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

using Levels = std::map<std::string, std::size_t>;

/// For each field, how many levels of row lengths it has beside it.
Levels levels_in(const Schema& schema) {
  Levels levels;
  for (const Field& field : schema.fields()) levels[field.name] = 0;
  for (auto& [name, count] : levels) {
    while (levels.contains(row_lengths_name(name, count))) ++count;
  }
  return levels;
}

/// The most that each has had, under any name.
Levels levels_ever_in(const Dataset& dataset) {
  const Node& node = Node::of(dataset);
  Levels levels = levels_in(node.schema);
  if (node.traits.gives_steps) return levels;
  const auto* picks = details_of_last_step<PicksFields>(dataset);
  for (const Dataset& input : node.inputs) {
    Levels before = levels_ever_in(input);
    for (std::size_t i = 0; i < node.schema.fields().size(); ++i) {
      const std::string& name = node.schema.fields()[i].name;
      const std::string& old_name =
          picks ? input.schema().fields()[picks->positions[i]].name : name;
      levels[name] = std::max(levels[name], before[old_name]);
    }
  }
  return levels;
}

}  // namespace

void check_no_row_lengths_are_lost(const Dataset& episodes, const Cutting& cutting) {
  const Levels now = levels_in(episodes.schema());
  for (const auto& [name, levels] : levels_ever_in(episodes)) {
    if (levels == now.at(name) || !cutting.name_in_step(name)) continue;
    throw Error(
        fmt::format("{} is the flat values of nested lists, so it needs {} beside it. Select "
                    "or rename them together.",
                    in_quotes(name), in_quotes(row_lengths_name(name, now.at(name)))));
  }
}

}  // namespace headrace
