#include "ops/rewrites/rules.hpp"

#include <fmt/ranges.h>

#include <array>

#include "lib/base/text.hpp"

namespace headrace {
namespace {

/// The details of a stage.
struct StandsFor {
  std::vector<Dataset> ops;
};

Dataset after_first_rule(const Dataset& dataset, const auto& rules) {
  for (const auto rule : rules) {
    if (const std::optional<Dataset> rewritten = rule(dataset)) return *rewritten;
  }
  return dataset;
}

std::string describe_as_run(const Node& node, int threads) {
  std::string text = node.description;
  if (const auto* stage = node.details_if<StandsFor>()) {
    std::vector<std::string> ops;
    for (const Dataset& op : stage->ops) ops.insert(ops.begin(), Node::of(op).description);
    text = fmt::format("{}", fmt::join(ops, " + "));
  }
  const int most = node.traits.max_threads;
  if (most == 1 && !node.details_if<StandsFor>()) return text;
  return fmt::format("{}  [on {}]", text,
                     counted(most > 0 ? std::min(most, threads) : threads, "thread"));
}

}  // namespace

Dataset simplified(const Dataset& dataset) {
  return after_first_rule(dataset, std::array{decode_only_the_crop});
}

Dataset parallelized(const Dataset& dataset) {
  return after_first_rule(dataset, std::array{parse_into_batches, normalize_into_batches,
                                              stack_in_parallel, fuse_steps});
}

Dataset make_stage(std::vector<Dataset> ops, int max_threads, OpenStage open) {
  auto open_with_scopes = [ops, open = std::move(open)](const Scope& last, CursorReader& from) {
    std::vector<Scope> scopes{last};
    for (const Dataset& op : std::span(ops).subspan(1)) {
      scopes.push_back(scopes.back().enter(Node::of(scopes.back().node->input())));
      scopes.back().node = &Node::of(op);  // It may have been simplified.
    }
    return open(std::move(scopes), from);
  };
  return Node::make({.name = "stage",
                     .inputs = {Node::of(ops.back()).input()},
                     .traits = {.max_threads = max_threads},
                     .open = std::move(open_with_scopes),
                     .details = StandsFor{std::move(ops)}});
}

std::string Dataset::explain(const ExplainOptions& options) const {
  const auto as_run = [&](const Dataset& op) {
    return options.rewrite ? parallelized(simplified(op)) : op;
  };
  return describe_plan(*this, as_run, [threads = count_threads(options.threads)](const Node& node) {
    return describe_as_run(node, threads);
  });
}

}  // namespace headrace
