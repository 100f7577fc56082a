#include <headrace/pipeline.hpp>

#include "ops/pipeline/driver.hpp"

namespace headrace {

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

std::string Pipeline::save() const { return state().encode(state().mark()); }

void Pipeline::cancel() { state().run().coordinator.request_stop(); }

Stats Pipeline::stats() const { return state().run().monitor.stats(); }

std::uint64_t Pipeline::seed() const { return state().run().seed; }

Pipeline::iterator& Pipeline::iterator::operator++() {
  element_ = state_->fetch();
  return *this;
}

}  // namespace headrace
