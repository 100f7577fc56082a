#include "ops/order/by_place.hpp"

#include <map>
#include <mutex>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/read_ahead.hpp"

namespace headrace {
namespace {

/// Goes through the places a second time, well ahead of the threads that read, and begins their
/// reads. Far more are then under way than there are threads.
class Scout {
 public:
  Scout(std::unique_ptr<RowsByPlace> rows, const Dataset& places, const Scope& scope,
        const CursorReader& from)
      : rows_(std::move(rows)),
        most_bytes_(scope.run->read_ahead_bytes / 2),
        lane_(scope.run->monitor),
        places_(ReadAhead::input_at(places, on_lane(scope, lane_), from)) {}

  PendingRow take(std::int64_t place) {
    const std::lock_guard lock(mutex_);
    most_rows_ = std::min(most_rows_ + 4, most_rows_ever);
    while ((!pending_.contains(place) || has_room()) && places_.next(ahead_)) {
      const auto next = ahead_[0].item<std::int64_t>();
      bytes_ += pending_.emplace(next, rows_->begin_read(next))->second.bytes;
    }
    auto found = pending_.extract(place);
    if (!found) throw_position_misfit();
    bytes_ -= found.mapped().bytes;
    return std::move(found.mapped());
  }

 private:
  static constexpr std::size_t most_rows_ever = 256;

  static Scope on_lane(Scope scope, Lane& lane) {
    scope.lane = &lane;
    return scope;
  }

  bool has_room() const { return pending_.size() < most_rows_ && bytes_ < most_bytes_; }

  std::mutex mutex_;
  std::unique_ptr<RowsByPlace> rows_;
  std::int64_t most_bytes_;
  std::size_t most_rows_ = 32;  // It starts low, so that a look at a dataset stays cheap.
  Lane lane_;
  BookmarkedInput places_;
  Element ahead_;
  std::multimap<std::int64_t, PendingRow> pending_;  // Padding repeats a place.
  std::int64_t bytes_ = 0;
};

class ReadAtPlace final : public Transform {
 public:
  ReadAtPlace(const Scope& rows, std::shared_ptr<Scout> scout, const Scope& scope)
      : lane_(scope.run->monitor),
        rows_(rows.node->abilities.open_by_place(rows)),
        scout_(std::move(scout)),
        scope_(scope) {}

  void apply(std::int64_t /*number*/, Element& place, Element& result) override {
    const Lane::Visit visit(lane_, scope_.stage);
    const bool has_extra = place.size() > 1;
    read(place[0].item<std::int64_t>(), has_extra ? row_ : result);
    if (!has_extra) return;
    if (!extra_) extra_.emplace(place.names()[1], ExtraField::last);
    as_op(scope_.node->op.name, [&] { swap(extra_->add(row_, result), place[1]); });
  }

 private:
  void read(std::int64_t place, Element& out) {
    scout_ ? scout_->take(place).finish(out) : rows_->read(place, out);
  }

  Lane lane_;
  std::unique_ptr<RowsByPlace> rows_;
  std::shared_ptr<Scout> scout_;
  const Scope& scope_;
  std::optional<ExtraField> extra_;
  Element row_;
};

}  // namespace

std::unique_ptr<Iterator> read_by_place(const Scope& rows, const Dataset& places,
                                        const Scope& scope, CursorReader& from) {
  scope.stage->most_threads = scope.run->executor.threads();
  std::shared_ptr<Scout> scout;
  if (auto reader = rows.node->abilities.open_by_place(rows); reader->is_remote()) {
    scout = std::make_shared<Scout>(std::move(reader), places, scope, from);
  }
  const auto make_read = [rows, scout, &scope] {
    return std::make_unique<ReadAtPlace>(rows, scout, scope);
  };
  return std::make_unique<ReadAhead>(places, ReadAheadOptions{.make_transform = make_read}, scope,
                                     from);
}

}  // namespace headrace
