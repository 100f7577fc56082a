#include <filesystem>
#include <fstream>
#include <numeric>

#include "tests/support/tfds.hpp"

namespace headrace::testing {
namespace {

/// A cache of its own, and a dataset whose episode e has e % 6 steps. Step t has the id 100e + t, a
/// frame that ends in it, t % 3 lists of t contacts, and a grid of t by 2 bytes.
class Episodes {
 protected:
  static constexpr std::size_t frame_size = 3000;

  Episodes() {
    keep_indexes_in(scratch_);
    write({episodes(0, 8), episodes(8, 4)});
  }

  static std::string frame_of(std::int64_t id) {
    return std::string(frame_size, 'f') + std::to_string(id);
  }

  static Example episode(std::int64_t number, std::int64_t steps) {
    Integers ids, lists, lengths, contacts, shapes;  // NOLINT(readability-isolate-declaration)
    Payloads frames, grids;                          // NOLINT(readability-isolate-declaration)
    for (std::int64_t t = 0; t < steps; ++t) {
      frames.push_back(frame_of(ids.emplace_back(100 * number + t)));
      lengths.insert(lengths.end(), lists.emplace_back(t % 3), t);
      contacts.insert(contacts.end(), t % 3 * t, ids.back());
      grids.emplace_back(2 * t, '\1');
      shapes.insert(shapes.end(), {t, 2});
    }
    return Example()
        .set("episode", number)
        .set("steps/id", ids)
        .set("steps/frame", frames)
        .set("steps/contacts/ragged_flat_values", contacts)
        .set("steps/contacts/ragged_row_lengths_0", lists)
        .set("steps/contacts/ragged_row_lengths_1", lengths)
        .set("steps/grid/value", grids)
        .set("steps/grid/shape", shapes);
  }

  static Payloads episodes(std::int64_t first, std::int64_t count) {
    Payloads payloads;
    for (std::int64_t e = first; e < first + count; ++e)
      payloads.push_back(episode(e, e % 6).serialize());
    return payloads;
  }

  void write(const std::vector<Payloads>& shards) const {
    const std::string step =
        tfds_dictionary({{"id", tfds_tensor("int64")},
                         {"frame", tfds_feature("Text")},
                         {"contacts", tfds_sequence(tfds_sequence(tfds_tensor("int32")))},
                         {"grid", tfds_tensor("uint8", "-1, -1", R"("encoding": "bytes")")}});
    write_tfds(folder_,
               tfds_dictionary({{"episode", tfds_tensor("int64")}, {"steps", tfds_sequence(step)}}),
               shards);
  }

  Dataset read(const char* split = "train") const { return tfds(folder_, split); }
  std::string shard(std::size_t number) const { return tfds_shard(folder_, number, 2); }

  std::vector<std::string> indexes() const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(scratch_ / ".cache/steps")) {
      if (entry.file_size() > 0) paths.push_back(entry.path());
    }
    return paths;
  }

  /// As a failing disk would, with no trace in the file's size or time.
  static void flip_bit(const std::string& path, std::size_t at) {
    const auto modified = std::filesystem::last_write_time(path);
    const char flipped = static_cast<char>(read_file(path)[at] ^ 1);
    std::fstream(path).seekp(static_cast<std::streamoff>(at)).put(flipped);
    std::filesystem::last_write_time(path, modified);
  }

  static Rows by_id(Rows rows) {
    std::ranges::sort(rows, {},
                      [](const Element& row) { return row["id"].values<std::int64_t>()[0]; });
    return rows;
  }

  ScratchFolder scratch_;
  std::string folder_ = scratch_ / "1.0.0";
};

std::int64_t bytes_read_by_this_process() {
  std::string label;
  std::int64_t bytes = 0;
  std::ifstream("/proc/self/io") >> label >> bytes;
  return bytes;
}

TEST_CASE("steps of any rows, with windows that stay within the episode") {
  const auto episode_of = [](Element& row) {
    Integers values(row[0].item<std::int64_t>());
    std::iota(values.begin(), values.end(), 10);
    row = {{"n", row[0]}, {"t/x", Tensor(values)}};
  };
  const Rows rows = check_op(range(4).map(episode_of), [](const Dataset& input) {
    return input.steps({.windows = {{"x", {-1, 1}}}, .prefix = "t"});
  });
  CHECK(integers(rows, "n") == Integers{1, 2, 2, 3, 3, 3});
  CHECK(integers(rows, "x") ==
        Integers{10, 10, 10, 10, 10, 11, 10, 11, 11, 10, 10, 11, 10, 11, 12, 11, 12, 12});
  CHECK(rows[5]["x_is_padding"] == Tensor(std::array{false, false, true}));
}

TEST_CASE_FIXTURE(Episodes, "nested sequences and stored shapes follow their steps") {
  const Rows steps = check_dataset(read("train[5:6]").steps());
  CHECK(steps.at(2) == Element{{"episode", std::int64_t{5}},
                               {"contacts", Tensor(std::vector(4, 502))},
                               {"contacts_row_lengths_0", Tensor(Integers{2, 2})},
                               {"frame", frame_of(502)},
                               {"grid", Tensor(std::vector<std::uint8_t>(4, 1), {2, 2})},
                               {"id", std::int64_t{502}}});
  const Element last = read("train[3:4]").steps({.windows = {{"contacts", {-1, 1}}}}).at(2);
  CHECK(last["contacts_row_lengths_0"] == Tensor(Integers{1, 2, 2}));
  CHECK(last["contacts_row_lengths_1"] == Tensor(Integers{1, 2, 2, 2, 2}));
  CHECK(last["contacts"] == Tensor(std::vector{301, 302, 302, 302, 302, 302, 302, 302, 302}));
}

TEST_CASE_FIXTURE(Episodes,
                  "a perfect shuffle gives each step once, through ops that choose episodes") {
  const Features features{{"steps/id", varlen<std::int64_t>()},
                          {"absent", fixed<float>({2}, 1.5)},
                          {"steps/frame", varlen<std::string>()}};
  const Dataset records = tfrecord({shard(0), shard(1)}, {.shuffle_files = true});
  for (const Dataset& episodes :
       {read(), read("train[2:9]").skip(1).shard(2, 0).rename("episode", "e").take(2),
        records.parse_example(features).select({"absent", "steps/id"})}) {
    const Dataset steps = episodes.steps({.windows = {{"id", {0, 2}}}});
    const Rows shuffled = check_dataset(steps.global_shuffle());
    CHECK(shuffled != by_id(shuffled));
    CHECK(by_id(shuffled) == by_id(read_rows(steps)));
  }
  CHECK(indexes().size() == 2);
}

TEST_CASE_FIXTURE(Episodes, "steps say what keeps them from being shuffled or cut") {
  const Dataset filtered = read().filter([](const Element&) { return true; });
  CHECK_CONTAINS(error_of([&] { filtered.steps().global_shuffle(); }), "Here it follows filter()");
  CHECK_CONTAINS(error_of([&] { read().steps({.prefix = "step"}); }),
                 R"(no field starts with "step/")");
  CHECK_CONTAINS(error_of([&] { read().steps({.windows = {{"episode", {0, 1}}}}); }),
                 R"(there is a window for "episode", but)");
  CHECK_CONTAINS(error_of([&] { read().steps({.windows = {{"id", {1, 0}}}}); }), "the last offset");
  const Dataset misspelt = tfrecord(shard(0)).parse_example({{"steps/di", varlen<float>()}});
  CHECK_CONTAINS(error_of(misspelt.steps().global_shuffle()),
                 R"(any values of the feature "steps/di")");
  write_records(scratch_ / "packed", episodes(0, 3), {.compression = Compression::gzip});
  const Dataset packed =
      tfrecord(scratch_ / "packed").parse_example({{"steps/id", varlen<std::int64_t>()}});
  CHECK_CONTAINS(error_of(packed.steps().global_shuffle()),
                 "a compressed file has no random access");
}

TEST_CASE_FIXTURE(Episodes,
                  "a mixture that is sharded has the same rows, and each rank reads its own") {
  write({Payloads(4, episode(1, 200).serialize()), Payloads(3, episode(4, 300).serialize())});
  const auto shuffled = [&](const char* split) {
    const auto noise = [](Element& row, Random& random) { row["id"] = random.below(1000); };
    return tfds(folder_, split, {.fields = {"steps/frame", "steps/id"}})
        .steps()
        .global_shuffle()
        .map(noise);
  };
  const Dataset mixture =
      sample_from_datasets({shuffled("train[:4]"), shuffled("train[4:]")}, {{2, 1}});
  const Rows all = read_rows(mixture);
  for (const Dataset& dataset : {mixture, shuffled("train")}) {
    const std::int64_t before = bytes_read_by_this_process();
    const Rows ours = read_rows(dataset.shard_by_rank({2, 8}, Remainder::keep));
    const std::int64_t samples = 7 * 2 * 1024;  // Of each file, to find its index.
    CHECK(bytes_read_by_this_process() - before - samples < 1.3 * frame_size * ours.size());
  }
  Rows ours = read_rows(mixture.shard_by_rank({2, 8}, Remainder::pad));
  REQUIRE(ours.size() == 213);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    CHECK(!ours[i]["is_padding"].item<bool>());
    ours[i].erase("is_padding");
    CHECK(ours[i] == all.at(2 + 8 * i));
  }
}

TEST_CASE_FIXTURE(Episodes, "such a mixture resumes on other ranks, and with other weights") {
  const auto mixture = [&](double weight) {
    const auto endless = [&](const char* split) {
      return read(split).steps().global_shuffle().repeat();
    };
    return sample_from_datasets({endless("train[:6]"), endless("train[6:]")}, {{1, weight}});
  };
  const Dataset one_of_three = mixture(1).shard_by_rank({1, 3}, Remainder::drop);
  check_dataset(one_of_three, {.max_rows = 12});
  const std::string position = position_after(one_of_three, 10);
  const Rows all = read_rows(mixture(1).take(40));
  Pipeline resumed =
      mixture(1).shard_by_rank({1, 2}, Remainder::drop).iterate({.resume = position});
  CHECK(read_rows(resumed, 2) == Rows{all[31], all[33]});
  resumed = mixture(0)
                .shard_by_rank({0, 1}, Remainder::drop)
                .iterate({.resume = position, .allow_changes = true});
  CHECK(std::ranges::max(integers(read_rows(resumed, 30), "episode")) == 5);
}

TEST_CASE_FIXTURE(Episodes, "a bad episode is one bad row, in order and by index") {
  Payloads payloads = episodes(0, 8);
  payloads[2] = "no Example";
  payloads[3] = episode(3, 3).set("steps/id", 1).serialize();
  write({payloads, episodes(8, 4)});
  flip_bit(shard(0), read_file(shard(0)).find(frame_of(401)));
  const Dataset steps = read().steps();
  CHECK(steps.count() == 30 - (2 + 3) + 2);
  CHECK(by_id(check_dataset(steps.global_shuffle().ignore_errors(
            {.max_errors = 3, .on_error = [](auto&) {}}))) == read_rows(ignoring_errors(steps)));
  CHECK_CONTAINS(error_of([&] { steps.at(2); }), R"("steps/id" has the length 1, but)");
  CHECK_CONTAINS(error_of([&] { steps.at(3); }), "fails its checksum");
}

TEST_CASE_FIXTURE(Episodes, "damage after indexing costs the step that it touches") {
  write({{episode(1, 900).serialize()}, episodes(8, 4)});
  const Dataset steps = read().steps();
  steps.count();
  flip_bit(shard(0), read_file(shard(0)).find(frame_of(777)) + 50);
  CHECK_CONTAINS(error_of([&] { steps.at(677); }),
                 "record 0 at byte 0: the payload fails its checksum");
  CHECK(steps.at(678)["frame"] == Tensor(frame_of(778)));
}

TEST_CASE_FIXTURE(Episodes, "damage leaves the order as it was, or else a position is refused") {
  write({Payloads(40, episode(1, 90).serialize()), episodes(8, 4)});
  const auto shuffled = [&] { return ignoring_errors(read().steps().global_shuffle()); };
  const std::string position = position_after(shuffled(), 5);
  const auto damage = [&](std::size_t at) {
    flip_bit(shard(0), at);
    std::filesystem::remove_all(scratch_ / ".cache");
  };
  const std::size_t frame = read_file(shard(0)).find(frame_of(150));
  damage(frame + 50);
  CHECK(read().steps().count() == 40 * 90 + 14);
  shuffled().iterate({.resume = position});
  damage(frame - 1);  // Its length.
  CHECK_CONTAINS(refusal(shuffled(), position), "the number of steps has changed");
}

TEST_CASE_FIXTURE(Episodes, "row lengths that disagree or are lost are errors") {
  const Dataset renamed = read().rename("steps/contacts", "steps/touches");
  CHECK_CONTAINS(error_of([&] { renamed.take(2).steps(); }),
                 R"(needs "steps/touches_row_lengths_0")");
  const Dataset selected = read().select({"steps/contacts", "steps/contacts_row_lengths_0"});
  CHECK_CONTAINS(error_of([&] { selected.steps(); }), R"(needs "steps/contacts_row_lengths_1")");
  write({{episode(1, 3).set("steps/contacts/ragged_flat_values", Integers(9)).serialize()}, {}});
  CHECK_CONTAINS(error_of(read().steps().global_shuffle()), "adds up to 5");
}

TEST_CASE_FIXTURE(Episodes, "an index that goes missing is made anew as the run goes on") {
  const Dataset shuffled = read("train[1shard]").steps().global_shuffle();
  const Rows rows = read_rows(shuffled);
  std::filesystem::remove_all(scratch_ / ".cache");
  CHECK(read_rows(shuffled) == rows);
  CHECK(indexes().size() == 1);
}

TEST_CASE_FIXTURE(Episodes, "a stale or damaged index is never trusted") {
  const auto check_steps = [&] {
    const Dataset steps = read("train[1shard]").steps();
    CHECK(by_id(read_rows(steps.global_shuffle())) == read_rows(steps));
  };
  check_steps();
  const std::string index = indexes().at(0);
  const std::string sound = read_file(index);
  for (std::size_t at = 0; at < sound.size(); at += 37) {
    std::string damaged = sound.substr(0, at % 5 == 0 ? at : sound.size());
    if (at < damaged.size()) damaged[at] ^= 4;
    write_settled_file(index, damaged);
    check_steps();
  }
  write_settled_file(index, sound.substr(0, 9) + "damage" + sound.substr(15));
  check_steps();
  CHECK(read_file(index) == sound);

  Payloads reversed = episodes(8, 4);
  std::ranges::reverse(reversed);
  write({episodes(0, 8), reversed});
  const Dataset steps = read("train[1shard]").steps();
  CHECK(steps.at(0)["id"] == Tensor(std::int64_t{1100}));
}

}  // namespace
}  // namespace headrace::testing
