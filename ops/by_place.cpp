#include "ops/by_place.hpp"

#include "lib/checks.hpp"
#include "lib/fields.hpp"
#include "ops/engine/read_ahead.hpp"

namespace headrace {
namespace {

class ReadAtPlace final : public Transform {
 public:
  ReadAtPlace(const Scope& rows, const Scope& scope)
      : lane_(scope.run->monitor), rows_(rows.node->abilities.open_by_place(rows)), scope_(scope) {}

  void apply(std::int64_t /*number*/, Element& place, Element& result) override {
    const Lane::Visit visit(lane_, scope_.stage);
    const bool has_extra = place.size() > 1;
    rows_->read(place[0].item<std::int64_t>(), has_extra ? row_ : result);
    if (!has_extra) return;
    if (!extra_) extra_.emplace(place.names()[1], ExtraField::last);
    as_op(scope_.node->op.name, [&] { swap(extra_->add(row_, result), place[1]); });
  }

 private:
  Lane lane_;
  std::unique_ptr<RowsByPlace> rows_;
  const Scope& scope_;
  std::optional<ExtraField> extra_;
  Element row_;
};

}  // namespace

std::unique_ptr<Iterator> read_by_place(const Scope& rows, const Dataset& places,
                                        const Scope& scope, CursorReader& from) {
  scope.stage->most_threads = scope.run->executor.threads();
  const auto make_read = [rows, &scope] { return std::make_unique<ReadAtPlace>(rows, scope); };
  return std::make_unique<ReadAhead>(places, ReadAheadOptions{.make_transform = make_read}, scope,
                                     from);
}

}  // namespace headrace
