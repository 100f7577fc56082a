#include "ops/rows/step_runner.hpp"

#include "lib/base/checks.hpp"
#include "lib/base/fatal_error.hpp"
#include "lib/core/ragged_batch.hpp"

namespace headrace {
namespace {

std::int64_t rows_in_batch(const Element& batch, bool is_ragged) {
  for (std::size_t i = is_ragged ? batch.size() : 0; i-- > 0;) {
    if (batch.names()[i].ends_with(offsets_suffix))
      return std::max<std::int64_t>(std::ssize(batch[i]) - 1, 1);
  }
  return batch.size() > 0 && batch[0].shape().rank() > 0 ? batch[0].shape()[0] : 1;
}

/// An element is swapped for an earlier result. Where steps make rows far larger, as decoding does,
/// that must not travel back to stages which budget for small ones.
void take_row(Row& row, Element& out) {
  const bool is_swapped = row.source() == nullptr;
  row.move_to(out);
  if (is_swapped && is_oversized(row.size(), Internals::bytes(out))) row.element() = Element();
}

}  // namespace

StepRunner::Link::Link(const Scope& scope)
    : step(*scope.node->details_if<Step>()),
      stage(scope.stage),
      random(step.random ? scope.random() : Random(0)),
      takes_batches(scope.node->properties.is_batched),
      is_ragged(properties_of(scope.node->input()).is_ragged),
      is_checked(scope.demands.is_annotated && step.objection_if_annotated) {}

StepRunner::StepRunner(std::span<const Scope> scopes) : activity_(scopes.front().run->monitor) {
  for (const Scope& scope : scopes) {
    Link& link = links_.emplace_back(scope);
    // The last step's rows are counted by whoever reads them.
    if (scope.has_own_stage && &scope != &scopes.back()) {
      link.meter.emplace(scope.run->monitor, *scope.stage);
    }
  }
}

void StepRunner::apply(std::int64_t number, Row& row, Element& result) {
  const bool converts_in_place = links_.front().step.convert && row.source() == nullptr;
  Element* current = converts_in_place ? &row.element() : &element_before(0, result);
  if (!converts_in_place) take_row(row, *current);
  for (std::size_t i = 0; i < links_.size(); ++i) {
    Element& out = links_[i].step.convert ? element_before(i + 1, result) : *current;
    apply_link(links_[i], number, *current, out);
    current = &out;
  }
}

/// Where the row is while the steps from this one on change it in place.
Element& StepRunner::element_before(std::size_t link, Element& result) {
  while (link < links_.size() && !links_[link].step.convert) ++link;
  return link < links_.size() ? links_[link].input : result;
}

/// That of the nearest such op, or the link's own if this runner has none.
Stage* StepRunner::stage_before(const Link& link, std::string_view op) const {
  Stage* stage = link.stage;
  for (auto earlier = links_.begin(); &*earlier != &link; ++earlier) {
    if (earlier->step.name == op) stage = earlier->stage;
  }
  return stage;
}

void StepRunner::apply_link(Link& link, std::int64_t number, Element& row, Element& out) {
  const Activity::Visit visit(activity_, link.stage);
  const Origin origin = row.origin();
  const std::int64_t records = link.takes_batches ? rows_in_batch(row, link.is_ragged) : 1;
  Random random = link.step.random ? link.random.child(number) : link.random;
  std::string_view blamed = link.step.name;
  const auto as_earlier_op = [&](std::string_view op, const std::function<void()>& work) {
    const Activity::Visit earlier(activity_, stage_before(link, op));
    blamed = op;
    work();
    blamed = link.step.name;
  };
  try {
    if (const auto reason =
            link.is_checked ? link.step.objection_if_annotated(row) : std::nullopt) {
      throw FatalError(link.step.name, *reason, origin);
    }
    if (link.step.convert) {
      link.step.convert(row, out);
    } else if (link.step.change) {
      link.step.change(row, random);
    } else {
      link.step.change_for_several(row, random, std::cref(as_earlier_op));
    }
  } catch (...) {
    if (link.meter) ++link.stage->errors;
    blame_row(blamed, origin, records);
  }
  Internals::origin(out) = origin;
  if (link.meter) link.meter->count(1, [&](std::size_t /*row*/) { return Internals::bytes(out); });
}

}  // namespace headrace
