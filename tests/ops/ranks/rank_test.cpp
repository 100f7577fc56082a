#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <set>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

using ForRank = std::function<Dataset(const Rank&)>;

Integers counting_to(std::int64_t count) {
  Integers values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Integers in_order(Integers values) {
  std::ranges::sort(values);
  return values;
}

/// What the ranks of one job have read. Each rank's rows come after those of the one before.
struct Job {
  /// Reads up to `steps` elements on each rank.
  Job(const ForRank& dataset_of, std::int64_t world_size, std::size_t steps = SIZE_MAX,
      const std::optional<std::string>& resume = {}) {
    for (std::int64_t index = 0; index < world_size; ++index) {
      const int threads = static_cast<int>(1 + index % 2);
      Pipeline run = dataset_of({index, world_size})
                         .iterate({.seed = 7, .threads = threads, .resume = resume});
      const Rows own = read_rows(run, steps);
      rows.insert(rows.end(), own.begin(), own.end());
      counts.insert(own.size());
      positions.push_back(run.save());
    }
  }

  /// A field's values in the rows that are not padding.
  Integers real(std::string_view field = "id") const {
    Integers values;
    for (const Element& row : rows) {
      const std::span<const std::int64_t> all = row[field].values<std::int64_t>();
      for (std::size_t i = 0; i < all.size(); ++i) {
        if (row.contains("is_padding") && row["is_padding"].values<bool>()[i]) continue;
        values.push_back(all[i]);
      }
    }
    return values;
  }

  Rows rows;
  std::set<std::size_t> counts;  ///< Of elements. There is one if no collective would hang.
  std::vector<std::string> positions;
};

Integers joined_in_order(Integers first, const Integers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return in_order(first);
}

/// Ids from 0, in files of these sizes.
Dataset files_of_sizes(const ScratchFolder& folder, const Integers& sizes,
                       Compression compression = Compression::none) {
  std::int64_t first = 0;
  for (std::size_t i = 0; i < sizes.size(); first += sizes[i++]) {
    write_records(folder / std::to_string(i), numbered_examples(sizes[i], first),
                  {.compression = compression, .overwrite = true});
  }
  return tfrecord(folder.path());
}

/// Gives each id a draw in its lowest digits.
void append_draw(Element& row, Random& random) {
  row.set("drawn", 1'000'000 * row["id"].item<std::int64_t>() + random.below(1'000'000));
}

TEST_CASE("shard_by_rank deals rows in turn, and drops, pads or keeps the remainder") {
  const auto part = [](std::int64_t index, Remainder remainder, ShardByRankOptions options = {}) {
    return check_op(range(10), [&](const Dataset& input) {
      return input.shard_by_rank({index, 4}, remainder, options);
    });
  };
  CHECK(integers(part(1, Remainder::drop)) == Integers{1, 5});
  CHECK(integers(part(1, Remainder::keep)) == Integers{1, 5, 9});
  CHECK(integers(part(2, Remainder::keep)) == Integers{2, 6});
  CHECK(part(1, Remainder::pad).back() == Element{{"0", std::int64_t{9}}, {"is_padding", false}});
  CHECK(part(2, Remainder::pad).back() == Element{{"0", std::int64_t{9}}, {"is_padding", true}});

  CHECK(integers(part(1, Remainder::drop, {.global_batch_size = 8})) == Integers{1, 5});
  CHECK(integers(part(1, Remainder::keep, {.global_batch_size = 6})) == Integers{1, 5, 7});
  CHECK(integers(part(2, Remainder::keep, {.global_batch_size = 6})) == Integers{2, 8});
  CHECK(integers(part(2, Remainder::pad, {.global_batch_size = 6})) == Integers{2, 2, 8, 8});
  CHECK(integers(part(3, Remainder::pad, {.global_batch_size = 7})) == Integers{3, 3, 9, 9});
}

TEST_CASE("slice_by_rank gives each rank a run of every batch") {
  const auto slices = [](std::int64_t index, Remainder remainder) {
    return check_op(range(12).batch(5), [&](const Dataset& input) {
      return input.slice_by_rank({index, 3}, remainder);
    });
  };
  CHECK(integers(slices(1, Remainder::drop)) == Integers{1, 6});
  CHECK(integers(slices(1, Remainder::keep)) == Integers{2, 3, 7, 8, 11});
  CHECK(slices(2, Remainder::keep).back()[0].shape() == Shape{0});
  const Rows padded = slices(2, Remainder::pad);
  CHECK(integers(padded) == Integers{4, 4, 9, 9, 11});
  CHECK(padded.front()["is_padding"] == Tensor(std::array{false, true}));

  const Dataset words = from_tensors({{"w", Tensor(Payloads{"a", "b", "c", "d"}, {2, 2})}});
  CHECK(check_dataset(words.slice_by_rank({1, 2}, Remainder::drop)).at(0)["w"] ==
        Tensor(Payloads{"c", "d"}, {1, 2}));
}

TEST_CASE("ranks cover the records, in equal numbers, however few the files or the records are") {
  const ScratchFolder plain;
  const ScratchFolder zipped;
  const Dataset files = files_of_sizes(plain, {9, 0, 4});
  const Dataset gzip_files = files_of_sizes(zipped, {9, 0, 4}, Compression::gzip);
  for (const Dataset& records : {files, gzip_files, files.global_shuffle(), files.shuffle(5),
                                 tfrecord(plain.path(), {.num_parallel_reads = 2})}) {
    for (const std::int64_t ranks : {1, 3, 14}) {
      CAPTURE(printed(records));
      CAPTURE(ranks);
      const auto job = [&](Remainder remainder) {
        return Job(
            [&](const Rank& rank) {
              return parse_ids(records.shard_by_rank(rank, remainder)).batch(2);
            },
            ranks);
      };
      CHECK(in_order(job(Remainder::keep).real()) == counting_to(13));
      const Job padded = job(Remainder::pad);
      CHECK(in_order(padded.real()) == counting_to(13));
      CHECK(padded.counts.size() == 1);
      const Job dropped = job(Remainder::drop);
      const Integers ids = dropped.real();
      CHECK(std::ssize(std::set(ids.begin(), ids.end())) == 13 - 13 % ranks);
      CHECK(std::ssize(ids) == 13 - 13 % ranks);
      CHECK(dropped.counts.size() == 1);
    }
  }
  const Dataset middle = parse_ids(gzip_files.shard_by_rank({2, 4}, Remainder::pad));
  CHECK(integers(check_dataset(middle), "id") == Integers{7, 8, 9, 0});
}

TEST_CASE("reading by place gives the rows that reading all of them would") {
  const Dataset epochs = range(11).global_shuffle().repeat(3);
  for (const Remainder remainder : {Remainder::drop, Remainder::pad, Remainder::keep}) {
    for (const ShardByRankOptions& options : {ShardByRankOptions{}, {.global_batch_size = 8}}) {
      CHECK(check_dataset(epochs.shard_by_rank({2, 4}, remainder, options)) ==
            read_rows(epochs.prefetch().shard_by_rank({2, 4}, remainder, options)));
    }
  }
  CHECK_CONTAINS(error_of(range(0).global_shuffle().repeat().shard_by_rank({}, Remainder::pad)),
                 "the input has no rows");
}

TEST_CASE("a rank reads no record of another's, so damage stops its owner alone") {
  const ScratchFolder folder;
  const Dataset files = files_of_sizes(folder, {12});
  const std::string intact = read_file(folder / "0");
  for (const std::int64_t bad : {3, 4}) {  // On either side of where the first run ends.
    std::string bytes = intact;
    bytes[files.at(bad).origin().offset + 13] ^= 1;
    const ScratchFolder damaged;
    write_file(damaged / "0", bytes);
    const Dataset records = tfrecord(damaged.path());
    for (const Dataset& order : {records, records.global_shuffle().repeat(1)}) {
      Integers reported;
      const auto note = [&](const DataError& error) { reported.push_back(error.origin().record); };
      const Job job(
          [&](const Rank& rank) {
            return parse_ids(
                order.shard_by_rank(rank, Remainder::drop).ignore_errors({.on_error = note}));
          },
          3);
      CHECK(reported == Integers{bad});
      CHECK(joined_in_order(job.real(), reported) == counting_to(12));
    }
  }
  write_file(folder / "0", intact.substr(0, intact.size() - 1));
  CHECK_CONTAINS(error_of(tfrecord(folder.path()).shard_by_rank({0, 2}, Remainder::drop)),
                 "so the file cannot be indexed");
}

TEST_CASE("64 ranks resume as 48, and each record comes once an epoch") {
  const ScratchFolder folder;
  const Dataset shuffled = files_of_sizes(folder, {500, 3, 500}).global_shuffle();
  const ForRank rows_first = [&](const Rank& rank) {
    return parse_ids(shuffled.shard_by_rank(rank, Remainder::pad))
        .map(append_draw)
        .batch(3)
        .prefetch();
  };
  const ForRank batches_first = [&](const Rank& rank) {
    return shuffled
        .parse_example({{"id", fixed<std::int64_t>()}, {"tokens", varlen<std::int64_t>()}})
        .bucket_by_sequence_length("tokens", {2}, {100, 150})
        .slice_by_rank(rank, Remainder::pad)
        .prefetch();
  };
  for (const ForRank& form : {rows_first, batches_first}) {
    const Job before(form, 64, 2);
    const Job after(form, 48, SIZE_MAX, before.positions.back());
    CHECK(before.counts == std::set<std::size_t>{2});
    CHECK(after.counts.size() == 1);
    CHECK(joined_in_order(before.real(), after.real()) == counting_to(1003));
  }
}

TEST_CASE("any rank's position after any step resumes at any world size") {
  const ScratchFolder folder;
  const Dataset files = files_of_sizes(folder, {23});
  const std::vector<ForRank> forms{
      [&](const Rank& rank) {  // Parsing and batching are fused here.
        return parse_ids(files.global_shuffle().repeat(2).shard_by_rank(rank, Remainder::keep))
            .batch(2);
      },
      [&](const Rank& rank) {
        const Dataset rows = parse_ids(files.global_shuffle().shard_by_rank(rank, Remainder::pad));
        return rows.prefetch().repeat(2).map(append_draw).batch(2).prefetch();
      },
      [&](const Rank& rank) {
        return parse_ids(files.shuffle(6).repeat(2))
            .batch(7)
            .slice_by_rank(rank, Remainder::keep)
            .prefetch();
      }};
  for (const ForRank& form : forms) {
    for (std::size_t steps = 0; steps <= 8; ++steps) {
      CAPTURE(steps);
      const Job first(form, 3, steps);
      const Job second(form, 2, 1, first.positions[steps % 3]);
      const Job third(form, 4, SIZE_MAX, second.positions.front());
      CHECK(joined_in_order(joined_in_order(first.real(), second.real()), third.real()) ==
            joined_in_order(counting_to(23), counting_to(23)));
    }
  }
}

TEST_CASE("a position taken after cancelling resumes at another world size too") {
  const ForRank form = [](const Rank& rank) {
    return range(40).global_shuffle().shard_by_rank(rank, Remainder::pad).batch(2);
  };
  Pipeline run = form({0, 3}).iterate({.seed = 7});
  read_rows(run, 2);
  run.cancel();
  CHECK_THROWS_AS(read_rows(run), Cancelled);
  CHECK(joined_in_order(Job(form, 3, 2).real("0"), Job(form, 2, SIZE_MAX, run.save()).real("0")) ==
        counting_to(40));
}

TEST_CASE("with a global batch size, each step has the same rows and draws at any world size") {
  const Dataset rows = range(20).rename("0", "id").shuffle(8).repeat();
  const ForRank form = [&](const Rank& rank) {
    return rows.shard_by_rank(rank, Remainder::keep, {.global_batch_size = 7})
        .map(append_draw)
        .batch(rank.share_of(7, Remainder::keep))
        .prefetch();
  };
  const Rows expected = read_rows(rows.map(append_draw).batch(7).take(6));
  std::optional<std::string> position;
  std::size_t step = 0;
  for (const std::int64_t ranks : {3, 1, 7, 2, 5, 3}) {
    const Job job(form, ranks, 1, position);
    CHECK(in_order(job.real("drawn")) == in_order(integers({expected[step++]}, "drawn")));
    CHECK(std::set(job.positions.begin(), job.positions.end()).size() == 1);
    position = job.positions.front();
  }
}

// Never change these two datasets: they made the fixtures.
TEST_CASE("a position of format version 1 from 3 ranks resumes on 2, with the same draws") {
  const ScratchFolder folder;
  const Dataset epochs = files_of_sizes(folder, {9, 12}).global_shuffle().repeat(2);
  const ForRank form = [&](const Rank& rank) {
    return parse_ids(epochs.shard_by_rank(rank, Remainder::pad, {.global_batch_size = 7}))
        .map(append_draw)
        .batch(rank.share_of(7, Remainder::pad))
        .prefetch();
  };
  const Job rest(form, 2, SIZE_MAX, read_file(HEADRACE_FIXTURES "/position-v1-any-rank.bin"));
  CHECK(in_order(rest.real("drawn")) ==
        in_order(integers(read_rows(parse_ids(epochs).map(append_draw).skip(28)), "drawn")));
}

TEST_CASE("so does one rank's own, from within a run, a round and a slice") {
  const ScratchFolder folder;
  const Rank rank{1, 2};
  const Dataset rows =
      zip({files_of_sizes(folder, {9, 12}).shard_by_rank(rank, Remainder::pad),
           range(30).shard_by_rank(rank, Remainder::keep, {.global_batch_size = 7}),
           range(30).batch(6).slice_by_rank(rank, Remainder::drop).unbatch()});
  Pipeline resumed =
      rows.iterate({.resume = read_file(HEADRACE_FIXTURES "/position-v1-one-rank.bin")});
  const Rows rest = read_rows(resumed);
  CHECK(rest == read_rows(rows.skip(4)));
  CHECK(integers(rest) == Integers{10, 12, 15, 17, 19, 22, 24});
}

TEST_CASE("ranks never share a draw") {
  const ForRank form = [](const Rank& rank) {
    const Dataset zeros = from_tensors({{"id", std::int64_t{0}}}).repeat(40);
    return zeros.batch(10).slice_by_rank(rank, Remainder::keep).unbatch().map(append_draw);
  };
  const Integers draws = Job(form, 4).real("drawn");
  CHECK(std::set(draws.begin(), draws.end()).size() == 40);
}

TEST_CASE("where ranks may be out of step, another rank's position is refused with the reason") {
  const ScratchFolder folder;
  const Dataset files = files_of_sizes(folder, {20});
  const auto refusal_of = [](const ForRank& form) {
    const std::string position = Job(form, 2, 1).positions.front();
    form({0, 2}).iterate({.resume = position});
    return error_of([&] { form({1, 2}).iterate({.resume = position}); });
  };
  CHECK_CONTAINS(
      refusal_of([](const Rank& rank) {
        return range(20).shard_by_rank(rank, Remainder::drop).shuffle(4).batch(2);
      }),
      "has shard_by_rank(rank 1 of 2, drop) where the position was saved with "
      "shard_by_rank(rank 0 of 2, drop). After shuffle(4), each rank has a position of its own.");
  CHECK_CONTAINS(refusal_of([](const Rank& rank) {
                   return range(21).shard_by_rank(rank, Remainder::keep).repeat();
                 }),
                 "After repeat()");
  CHECK_CONTAINS(
      refusal_of([&](const Rank& rank) { return files.shard_by_rank(rank, Remainder::drop); }),
      "with no global_shuffle()");
  const auto of_eight = [](const Rank& rank) {
    return range(20).shard_by_rank(rank, Remainder::drop, {.global_batch_size = 8});
  };
  CHECK_CONTAINS(refusal_of(of_eight), "Within a global batch");
  CHECK_CONTAINS(refusal_of([&](const Rank& rank) { return of_eight(rank).batch(3); }),
                 "After batch(3)");

  const Dataset half = range(20).shard_by_rank({0, 2}, Remainder::drop);
  const std::string position = half.batch(2).iterate().save();
  CHECK_CONTAINS(error_of([&] { half.batch(3).iterate({.resume = position}); }),
                 "has batch(3) where the position was saved with batch(2)");
}

TEST_CASE("dividing among ranks refuses what would repeat, lose or spin") {
  const auto unseeded = [](const Dataset& dataset) { return error_of([&] { dataset.begin(); }); };
  for (const Dataset& order : {range(9).shuffle(3), range(9).global_shuffle().repeat()}) {
    CHECK_CONTAINS(unseeded(order.shard_by_rank({0, 2}, Remainder::pad)), "the same seed");
    CHECK_CONTAINS(unseeded(order.batch(2).slice_by_rank({0, 2}, Remainder::pad)), "the same seed");
  }
  const Dataset drawn = range(9).rename("0", "id").map(append_draw);
  CHECK_CONTAINS(unseeded(drawn.shard_by_rank({0, 2}, Remainder::pad)), "a random op comes before");

  const auto built = [](Rank rank, ShardByRankOptions options = {}) {
    return error_of([&] { range(9).shard_by_rank(rank, Remainder::drop, options); });
  };
  CHECK_CONTAINS(built({2, 2}), "the rank's index");
  CHECK_CONTAINS(built({0, 0}), "world_size");
  CHECK_CONTAINS(built({0, 4}, {.global_batch_size = 3}), "global_batch_size");
  CHECK_CONTAINS(built({0, 4}, {.global_batch_size = 6}), "every step would drop rows");
  CHECK_CONTAINS(error_of([] { range(9).slice_by_rank({}, Remainder::pad); }), "is a scalar");
  CHECK_CONTAINS(
      error_of([] { range(9).rename("0", "is_padding").shard_by_rank({}, Remainder::pad); }),
      "is_padding");
  CHECK_CONTAINS(error_of(range(9).repeat().batch(2).slice_by_rank({0, 3}, Remainder::drop)),
                 "all gave no rows");
}

}  // namespace
}  // namespace headrace::testing
