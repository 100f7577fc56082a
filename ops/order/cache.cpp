#include <fmt/core.h>
#include <deque>
#include <exception>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

/// Errors are kept in their places, so that a pass is the same from memory as from the input.
struct CacheEntry {
  Element row;
  std::exception_ptr error;
};
using CachedPass = std::deque<CacheEntry>;

/// The position is a count. A resumed pipeline has an empty cache, which it must fill from the
/// start in any case, and it finds the same rows because the input sees no epoch or branch.
class CacheIterator final : public Iterator {
 public:
  CacheIterator(const Dataset& input, const std::shared_ptr<const CacheOptions>& options,
                const Context& context, CursorReader& from)
      : options_(options),
        run_(*Scope::of(context).run),
        index_(from.read()),
        pass_(std::static_pointer_cast<const CachedPass>(run_.recall(options))) {
    if (!pass_) {
      Scope timeless = Scope::of(context);
      timeless.branches = 0;
      timeless.branches_and_epochs = 0;
      CursorReader start;
      input_.emplace(input, timeless, start);
      pass_ = filling_ = std::make_shared<CachedPass>();
    }
    while (pass_->size() < index_) {
      if (!fill()) throw_position_misfit();
    }
  }

  bool next(Element& out) override {
    if (index_ == pass_->size() && !fill()) return false;
    const CacheEntry& entry = (*pass_)[index_++];
    if (entry.error) std::rethrow_exception(entry.error);
    out = entry.row;
    return true;
  }

  void save(Cursor& to) const override { to.write(static_cast<std::int64_t>(index_)); }

 private:
  bool fill() {
    if (!input_) return false;
    try {
      if (!input_->next(row_)) {
        run_.remember(options_, pass_);
        return false;
      }
      filling_->push_back({row_, nullptr});  // A copy has no spare capacity.
    } catch (const DataError&) {
      filling_->push_back({{}, std::current_exception()});
    }
    const Element& added = filling_->back().row;
    bytes_ += Internals::bytes(added) +
              static_cast<std::int64_t>(sizeof(CacheEntry) + added.size() * sizeof(Tensor));
    if (bytes_ <= options_->max_bytes) return true;
    throw Error(
        "cache",
        fmt::format("the first {} take more than max_bytes, {}. Raise that, or cache earlier, "
                    "where rows are smaller.",
                    counted(std::ssize(*pass_), "row"), as_size(options_->max_bytes)));
  }

  std::shared_ptr<const CacheOptions> options_;  // Also this op's key in the run.
  Run& run_;
  std::size_t index_;
  std::shared_ptr<const CachedPass> pass_;
  std::shared_ptr<CachedPass> filling_;
  std::optional<Input> input_;
  Element row_;
  std::int64_t bytes_ = 0;
};

}  // namespace

Dataset Dataset::cache(const CacheOptions& options) const {
  check_argument("cache", "max_bytes", options.max_bytes, 0, INT64_MAX);
  if (cardinality() == infinite)
    throw Error("cache", "the input is endless. Put cache() before repeat().");
  return Dataset(
      {.name = "cache",
       .inputs = {*this},
       .schema = schema(),
       .cardinality = cardinality(),
       .open = opens<CacheIterator>(*this, std::make_shared<const CacheOptions>(options))});
}

}  // namespace headrace
