#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

std::int64_t value_of(const Element& row) { return row["id"].item<std::int64_t>(); }

/// Makes datasets whose rows have one field, the int64 scalar "id", so that any op can follow any.
class ChainMaker {
 public:
  ChainMaker(std::uint64_t seed, std::string folder) : random_(seed), folder_(std::move(folder)) {}

  Dataset chain(int depth) {
    Dataset rows = source();
    for (std::int64_t ops = between(1, depth == 0 ? 6 : 2); ops > 0; --ops) {
      const std::int64_t kind = random_.below(depth < 2 ? 25 : 19);
      if (kind < 11) {
        rows = reorder(rows, kind);
      } else {
        rows = kind < 19 ? regroup(rows, kind - 11) : combine(rows, kind - 19, chain(depth + 1));
      }
    }
    return rows;
  }

 private:
  std::int64_t between(std::int64_t lowest, std::int64_t highest) {
    return lowest + random_.below(highest - lowest + 1);
  }
  bool coin() { return random_.below(2) == 0; }

  /// After chance, skip and split are refused: at once, on starting, or when a function has made
  /// its dataset.
  Dataset unless_refused(const Dataset& rows, const std::function<Dataset()>& add) const {
    try {
      const Dataset added = add();
      added.iterate({.seed = 0});
      return makes_datasets_ ? rows : added;
    } catch (const Error&) {
      return rows;
    }
  }

  Dataset source() {
    switch (random_.below(7)) {
      case 0:
        return parse_ids(
            tfrecord(folder_, {.num_parallel_reads = between(1, 3), .shuffle_files = coin()}));
      case 1:
        return parse_ids(tfrecord(folder_ + "/a").global_shuffle());
      case 2:
        return from_tensor_slices({{"id", Tensor(Integers{5, 1, 4, 1, 3})}});
      case 3:
        return range(between(1, 9)).repeat().take(between(0, 60)).rename("0", "id");
      case 4:
        return coin() ? steps()
                      : sample_from_datasets(
                            {steps().global_shuffle(), steps().global_shuffle().repeat(2)});
      default:
        return range(between(0, 40)).rename("0", "id");
    }
  }

  Dataset steps() {
    return tfrecord(folder_ + "/a")
        .skip(between(0, 3))
        .parse_example({{"tokens", varlen<std::int64_t>()}})
        .steps({.prefix = ""})
        .rename("tokens", "id");
  }

  Dataset reorder(const Dataset& rows, std::int64_t kind) {
    const std::int64_t n = between(1, 5);
    switch (kind) {
      case 0:
        return rows.shuffle(n * n, {.reshuffle_each_iteration = coin()});
      case 1:
        return rows.repeat(between(1, 3));
      case 2:
        return rows.take(8 * n);
      case 3:
        return unless_refused(rows, [&] { return rows.skip(n); });
      case 4:
        return coin() ? rows.shard(2, n % 2) : divide(rows, n);
      case 5:
        return coin() ? rows.prefetch() : rows.prefetch(n);
      case 6:
        return rows.cache();
      case 7:
        return rows.filter([n](const Element& row) { return value_of(row) % (n + 1) != 0; });
      case 8:
        return unless_refused(rows, [&] { return rows.split(0.2, {.key = "id"}).first; });
      case 9:
        return rows.map(
            [](Element& row, Random& random) { row["id"] = value_of(row) + random.below(50); });
      default:
        return rows.map([n](Element& row) {
          if (value_of(row) % 7 == n) throw std::range_error("bad row");
        });
    }
  }

  Dataset divide(const Dataset& rows, std::int64_t n) {
    const Rank rank{n % 2, 2};
    const Remainder remainder = coin() ? Remainder::pad : Remainder::keep;
    if (coin()) return rows.batch(n).slice_by_rank(rank, remainder).unbatch().select({"id"});
    ShardByRankOptions options;
    if (n > 2) options.global_batch_size = n;
    return rows.shard_by_rank(rank, remainder, options).select({"id"});
  }

  /// Each id becomes from 0 to 4 copies of itself.
  static Dataset as_tokens(const Dataset& rows) {
    return rows.map(
        [](Element& row) { row["id"] = Tensor(Integers(value_of(row) % 5, value_of(row))); });
  }

  Dataset regroup(const Dataset& rows, std::int64_t kind) {
    const std::int64_t n = between(1, 5);
    const auto with_length = [](Element& row) {
      row.set("x", Tensor(DType::uint8, {value_of(row) % 9}));
    };
    const auto key = [n](const Element& row) { return value_of(row) % n; };
    const auto shuffled = [](std::int64_t, const Dataset& window) { return window.shuffle(3); };
    switch (kind) {
      case 0:
        return rows.batch(n, {.drop_remainder = coin()}).shuffle(between(1, 3)).unbatch();
      case 1:
        if (n % 2 == 0) return rows.map(with_length).ragged_batch(n).unbatch().select({"id"});
        return rows.map(with_length).padded_batch(n).prefetch().unbatch().select({"id"});
      case 2:
        return rows
            .window(between(1, 3), {.shift = n, .stride = between(1, 2), .drop_remainder = coin()})
            .unbatch();
      case 3:
        makes_datasets_ = true;
        return rows.group_by_window(key, shuffled, between(1, 6));
      case 4:
        return rows.enumerate(n).map([](const Element& row) {
          return Element{{"id", value_of(row) + row[0].item<std::int64_t>()}};
        });
      case 5:
        return ignoring_errors(rows);
      case 6:
        return as_tokens(rows)
            .pack("id", 3,
                  {.method = coin() ? PackMethod::best_fit : PackMethod::concatenate,
                   .buffer_size = n})
            .unbatch()
            .select({"id"});
      default:
        return rows.map(with_length)
            .bucket_by_sequence_length(
                "x", {2, 7}, {n, 4, 3},
                {.max_padded_values = between(5, 30), .max_age = between(1, 30)})
            .unbatch()
            .select({"id"});
    }
  }

  Dataset combine(const Dataset& rows, std::int64_t kind, const Dataset& other) {
    const auto some_of_other = [other](const Element& row) {
      return other.take(value_of(row) % 4);
    };
    const auto add = [](const Element& row) {
      return Element{{"id", value_of(row) + row[1].item<std::int64_t>()}};
    };
    makes_datasets_ |= kind >= 4;
    switch (kind) {
      case 0:
        return rows.concatenate(other);
      case 1:
        // Rows that are paired would stop at many of the errors: meaning_test.cpp has those.
        return zip({rows, other.shuffle(2).rename("id", "other")}).map(add);
      case 2:
        return sample_from_datasets({rows, other},
                                    {.weights = {1, 2}, .stop_on_empty_dataset = coin()});
      case 3:
        return sample_from_datasets({as_tokens(rows), as_tokens(other)},
                                    {.stop_on_empty_dataset = coin(), .weight_by = "id"})
            .unbatch();
      case 4:
        return rows.take(8).flat_map(some_of_other);
      default:
        return rows.take(8).interleave(some_of_other, between(1, 4),
                                       {.block_length = between(1, 3), .parallel = coin()});
    }
  }

  Random random_;
  std::string folder_;
  bool makes_datasets_ = false;
};

void check_chains(std::uint64_t first_seed, std::uint64_t count) {
  const ScratchFolder folder;
  keep_indexes_in(folder);
  write_records(folder / "a", numbered_examples(11));
  write_records(folder / "b", numbered_examples(6, 20), {.compression = Compression::gzip});
  std::size_t rows = 0;
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    INFO("chain ", seed);
    const Dataset chain = ignoring_errors(ChainMaker(seed, folder.path()).chain(0));
    // Batches make long chains quick to resume at every position.
    rows += integers(check_dataset(chain.batch(1 + static_cast<std::int64_t>(seed % 4)),
                                   {.seed = seed, .max_rows = 20}),
                     "id")
                .size();
  }
  CHECK(rows > 6 * count);
}

TEST_CASE("60 random chains of ops pass the harness" * doctest::test_suite("chains")) {
  check_chains(0, 60);
}

TEST_CASE("440 more random chains pass the harness" * doctest::test_suite("long")) {
  check_chains(60, 440);
}

}  // namespace
}  // namespace headrace::testing
