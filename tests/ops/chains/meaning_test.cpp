// Random chains again, now for what their rows mean.

#include <set>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

constexpr std::int64_t kinds_of_op = 20;

std::int64_t number_in(const Element& row) { return row["id"].item<std::int64_t>(); }

/// One op, and which of two values its argument has. All keep the field "id" as it is.
struct Move {
  std::int64_t kind;
  bool is_changed = false;
};

Dataset with_order_op(const Dataset& rows, std::int64_t kind, bool is_changed) {
  const std::int64_t n = is_changed ? 3 : 4;
  switch (kind) {
    case 0:
      return rows.shuffle(5 * n);
    case 1:
      return rows.shuffle(20, {.seed = n});
    case 2:
      return rows.shuffle(20, {.seed = 1, .reshuffle_each_iteration = is_changed});
    case 3:
      return rows.cache().global_shuffle({.seed = n});
    case 4:
      return rows.repeat(n - 2);
    case 5:
      return rows.take(20 * n);
    case 6:
      return rows.skip(n);
    case 7:
      return rows.shard(2, n % 2);
    case 8:
      return rows.concatenate(rows.take(2).skip(n - 3));
    default:
      return sample_from_datasets({rows, rows.take(0)}, {.stop_on_empty_dataset = is_changed});
  }
}

Dataset with_op(const Dataset& rows, const Move& move) {
  const std::int64_t n = move.is_changed ? 3 : 4;
  const Dataset ids = rows.select({"id"});
  const auto noise = [](Element& row, Random& random) { row.set("x", random.below(9)); };
  const auto lists = [](Element& row) { row.set("x", Tensor(DType::int32, {number_in(row) % 3})); };
  const auto again = [](const Element& row) { return from_tensors(row).repeat(2).shuffle(2); };
  const auto key = [](const Element& row) { return number_in(row) % 3; };
  switch (move.kind) {
    case 10:
      return ids.enumerate(n);
    case 11:
      return ids.map(noise).rename("x", move.is_changed ? "y" : "z");
    case 12:
      return rows.batch(n).unbatch();
    case 13:
      return ids.map(lists).padded_batch(4, {.padding_values = {{"x", n}}}).unbatch();
    case 14:
      return ids.map(lists).padded_batch(4, {.padded_shapes = {{"x", {n}}}}).unbatch();
    case 15:
      return rows.window(2, {.shift = 2, .drop_remainder = move.is_changed}).unbatch();
    case 16:
      return rows.interleave(again, n);
    case 17:
      return rows.group_by_window(key, [](std::int64_t, const Dataset& all) { return all; }, n);
    case 18:
      return zip({ids, range(n).repeat()});
    case 19:
      return ids.enumerate().cast("index", move.is_changed ? DType::int32 : DType::float32);
    default:
      return with_order_op(rows, move.kind, move.is_changed);
  }
}

std::vector<Move> draw_moves(Random& random) {
  std::vector<Move> moves(1 + random.below(4));
  for (Move& move : moves) move = {random.below(kinds_of_op)};
  return moves;
}

Dataset chain_of(Dataset rows, const std::vector<Move>& moves) {
  for (const Move& move : moves) rows = with_op(rows, move);
  return rows;
}

Dataset plain_ids() { return range(60).rename("0", "id"); }

/// False if it was refused for one of the reasons that chance or errors give.
bool unless_it_is_refused(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    REQUIRE_MESSAGE((error.op() == "split" || error.op() == "skip" || error.op() == "zip"),
                    std::string(error.what()));
    return false;
  }
}

/// The ids, from three passes of three runs.
std::set<std::string> all_rows_of(const Dataset& side, std::uint64_t first_seed) {
  std::set<std::string> rows;
  for (std::uint64_t seed = first_seed; seed < first_seed + 3; ++seed) {
    for (const Element& row : read_rows(side.repeat(3), seed)) {
      rows.insert(printed(row["id"]));
    }
  }
  return rows;
}

TEST_CASE("in random chains, a split is refused or its sides are disjoint" *
          doctest::test_suite("chains")) {
  int accepted = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const std::vector<Move> moves = draw_moves(random);
    // These give a row several forms in one pass, and then only a key can keep them together.
    const bool needs_key = std::ranges::any_of(
        moves, [](const Move& move) { return move.kind == 8 || move.kind == 16; });
    accepted += unless_it_is_refused([&] {
      const Dataset rows = chain_of(plain_ids(), moves);
      INFO(printed(rows));
      const auto [train, valid] = rows.split(0.4, {.key = needs_key || seed % 3 == 0 ? "id" : ""});
      const std::set<std::string> trained_on = all_rows_of(train, 0);
      for (const std::string& id : all_rows_of(valid, 10)) REQUIRE_FALSE(trained_on.contains(id));
    })
                    ? 1
                    : 0;
  }
  CHECK(accepted > 50);
  CHECK(accepted < 110);
}

TEST_CASE("in random chains, zipped ids agree or the zip stops" * doctest::test_suite("chains")) {
  int finished = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::vector<Move> moves = draw_moves(random);
    // Orders from the pipeline's seed are meant to differ.
    std::erase_if(moves, [](const Move& move) { return move.kind == 0 || move.kind == 9; });
    const auto before_error = moves.begin() + random.below(std::ssize(moves) + 1);
    finished += unless_it_is_refused([&] {
      Dataset faulty =
          failing_on(chain_of(plain_ids(), {moves.begin(), before_error}), {8, 9, 31}, "id");
      if (seed % 5 == 0) faulty = ignoring_errors(faulty);
      const Dataset x = chain_of(faulty, {before_error, moves.end()}).select({"id"});
      const Dataset y = chain_of(plain_ids(), moves).select({"id"}).rename("id", "other");
      const Dataset pairs = ignoring_errors(seed % 2 == 0 ? zip({x, y}) : zip({y, x})).repeat(2);
      INFO(printed(pairs));
      for (const Element& pair : read_rows(pairs)) REQUIRE(pair["id"] == pair["other"]);
    })
                    ? 1
                    : 0;
  }
  CHECK(finished > 50);
  CHECK(finished < 190);
}

TEST_CASE("in random chains, changing any one argument makes a resume fail" *
          doctest::test_suite("chains")) {
  int tried = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    std::vector<Move> moves = draw_moves(random);
    unless_it_is_refused([&] {
      const std::string position = position_after(chain_of(plain_ids(), moves), 2);
      for (Move& move : moves) {
        move.is_changed = true;
        const Dataset changed = chain_of(plain_ids(), moves);
        INFO(printed(changed));
        CHECK_CONTAINS(refusal(changed, position), "where the position was saved with");
        move.is_changed = false;
        ++tried;
      }
    });
  }
  CHECK(tried > 200);
}

TEST_CASE("a resume names an argument that is too long to print") {
  const ScratchFolder folder;
  const Dataset records = tfrecord(write_records(folder / "a", numbered_examples(3)));
  const auto with = [&](const Feature& feature) { return records.parse_example({{"x", feature}}); };
  const std::string position = position_after(with(fixed<float>({}, 0)), 1);
  for (const Feature& other :
       {fixed<float>({}, 1), fixed<float>({1}, 0), fixed<std::int64_t>({}, 0)}) {
    CHECK_CONTAINS(refusal(with(other), position), "saved with other features");
  }
  const auto zeros = [](DType dtype) { return from_tensor_slices(Tensor(dtype, {3})); };
  CHECK_CONTAINS(refusal(zeros(DType::int32), position_after(zeros(DType::float32), 1)),
                 "other schema");
}

TEST_CASE("a resume notices another argument in a dataset that a function makes") {
  const auto made = [](std::int64_t step) {
    return range(2).flat_map([step](const Element&) { return range(0, 90, step); });
  };
  CHECK_CONTAINS(refusal(made(2), position_after(made(3), 4)),
                 "a function given to one of its ops");
}

}  // namespace
}  // namespace headrace::testing
