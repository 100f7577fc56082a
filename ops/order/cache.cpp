#include <fmt/format.h>

#include <deque>
#include <exception>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

using SharedOptions = std::shared_ptr<const CacheOptions>;  // Also the op's key in the run.

/// Errors are kept in their places, so that a pass is the same from memory as from the input.
struct CachedPass {
  struct Entry {
    Element row;
    std::exception_ptr error;
  };

  std::uint64_t identity = 0;  // What the draws in it depended on.
  std::deque<Entry> entries{};
};

std::uint64_t identity_of_cache(const Scope& scope) {
  if (scope.node->properties.salt == 0) return 0;
  const auto found = scope.run->cache_numbers.find(scope.node);
  return found == scope.run->cache_numbers.end() ? scope.branches : found->second;
}

/// The pass that the run has kept, or else one that grows as it is read.
class PassInMemory {
 public:
  PassInMemory(SharedOptions options, const Scope& scope)
      : options_(std::move(options)),
        run_(*scope.run),
        pass_(std::static_pointer_cast<const CachedPass>(run_.recall(options_))) {
    const std::uint64_t identity = identity_of_cache(scope);
    if (pass_ && pass_->identity == identity) return;
    CursorReader start;
    input_.emplace(scope.node->input(), scope.frozen(identity), start);
    pass_ = filling_ = std::make_shared<CachedPass>(CachedPass{identity});
  }

  std::size_t size() const { return pass_->entries.size(); }

  /// Reads until it has this entry, or returns false.
  bool reach(std::size_t index) {
    while (index >= size() && add_entry()) {
    }
    return index < size();
  }

  void copy(std::size_t index, Element& out) const {
    const CachedPass::Entry& entry = pass_->entries[index];
    if (entry.error) std::rethrow_exception(entry.error);
    out = entry.row;
  }

  std::shared_ptr<const CachedPass> whole() {
    reach(SIZE_MAX);
    return pass_;
  }

 private:
  bool add_entry() {
    if (!input_) return false;
    try {
      if (!input_->next(row_)) {
        run_.remember(options_, pass_);
        return false;
      }
      filling_->entries.push_back({row_, nullptr});  // A copy has no spare capacity.
    } catch (const DataError&) {
      filling_->entries.push_back({{}, std::current_exception()});
    }
    const Element& added = filling_->entries.back().row;
    bytes_ += Internals::bytes(added) +
              static_cast<std::int64_t>(sizeof(CachedPass::Entry) + added.size() * sizeof(Tensor));
    if (bytes_ <= options_->max_bytes) return true;
    throw Error("cache", fmt::format("the first {} take more than max_bytes, {}. Raise that, or "
                                     "cache earlier, where rows are smaller.",
                                     counted(std::ssize(pass_->entries), "row"),
                                     as_size(options_->max_bytes)));
  }

  SharedOptions options_;
  Run& run_;
  std::shared_ptr<const CachedPass> pass_;
  std::shared_ptr<CachedPass> filling_;
  std::optional<RowInput> input_;
  Element row_;
  std::int64_t bytes_ = 0;
};

/// The position is a count. A resumed pipeline has an empty cache, which it must fill from the
/// start in any case, and it finds the same rows because the input sees no epoch.
class CacheIterator final : public Iterator {
 public:
  CacheIterator(const SharedOptions& options, const Scope& scope, CursorReader& from)
      : index_(from.read()), pass_(options, scope) {
    if (index_ > 0 && !pass_.reach(index_ - 1)) throw_position_misfit();
  }

  bool next(Element& out) override {
    if (!pass_.reach(index_)) return false;
    pass_.copy(index_++, out);
    return true;
  }

  void save(Cursor& to) const override { to.write(static_cast<std::int64_t>(index_)); }

 private:
  std::size_t index_;
  PassInMemory pass_;
};

class CachedRows final : public RandomAccess {
 public:
  CachedRows(const SharedOptions& options, Scope scope) {
    Activity activity(scope.run->monitor);  // This may be on any thread.
    scope.activity = &activity;
    pass_ = PassInMemory(options, scope).whole();
    for (const CachedPass::Entry& entry : pass_->entries) {
      if (entry.error && scope.demands.is_paired) check_is_one_row(entry.error);
    }
  }

  std::int64_t count() const override { return std::ssize(pass_->entries); }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const CachedPass::Entry& entry = pass_->entries[indices[i]];
      out[i].blank() = entry.row;
      if (entry.error) out[i].fail(entry.error);
    }
  }

 private:
  static void check_is_one_row(const std::exception_ptr& entry) try {
    std::rethrow_exception(entry);
  } catch (const DataError& error) {
    if (error.loss().is_exact && rows_lost_by(error) == 1) return;
    throw_pairs_lost(error, "damage has cost more than one row of a cache");
  }

  std::shared_ptr<const CachedPass> pass_;
};

}  // namespace

Dataset Dataset::cache(const CacheOptions& options) const {
  check_argument("cache", "max_bytes", options.max_bytes, 0, INT64_MAX);
  if (cardinality() == infinite) {
    throw Error("cache", "the input is endless. Put cache() before repeat().");
  }
  const auto shared = std::make_shared<const CacheOptions>(options);
  return Node::make(
      {.name = "cache",
       .inputs = {*this},
       .schema = schema(),
       .cardinality = cardinality(),
       .traits = {.freezes_input = true, .errors_keep_places = true, .needs_whole_input = true},
       .open = opens<CacheIterator>(shared),
       .open_random_access = opens_by_index<CachedRows>(shared)});
}

}  // namespace headrace
