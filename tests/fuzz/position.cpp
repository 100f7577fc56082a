// Saved positions. An input picks a dataset, and the rest of it is either a position without its
// checksum, or only the cursor of one. Each gets what it lacks, so that it reaches the ops.

#include "ops/pipeline/position.hpp"

#include <array>
#include <bit>
#include <headrace/headrace.hpp>

#include "lib/base/checksum.hpp"
#include "ops/engine/cursors.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace headrace::fuzz {
namespace {

enum Form : std::uint8_t { whole_message, cursor_only, forms };

constexpr std::int64_t source_rows = 24;
constexpr std::uint64_t position_seed = 7;
constexpr std::size_t trailer_size = 5;

std::int64_t id_of(const Element& row) { return row["id"].item<std::int64_t>(); }

/// One record has a bad checksum, and one is large enough to be read apart from the others.
std::vector<std::string> write_id_files() {
  std::string bytes;
  for (std::int64_t id = 0; id < source_rows; ++id) {
    const std::string filler(id == 9 ? 100'000 : 0, 'x');
    bytes += frame_of(Example().set("id", id).set("filler", filler).serialize());
  }
  std::vector paths{scratch_path("intact"), scratch_path("damaged")};
  testing::write_file(paths[0], bytes);
  bytes[bytes.find("filler", bytes.size() - 200)] ^= 1;
  testing::write_file(paths[1], bytes);
  return paths;
}

Dataset parsed(const Dataset& records) {
  return records.parse_example({{"id", fixed<std::int64_t>()}});
}

Dataset tolerant(const Dataset& rows) {
  return rows.ignore_errors({.on_error = [](const DataError& /*error*/) {}});
}

Dataset ids_from_lines() {
  std::string text;
  for (std::int64_t id = 0; id < source_rows; ++id) text += std::string(id, 'x') + "\n";
  testing::write_file(scratch_path("lines"), text);
  return text_lines(scratch_path("lines")).map([](const Element& row) {
    return Element{{"id", std::ssize(row[0].item<std::string>())}};
  });
}

/// Every op that saves anything. All rows have an "id" below source_rows.
std::vector<Dataset> make_datasets() {
  const std::vector<std::string> paths = write_id_files();
  const Dataset ids = range(source_rows).rename("0", "id");
  const auto twice = [](const Element& row) { return from_tensors(row).repeat(2); };
  const auto key = [](const Element& row) { return id_of(row) % 3; };
  const auto shuffled = [](std::int64_t, const Dataset& window) { return window.shuffle(2); };
  const auto with_length = [](Element& row) {
    row.set("x", Tensor(DType::uint8, {id_of(row) % 5}));
  };
  return {
      ids.skip(2).shard(2, 1).enumerate().concatenate(ids.enumerate()).take(30),
      ids.shuffle(5).repeat(2),
      ids.cache().repeat(2).prefetch(),
      ids.batch(5).shuffle(2).unbatch(),
      ids.window(3, {.shift = 2}).unbatch(),
      ids.group_by_window(key, shuffled, 3),
      ids.map(with_length).bucket_by_sequence_length("x", {2}, {3, 4}, {.max_age = 6}).unbatch(),
      ids.flat_map(twice),
      ids.interleave(twice, 3, {.block_length = 2}),
      zip({sample_from_datasets({ids, range(9).global_shuffle().rename("0", "id")}), range(40)}),
      tolerant(parsed(tfrecord(paths).global_shuffle())),
      tolerant(parsed(tfrecord(paths))).shuffle(4),
      tolerant(parsed(tfrecord(paths, {.num_parallel_reads = 2}))),
      tolerant(parsed(tfrecord(paths).shuffle(4)).batch(5)).unbatch(),
      ids_from_lines(),
      ids.shard_by_rank({1, 2}, Remainder::pad, {.global_batch_size = 5}).prefetch(),
      ids.batch(5).slice_by_rank({1, 2}, Remainder::pad).unbatch(),
      parsed(tfrecord(paths[0]).global_shuffle().repeat(2).shard_by_rank({1, 3}, Remainder::keep)),
      tolerant(parsed(tfrecord(paths).shard_by_rank({3, 5}, Remainder::pad))),
  };
}

const std::vector<Dataset>& datasets() {
  static const std::vector<Dataset> all = make_datasets();
  return all;
}

std::string with_trailer(std::string_view body) {
  constexpr char checksum_tag = 15 << 3 | 5;
  const auto checksum = std::bit_cast<std::array<char, 4>>(crc32c(body));
  return (std::string(body) + checksum_tag).append(checksum.data(), checksum.size());
}

/// A value takes five bytes. Most are one less than they say, and the rest are near a power of two.
constexpr std::uint64_t first_power_code = std::uint64_t{1} << 39U;

std::string with_cursor(const Dataset& dataset, Choices& input) {
  Position position{.seed = position_seed};
  for (const PlanOp& op : take_fingerprint(dataset)) position.ops.push_back(op.print);
  while (!input.empty()) {
    std::uint64_t code = 0;
    for (unsigned byte = 0; byte < 5; ++byte) code |= std::uint64_t{input.below(256)} << 8 * byte;
    const std::uint64_t near_power = (std::uint64_t{1} << code % 64) + code / 64 % 256 - 2;
    position.cursor.write(
        static_cast<std::int64_t>(code < first_power_code ? code - 1 : near_power));
  }
  return encode_position(position);
}

std::vector<std::int64_t> read_ids(Pipeline& run) {
  std::vector<std::int64_t> ids;
  for (const Element& row : run) {
    ids.push_back(id_of(row));
    require(ids.back() >= 0 && ids.back() < source_rows, "every row is one of the dataset's");
    require(std::ssize(ids) < 20 * source_rows, "a finite dataset ends");
  }
  return ids;
}

void check_position(Choices input) {
  const Dataset& dataset = datasets()[input.below(datasets().size())];
  const bool is_whole = input.below(forms) == whole_message;
  const std::string position = is_whole ? with_trailer(input.take()) : with_cursor(dataset, input);
  try {
    Pipeline run = dataset.iterate({.threads = 1, .resume = position, .allow_changes = true});
    Element first;
    run.next(first);
    const std::string later = run.save();
    const std::vector<std::int64_t> rest = read_ids(run);
    Pipeline resumed = dataset.iterate({.threads = 2, .resume = later});
    require(read_ids(resumed) == rest, "whatever a run starts from, its positions resume exactly");
  } catch (const Error& error) {
    require(!error.reason().empty(), "a refusal gives a reason");
  }
}

std::string cursor_input(const std::string& saved) {
  const Position position = decode_position(saved);
  std::string input;
  for (const std::int64_t value : Cursors::values(position.cursor)) {
    std::uint64_t code = value + 1;
    if (code >= first_power_code) {
      const std::uint64_t power = std::bit_floor(code);
      code = first_power_code + std::countr_zero(power) + 64 * (value - power + 2);
    }
    for (unsigned byte = 0; byte < 5; ++byte) input += choice(code >> 8 * byte);
  }
  return input;
}

Seeds make_position_seeds() {
  Seeds seeds;
  for (std::size_t i = 0; i < datasets().size(); ++i) {
    Pipeline run = datasets()[i].iterate({.seed = position_seed});
    Element row;
    for (int rows = 1; run.next(row); ++rows) {
      if (rows % 11 != 1) continue;
      const std::string saved = run.save();
      const std::string body = saved.substr(0, saved.size() - trailer_size);
      const std::string cursor = cursor_input(saved);
      Choices choices(cursor);
      require(with_trailer(body) == saved && with_cursor(datasets()[i], choices) == saved,
              "both forms of a seed lead back to its position");
      seeds.push_back(choice(i) + choice(whole_message) + body);
      seeds.push_back(choice(i) + choice(cursor_only) + cursor);
    }
  }
  return seeds;
}

}  // namespace

Target position_target() { return {make_position_seeds, check_position}; }

}  // namespace headrace::fuzz
