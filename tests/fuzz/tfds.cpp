// TFDS folders. An input picks what the rest of it is: a features.json with a record, a
// dataset_info.json, or a split expression.

#include "tests/support/tfds.hpp"

#include "lib/core/fields.hpp"
#include "record/tfds/info.hpp"
#include "record/tfds/parser.hpp"
#include "record/tfds/tensor_bytes.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {
namespace {

enum TfdsPart : std::uint8_t { features_and_record, dataset_info, split_expression, tfds_parts };

/// An absent optional value takes its whole size, which a fuzzer has no memory for.
bool is_of_modest_size(const tfds_format::Leaf& leaf) {
  double values = 1;
  for (const std::int64_t size : leaf.shape) values *= std::max(static_cast<double>(size), 1.0);
  return values < 1e5;
}

void check_features(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  std::vector<tfds_format::Leaf> leaves = tfds_format::parse_features(text);
  std::erase_if(leaves,
                [](const auto& leaf) { return !leaf.problem.empty() || !is_of_modest_size(leaf); });
  const tfds_format::Parser parser(leaves);
  Element row;
  parser.parse(input.substr(std::min(text.size() + 1, input.size())), row);
  try {
    conform(row, parser.schema());
  } catch (const Error&) {
    require(false, "a row that parses fits the schema");
  }
  for (const tfds_format::Leaf& leaf : leaves) {
    if (leaf.encoding == tfds_format::Encoding::none ||
        leaf.encoding == tfds_format::Encoding::image)
      continue;
    Tensor values;
    decode_tensors(leaf, row[leaf.name],
                   leaf.has_stored_shape() ? &row[leaf.name + "/shape"] : nullptr, values);
    require(values.dtype() == leaf.dtype, "a tensor has its feature's type");
  }
}

void check_slices(const tfds_format::Info& info, std::string_view expression) {
  for (const tfds_format::ShardSlice& slice : slice_splits(info.splits, expression)) {
    require(0 <= slice.first && slice.first < slice.end &&
                slice.end <= slice.split->shard_lengths.at(slice.shard),
            "a slice lies within its shard");
    require(!info.file_name(*slice.split, slice.shard).starts_with("../"),
            "a shard lies in its folder");
  }
}

constexpr std::string_view some_info = R"({"name": "a", "fileFormat": "tfrecord", "splits": [
  {"name": "train", "shardLengths": ["3", "0", 99]},
  {"name": "test", "shardLengths": [1], "filepathTemplate": "{SPLIT}/{SHARD_INDEX}"}]})";

void check_tfds(Choices input) try {
  const std::size_t part = input.below(tfds_parts);
  if (part == features_and_record) check_features(input.take());
  if (part == dataset_info) check_slices(tfds_format::parse_info(input.take()), "all+train[-50%:]");
  if (part == split_expression) check_slices(tfds_format::parse_info(some_info), input.take());
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

Seeds make_tfds_seeds() {
  using testing::tfds_feature, testing::tfds_sequence, testing::tfds_tensor, testing::Integers;
  const auto seed = [](const std::string& feature, const Example& record) {
    return choice(features_and_record) + testing::tfds_dictionary({{"x", feature}}) + '\0' +
           record.serialize();
  };
  const std::string stream = compressed("abcdef", Compression::zlib, 0);
  return {
      seed(tfds_tensor("uint64", "2, -1", R"("optional": true)"),
           Example().set("x", Integers{1, -2})),
      seed(tfds_sequence(tfds_tensor("bool", "-1", R"("encoding": "bytes")")),
           Example().set("x", "ab")),
      seed(tfds_tensor("float16", "-1, -1", R"("encoding": "zlib")"),
           Example().set("x/value", stream).set("x/shape", Integers{3, 1})),
      seed(
          tfds_sequence(tfds_feature("Video", R"("shape": [-1, 2, 2, 3])")),
          Example().set("x/ragged_flat_values", "a").set("x/ragged_row_lengths_0", Integers{0, 1})),
      seed(tfds_feature("Translation", R"("languages": ["de"])"), Example().set("x/de", "Hund")),
      choice(dataset_info) + std::string(some_info),
      choice(split_expression) + "train[-1_0:99.5%] + test[0shard]+all"};
}

}  // namespace

Target tfds_target() { return {make_tfds_seeds, check_tfds}; }

}  // namespace headrace::fuzz
