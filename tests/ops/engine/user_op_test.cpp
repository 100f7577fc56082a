#include <headrace/op.hpp>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

/// Keeps three rows, and gives out the one with the smallest remainder, so that some wait long.
class SmallestOfThree final : public Iterator {
 public:
  SmallestOfThree(const Dataset& input, const Context& context, CursorReader& from)
      : rows_(input, context, from) {}

  bool next(Element& out) override {
    while (rows_.size() < 3 && rows_.fetch()) {
    }
    if (rows_.empty()) return false;
    std::size_t best = 0;
    for (std::size_t i = 1; i < rows_.size(); ++i) best = remainder(i) < remainder(best) ? i : best;
    out = rows_[best];
    rows_.erase(best);
    return true;
  }

  void save(Cursor& to) const override { rows_.save(to); }

 private:
  std::int64_t remainder(std::size_t index) const {
    return rows_[index][0].item<std::int64_t>() * 5 % 13;
  }

  BufferedInput rows_;
};

Dataset smallest_of_three(const Dataset& input) {
  return Dataset({.name = "smallest_of_three",
                  .inputs = {input},
                  .schema = input.schema(),
                  .open = [input](const Context& context, CursorReader& from) {
                    return std::make_unique<SmallestOfThree>(input, context, from);
                  }});
}

TEST_CASE("a user's op that holds rows resumes from every position") {
  CHECK(integers(check_op(range(6), smallest_of_three)) == Integers{0, 3, 1, 4, 2, 5});
  CHECK(check_op(range(40).shuffle(7).repeat(2), smallest_of_three).size() == 80);
}

TEST_CASE("also when some of them came very long ago") {
  const Dataset batches = smallest_of_three(range(40'000)).batch(9000);
  CHECK(integers(check_dataset(batches)).size() == 40'000);
  CHECK(position_after(batches, 4).size() < 250);
}

}  // namespace
}  // namespace headrace::testing
