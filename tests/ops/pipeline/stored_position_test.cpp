// Positions that releases have saved. Every later one must resume them.

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Pipeline resume_from(const Dataset& dataset, const std::string& fixture) {
  return dataset.iterate({.resume = read_file(HEADRACE_FIXTURES "/" + fixture)});
}

/// Every op that saves anything, in the middle of its work. Never change this: it made the
/// fixtures.
Dataset every_op(const ScratchFolder& folder) {
  write_records(folder / "a", numbered_examples(40));
  write_records(folder / "b", numbered_examples(40, 40));
  write_file(folder / "lines.txt", std::string(200, '\n'));
  const Dataset files = tfrecord(folder.path());
  const Dataset records =
      sample_from_datasets({files.global_shuffle(), files.shuffle(7),
                            tfrecord(folder.path(), {.num_parallel_reads = 2})});
  const auto twice = [](const Element& row) { return from_tensors(row).repeat(2); };
  const auto noise = [](Element& row, Random& random) {
    row["id"].values<std::int64_t>()[0] += 100 * random.below(9);
  };
  const auto parity = [](const Element& row) { return row["id"].item<std::int64_t>() % 2; };
  const auto as_it_is = [](std::int64_t, const Dataset& window) { return window; };
  const Dataset rows =
      records.parse_example({{"id", fixed<std::int64_t>()}, {"tokens", varlen<std::int64_t>()}})
          .split(0.1)
          .first.cache()
          .map(noise)
          .interleave(twice, 3)
          .skip(1)
          .shard(2, 1)
          .group_by_window(parity, as_it_is, 3)
          .bucket_by_sequence_length("tokens", {2}, {3, 4})
          .unbatch()
          .select({"id"});
  return zip({ignoring_errors(rows.concatenate(rows)), text_lines(folder / "lines.txt")})
      .enumerate()
      .window(2, {.shift = 1})
      .take(150)
      .batch(2)
      .prefetch();
}

TEST_CASE("positions of each format version resume to the same rows as ever") {
  const ScratchFolder folder;
  const Dataset dataset = every_op(folder);
  Pipeline resumed = resume_from(dataset, "position-v1.bin");
  const Rows rest = read_rows(resumed);
  resumed = resume_from(dataset, "position-v2.bin");
  CHECK(read_rows(resumed) == rest);
  CHECK(rest.size() == 55);
  CHECK(integers({rest.at(0), rest.at(54)}, "id") ==
        Integers{777, 108, 108, 462, 763, 762, 762, 364});
}

TEST_CASE("so does one of version 1 from within records that were parsed as a batch") {
  const ScratchFolder folder;
  Payloads payloads = numbered_examples(30);
  payloads[2] = "no Example";
  const Dataset dataset =
      ignoring_errors(parse_ids(tfrecord(write_records(folder / "a", payloads))).batch(4));
  Pipeline resumed = resume_from(dataset, "position-v1-packs.bin");
  CHECK(integers(read_rows(resumed, 2), "id") == Integers{9, 10, 11, 12, 13, 14, 15, 16});
}

/// Records of many sizes, some damaged, so that version 1 read them in blocks of every kind.
Dataset uneven_records(const ScratchFolder& folder, std::int64_t num_parallel_reads) {
  for (std::int64_t file = 0; file < 3; ++file) {
    Payloads payloads;
    for (std::int64_t id = 1000 * file; id < 1000 * file + 700; ++id) {
      const std::string filler(id % 211 == 7 ? 40'000 : id % 150, 'x');
      payloads.push_back(Example().set("id", id).set("filler", filler).serialize());
    }
    std::string bytes = read_file(write_records(folder / std::to_string(file), payloads));
    bytes[bytes.find(payloads[300]) + 5] ^= 1;
    write_file(folder / std::to_string(file), bytes);
  }
  const Dataset records = tfrecord(folder.path(), {.num_parallel_reads = num_parallel_reads});
  return ignoring_errors(parse_ids(records.shuffle(20)).batch(50).prefetch());
}

TEST_CASE("and those from within the blocks of files") {
  for (const std::int64_t at_once : {1, 2}) {
    const ScratchFolder folder;
    const Dataset dataset = uneven_records(folder, at_once);
    Pipeline resumed =
        resume_from(dataset, "position-v1-blocks-" + std::to_string(at_once) + ".bin");
    const Rows all = read_rows(dataset);
    CHECK(read_rows(resumed) == Rows(all.begin() + 21, all.end()));
  }
}

TEST_CASE("one whose order has changed since is refused, with the reason") {
  const auto refusal_of = [](const Dataset& dataset, const std::string& fixture) {
    return error_of([&] { resume_from(dataset, "position-v1-" + fixture + ".bin"); });
  };
  const auto seeded = [] { return range(9).shuffle(9, {.seed = 1}); };
  const auto cached = [] { return range(9).shuffle(9).cache(); };
  CHECK_CONTAINS(refusal_of(zip({seeded(), seeded()}), "seeds"), "a seed now gives one order");
  CHECK_CONTAINS(refusal_of(zip({cached(), cached()}), "caches"), "caches in different branches");
  CHECK_CONTAINS(refusal_of(range(9).split(0.1).first.split(0.5).first, "splits"),
                 "a split of a split");
}

TEST_CASE("one from before bad rows were counted goes on until it meets one") {
  const Tensor vocabulary(Integers{0, 1, 2, 3, 4, 6, 7, 8});
  const Dataset dataset = ignoring_errors(range(9).lookup("0", vocabulary).take(7));
  Pipeline resumed = resume_from(dataset, "position-v1-bad-row.bin");
  CHECK(integers(read_rows(resumed, 2)) == Integers{2, 3});
  resumed = dataset.iterate({.resume = resumed.save()});
  CHECK(integers(read_rows(resumed, 1)) == Integers{4});
  CHECK_CONTAINS(error_of([&] { read_rows(resumed); }), "take(7) gave another order");
}

}  // namespace
}  // namespace headrace::testing
