#include "ops/pipeline/driver.hpp"

#include <fmt/format.h>

#include <utility>

#include "lib/base/checks.hpp"
#include "lib/base/seed.hpp"
#include "ops/pipeline/changes.hpp"
#include "ops/pipeline/version_1.hpp"
#include "ops/rewrites/rules.hpp"

namespace headrace {
namespace {

template <class Number>
void check_same(std::string_view what, Number saved, std::optional<Number> given) {
  if (!given || *given == saved) return;
  refuse_position(
      fmt::format("the position was saved with the {0} {1}, not {2}. Give that {0}, or none.", what,
                  saved, *given));
}

/// Drops the weights of draws that no replay can reach any more, and adds those just replaced.
void update_earlier_weights(std::vector<EarlierWeights>& all, const Rehearsal& rehearsal) {
  for (const auto& [mixture, replaced] : rehearsal.reweighted) all.push_back(replaced);
  std::erase_if(all, [&](const EarlierWeights& earlier) {
    const auto first = rehearsal.first_draws.find(earlier.mixture);
    return first == rehearsal.first_draws.end() || earlier.until <= first->second;
  });
}

void prepare_run(Run& run, const Position& start) {
  run.epoch = start.epoch;
  run.earlier_weights = start.earlier_weights;
  run.began_in_version_1 = start.began_in_version_1;
  run.opened_files.expect(start.opened_files);
}

}  // namespace

Driver::Driver(const Dataset& dataset, const IterateOptions& options)
    : dataset_(dataset), start_(find_start(options)), run_(dataset, start_.seed, options) {
  prepare_run(run_, start_);
  if (options.rewrite) run_.rewriter = {simplified, parallelized};
  CursorReader from = options.resume ? CursorReader(start_.cursor) : CursorReader();
  input_.emplace(dataset_, Scope(run_, activity_), from);
  if (!Cursors::is_used_up(from)) throw_position_misfit();
  input_->save(mark_.cursor);
}

Position Driver::find_start(const IterateOptions& options) {
  check_argument("iterate", "epoch", options.epoch.value_or(0), 0);
  if (!options.resume)
    return {.seed = seed_or_fresh(options.seed), .epoch = options.epoch.value_or(0)};
  Position saved = decode_position(*options.resume);
  Rehearsal rehearsal;
  if (saved.version == 1) {
    prepare_version_1(dataset_, saved, rehearsal);
  } else {
    check_same_plan(saved.ops, fingerprint());
  }
  check_same("seed", saved.seed, options.seed);
  check_same("epoch", saved.epoch, options.epoch);
  if (saved.version == 1) {
    rehearse(saved, rehearsal, options);
    return saved;
  }
  const Changes changes(saved.ops, fingerprint(), options.allow_changes);
  if (changes.empty()) return saved;
  changes.prepare(rehearsal);
  rehearse(saved, rehearsal, options);
  changes.check_after(rehearsal);
  update_earlier_weights(saved.earlier_weights, rehearsal);
  return saved;
}

void Driver::rehearse(Position& position, Rehearsal& rehearsal,
                      const IterateOptions& options) const {
  Run run(dataset_, position.seed, options);
  prepare_run(run, position);
  run.rehearsal = &rehearsal;
  Activity activity(run.monitor);
  CursorReader from(position.cursor);
  const RowInput input(dataset_, Scope(run, activity), from);
  if (!Cursors::is_used_up(from)) throw_position_misfit();
  Cursors::clear(position.cursor);
  input.save(position.cursor);
}

bool Driver::next(Element& out) {
  if (failure_) std::rethrow_exception(failure_);
  if (!input_) return false;
  try {
    if (!std::exchange(started_, true)) {
      run_.coordinator.spawn("headrace stats",
                             [this] { run_.monitor.sample_until(run_.coordinator.stop_token()); });
    }
    if (input_->next(out)) {
      keep_mark_recent(out);
      return true;
    }
    input_.reset();
    run_.finish();
    return false;
  } catch (...) {
    fail();
    std::rethrow_exception(failure_);
  }
}

const Bookmark& Driver::mark() {
  if (input_ && mark_.rows > 0) {
    Cursors::clear(mark_.cursor);
    input_->save(mark_.cursor);
    mark_.rows = 0;
    cost_since_mark_ = 0;
  }
  return mark_;
}

std::string Driver::encode(const Bookmark& place) {
  if (const std::string op = run_.unreplayable_op(); !op.empty()) {
    throw Error("save", fmt::format("{} cannot give its rows again, so this pipeline has no "
                                    "position to resume from.",
                                    op));
  }
  Position position{.seed = run_.seed,
                    .epoch = run_.epoch,
                    .earlier_weights = run_.earlier_weights,
                    .began_in_version_1 = run_.began_in_version_1};
  for (const PlanOp& op : fingerprint()) position.ops.push_back(op.print);
  place.save(properties_of(dataset_).division, position.cursor);
  position.opened_files = run_.opened_files.since(Cursors::files_opened(position.cursor));
  return encode_position(position);
}

const Fingerprint& Driver::fingerprint() {
  if (!fingerprint_) fingerprint_ = take_fingerprint(dataset_);
  return *fingerprint_;
}

/// After a failure iterators cannot be saved, and after the end they would say so, although a
/// longer run could go on. Those positions count from the last mark.
void Driver::keep_mark_recent(const Element& out) {
  constexpr std::int64_t row_cost = 256;
  constexpr std::int64_t cost_between_marks = std::int64_t{64} << 10;
  ++mark_.rows;
  cost_since_mark_ += row_cost + Internals::bytes(out);
  if (cost_since_mark_ >= cost_between_marks || properties_of(dataset_).division.is_in_step())
    mark();
}

void Driver::fail() {
  failure_ = std::current_exception();
  run_.coordinator.request_stop();
  input_.reset();
  try {
    run_.finish();
  } catch (...) {
    failure_ = std::current_exception();  // A worker died, and the stop was only its echo.
  }
}

}  // namespace headrace
