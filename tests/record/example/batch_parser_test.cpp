// Parsing straight into batches must give just what parsing rows and then stacking them does.

#include "record/example/batch_parser.hpp"

#include <algorithm>

#include "record/example/usual.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Features mixed_features() {
  return {{"tokens", varlen<std::int64_t>()},  {"id", fixed<std::int64_t>()},
          {"points", varlen<float>({2})},      {"name", fixed<std::string>()},
          {"weight", fixed<float>({2}, 0.5F)}, {"note", varlen<std::string>()}};
}

/// Some features are absent or empty, one is not asked for, and a few records are large.
Payloads mixed_records(std::int64_t count, Random random) {
  Payloads records;
  for (std::int64_t id = 0; id < count; ++id) {
    Example example;
    example.set("id", id).set("name", std::string(random.below(8) == 0 ? 5000 : id % 3, 'n'));
    Integers tokens(random.below(20));
    for (std::int64_t& token : tokens) token = random.below(1 << (1 + random.below(20))) - 1;
    if (random.below(5) > 0) example.set("tokens", tokens);
    if (random.below(2) > 0)
      example.set("points", std::vector(2 * random.below(3), random.uniform()));
    if (random.below(2) > 0) example.set("weight", std::vector{random.uniform(), 1.0F});
    if (random.below(2) > 0) example.set("note", Payloads(random.below(3), "noted"));
    if (random.below(2) > 0) example.set("other", 1);
    records.push_back(example.serialize());
  }
  return records;
}

/// Each batch with its rows' origins, and each error, in order.
std::vector<std::string> events_of(const Dataset& batches) {
  std::vector<std::string> events;
  const auto note = [&](const DataError& error) { events.emplace_back(error.what()); };
  try {
    for (const Element& batch : batches.ignore_errors({.max_errors = 1000, .on_error = note})) {
      events.push_back(printed(batch));
      for (std::int64_t row = 0; row < batch["id"].shape()[0]; ++row) {
        events.push_back(std::to_string(Internals::origin_of_row(batch, row).offset));
      }
    }
  } catch (const Error& error) {
    events.emplace_back(error.what());
  }
  return events;
}

/// An op between the two keeps them apart.
Dataset apart(const Dataset& parsed) { return parsed.skip(0); }

TEST_CASE("the batch parser takes usual records, and writes what the stacker would") {
  const ExampleParser parser(mixed_features());
  for (const Padding& padding :
       {Padding{}, Padding{.shapes = {{"tokens", {25}}, {"points", {Shape::varies, 2}}},
                           .values = {{"tokens", -7}, {"points", 9}, {"note", "none"}},
                           .add_lengths = false}}) {
    Stacker stacker("padded_batch", parser.schema(), padding);
    BatchParser batch_parser(parser, stacker);
    Element batch;
    for (int trial = 0; trial < 40; ++trial) {
      const Payloads records = mixed_records(1 + trial % 37, Random(trial));
      Rows rows(records.size());
      for (std::size_t i = 0; i < rows.size(); ++i) parser.parse(records[i], rows[i]);
      Element expected;
      stacker.stack(rows, expected);
      REQUIRE(
          batch_parser.parse(std::vector<std::string_view>(records.begin(), records.end()), batch));
      CHECK(batch == expected);
    }
  }
}

/// As protobuf merges messages, with its entries in the order given.
std::string joined_entries(const Payloads& examples) {
  std::string entries;
  for (std::string_view example : examples) {
    REQUIRE(wire::unwrap(example, features_map));
    entries += example;
  }
  std::string record = "\n";
  std::size_t size = entries.size();
  for (; size >= 0x80; size >>= 7U) record += static_cast<char>(size | 0x80U);
  return record + static_cast<char>(size) + entries;
}

TEST_CASE("wide records are taken in any order, with features absent or not wanted") {
  Random random(1);
  const auto name_of = [](int i) { return std::string(i % 23, '/') + std::to_string(i); };
  const auto value_of = [](int i, int row) {
    return static_cast<std::int64_t>(std::uint64_t{UINT64_MAX} >> (i + row) % 64);
  };
  const auto has = [](int i, int row) { return (i + 3 * row) % 7 > 0; };
  Features features;
  for (int i = 0; i < 600; i += 3) {
    features.emplace_back(name_of(i),
                          i % 2 == 0 ? fixed<std::int64_t>({}, 5) : varlen<std::int64_t>());
  }
  Payloads records;
  for (int row = 0; row < 4; ++row) {
    Payloads entries;
    for (int i = 0; i < 600; ++i) {
      if (!has(i, row)) continue;
      entries.push_back(Example().set(name_of(i), value_of(i, row)).serialize());
      std::swap(entries.back(), entries[random.below(std::ssize(entries))]);
    }
    records.push_back(joined_entries(entries));
  }

  const ExampleParser parser(features);
  Stacker stacker = Stacker::ragged("ragged_batch", parser.schema());
  Element batch;
  REQUIRE(BatchParser(parser, stacker)
              .parse(std::vector<std::string_view>(records.begin(), records.end()), batch));
  for (int i = 0; i < 600; i += 3) {
    Integers expected;
    for (int row = 0; row < 4; ++row) {
      if (has(i, row) || i % 2 == 0) expected.push_back(has(i, row) ? value_of(i, row) : 5);
    }
    CHECK(batch[name_of(i)] == Tensor(expected));
  }
  Rows rows(records.size());
  for (std::size_t i = 0; i < rows.size(); ++i) parser.parse(records[i], rows[i]);
  Element stacked;
  stacker.stack(rows, stacked);
  CHECK(batch == stacked);
}

TEST_CASE("parsing and batching as one op keeps the promises of the two") {
  const ScratchFolder folder;
  const Dataset records = tfrecord(write_records(folder / "data", mixed_records(14, Random(1))));
  const auto batches = [](const Dataset& input) {
    return input.parse_example(mixed_features()).padded_batch(4);
  };
  CHECK(check_op(records, batches) ==
        read_rows(apart(records.parse_example(mixed_features())).padded_batch(4)));

  Pipeline run = batches(records.shuffle(3)).iterate();
  read_rows(run);
  const Stats stats = run.stats();
  REQUIRE(stats.stages.size() == 4);
  CHECK(stats.stages[1].name.starts_with("parse_example"));
  CHECK(stats.stages[2].name == "shuffle(3)");
  for (const int stage : {1, 2, 3}) CHECK(stats.stages[stage].rows == 14);
}

TEST_CASE("bad records, damage and misfits come out of the one op as they do out of two") {
  const ScratchFolder folder;
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    Random random(trial);
    Payloads payloads = mixed_records(30, random.child(0));
    for (int i = 0; i < trial % 4; ++i) {
      std::string& payload = payloads[random.below(30)];
      char& byte = payload[random.below(std::min<std::int64_t>(std::ssize(payload), 60))];
      byte = static_cast<char>(byte ^ 1 << random.below(8));
    }
    payloads[random.below(30)] += Example().set("note", Payloads{"two", "strings"}).serialize();
    std::string bytes = read_file(write_records(folder / "data", payloads));
    for (int i = 0; i < trial % 3; ++i) bytes[random.below(std::ssize(bytes))] ^= 1;
    write_file(folder / "data", bytes);

    const Dataset parsed = tfrecord(folder / "data").parse_example(mixed_features());
    PaddedBatchOptions options{.drop_remainder = trial % 2 == 0};
    if (trial % 5 == 0) options.padded_shapes = {{"tokens", {18}}};
    if (trial % 7 == 0) options.padded_shapes = {{"weight", {3}}};
    const Dataset fused = parsed.padded_batch(4, options);
    CHECK(events_of(fused) == events_of(apart(parsed).padded_batch(4, options)));
    CHECK(events_of(parsed.batch(2)) == events_of(apart(parsed).batch(2)));
    CHECK(events_of(parsed.ragged_batch(3)) == events_of(apart(parsed).ragged_batch(3)));
    if (trial == 11 || trial == 23) check_dataset(ignoring_errors(fused));
  }
}

}  // namespace
}  // namespace headrace::testing
