#include <fmt/core.h>

#include "lib/base/checks.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

Scope feeding_a_shard(Scope scope, std::int64_t shards) {
  scope.feeds_a_shard |= shards > 1;
  return scope;
}

class ShardIterator final : public Iterator {
 public:
  ShardIterator(const Dataset& input, std::int64_t shards, std::int64_t index,
                const Context& context, CursorReader& from)
      : shards_(shards),
        index_(index),
        turn_(from.read(shards - 1)),
        input_(input, feeding_a_shard(Scope::of(context), shards), from) {}

  bool next(Element& out) override {
    while (input_.next(out)) {
      const bool is_ours = turn_ == index_;
      if (++turn_ == shards_) turn_ = 0;
      if (is_ours) return true;
    }
    return false;
  }

  void save(Cursor& to) const override {
    to.write(turn_);
    input_.save(to);
  }

 private:
  std::int64_t shards_;
  std::int64_t index_;
  std::int64_t turn_;
  Input input_;
};

}  // namespace

Dataset Dataset::shard(std::int64_t num_shards, std::int64_t index) const {
  check_argument("shard", "num_shards", num_shards, 1);
  check_argument("shard", "index", index, 0, num_shards - 1);
  const std::int64_t rows = cardinality();
  return Dataset(
      {.name = "shard",
       .arguments = fmt::format("{}, {}", num_shards, index),
       .inputs = {*this},
       .schema = schema(),
       .cardinality = rows < 0 ? rows : rows / num_shards + (index < rows % num_shards ? 1 : 0),
       .open = opens<ShardIterator>(*this, num_shards, index)});
}

}  // namespace headrace
