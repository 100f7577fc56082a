#pragma once

#include <deque>
#include <optional>
#include <span>

#include "ops/engine/parallel_rows.hpp"
#include "ops/rows/step.hpp"

namespace headrace {

/// Applies a run of steps to one row after another.
class StepRunner final : public Transform {
 public:
  /// The steps' scopes, first step first.
  explicit StepRunner(std::span<const Scope> scopes);

  void apply(std::int64_t number, Row& row, Element& result) override;

 private:
  struct Link {
    explicit Link(const Scope& scope);

    const Step& step;
    Stage* stage;
    Random random;
    bool takes_batches;
    bool is_ragged;
    bool is_checked;
    std::optional<Meter> meter;
    Element input;  // For a step that converts.
  };

  Element& element_before(std::size_t link, Element& result);
  Stage* stage_before(const Link& link, std::string_view op) const;
  void apply_link(Link& link, std::int64_t number, Element& row, Element& out);

  Activity activity_;
  std::deque<Link> links_;
};

}  // namespace headrace
