#include <fmt/core.h>

#include <exception>
#include <headrace/pipeline.hpp>
#include <utility>

#include "lib/base/seed.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/driver.hpp"

namespace headrace {

Driver::Driver(const Dataset& dataset, const IterateOptions& options)
    : dataset_(dataset), start_(find_start(options)), run_(start_.seed, options) {
  CursorReader from = options.resume ? CursorReader(start_.cursor) : CursorReader();
  input_.emplace(dataset_, Scope(run_, lane_), from);
  if (!Cursors::is_used_up(from)) throw_position_misfit();
}

bool Driver::next(Element& out) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (!std::exchange(started_, true)) {
      run_.coordinator.spawn("headrace stats",
                             [this] { run_.monitor.sample_until(run_.coordinator.stop_token()); });
    }
    if (!input_->next(out)) {
      run_.finish();
      return false;
    }
    keep_mark_recent(out);
    return true;
  } catch (...) {
    fail();
    std::rethrow_exception(failure_);
  }
}

Position Driver::position() {
  Position here{.seed = run_.seed};
  (input_ ? input_->mark() : last_good_).save(here.cursor);
  return here;
}

std::string Driver::encode(const Position& position) {
  if (const std::string& op = Cursors::obstacle(position.cursor); !op.empty()) {
    throw Error("save",
                fmt::format("{} cannot give its rows again, so this pipeline has no position "
                            "to resume from.",
                            op));
  }
  return encode_position(position, fingerprint());
}

Position Driver::find_start(const IterateOptions& options) {
  if (!options.resume) return {.seed = seed_or_fresh(options.seed)};
  Position saved = decode_position(*options.resume, fingerprint());
  if (options.seed && *options.seed != saved.seed) {
    throw Error(
        "resume",
        fmt::format("the position was saved with the seed {}, not {}. Give that seed, or none.",
                    saved.seed, *options.seed));
  }
  return saved;
}

const Fingerprint& Driver::fingerprint() {
  if (!fingerprint_) fingerprint_.emplace(dataset_);
  return *fingerprint_;
}

/// Iterators cannot be saved after a failure, so that position counts from the last mark.
void Driver::keep_mark_recent(const Element& out) {
  constexpr std::int64_t row_cost = 256;
  constexpr std::int64_t cost_between_marks = std::int64_t{64} << 10;
  cost_since_mark_ += row_cost + Internals::bytes(out);
  if (cost_since_mark_ < cost_between_marks && !ranks_are_in_step_) return;
  input_->mark();
  cost_since_mark_ = 0;
}

void Driver::fail() {
  failure_ = std::current_exception();
  last_good_ = input_->mark();
  last_good_.errors = 0;  // A resumed run meets the error again, unless its cause has gone.
  run_.coordinator.request_stop();
  input_.reset();
  try {
    run_.finish();
  } catch (...) {
    failure_ = std::current_exception();  // A worker died, and the stop was only its echo.
  }
}

class Pipeline::State : public Driver {
 public:
  using Driver::Driver;

  /// For range-based loops.
  Element* fetch() { return next(current_) ? &current_ : nullptr; }

 private:
  Element current_;
};

Pipeline Dataset::iterate(const IterateOptions& options) const { return {*this, options}; }

Pipeline::Pipeline(const Dataset& dataset, const IterateOptions& options)
    : state_(std::make_shared<State>(dataset, options)) {}

Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

Pipeline::State& Pipeline::state() const {
  if (!state_) throw Error("this Pipeline has been moved from.");
  return *state_;
}

bool Pipeline::next(Element& out) { return state().next(out); }

Pipeline::iterator Pipeline::begin() { return {state_, state().fetch()}; }

std::string Pipeline::save() const { return state().encode(state().position()); }

void Pipeline::cancel() { state().run().coordinator.request_stop(); }

Stats Pipeline::stats() const { return state().run().monitor.stats(); }

std::uint64_t Pipeline::seed() const { return state().run().seed; }

Pipeline::iterator& Pipeline::iterator::operator++() {
  element_ = state_->fetch();
  return *this;
}

}  // namespace headrace
