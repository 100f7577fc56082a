// tests/python/test_tfds.py holds tfds() to what TFDS itself reads.

#include "tests/support/tfds.hpp"

#include <zlib.h>

#include <filesystem>
#include <limits>

namespace headrace::testing {
namespace {

/// The ids from 0 to 19, in shards of 7, 0, 8 and 5.
std::string write_ids(const std::string& folder) {
  return write_tfds(folder, tfds_dictionary({{"id", tfds_tensor("int64")}}),
                    {numbered_examples(7), {}, numbered_examples(8, 7), numbered_examples(5, 15)});
}

Integers ids_of(const Dataset& dataset) { return integers(read_rows(dataset), "id"); }

/// A dataset of one record with the one feature "x".
Dataset one_feature(const ScratchFolder& folder, const std::string& feature,
                    const Example& record) {
  return tfds(write_tfds(folder.path(), tfds_dictionary({{"x", feature}}), {{record.serialize()}}),
              "train");
}

std::string deflated(const std::string& bytes) {
  std::string stream(compressBound(bytes.size()), '\0');
  uLongf size = stream.size();
  compress(reinterpret_cast<Bytef*>(stream.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return stream.substr(0, size);
}

TEST_CASE("a slice of a split can be shuffled, sharded and resumed") {
  const ScratchFolder folder;
  const Dataset slices = tfds(write_ids(folder.path()), "train[-3:] + train[25%:45%]");
  const Integers expected{17, 18, 19, 5, 6, 7, 8};
  CHECK(integers(check_dataset(slices), "id") == expected);
  CHECK(std::ranges::is_permutation(integers(check_dataset(slices.global_shuffle()), "id"),
                                    expected));
  CHECK(integers(check_dataset(slices.shard_by_rank({1, 2}, Remainder::pad)), "id") ==
        Integers{6, 7, 8, 17});
  const Dataset mixed =
      tfds(folder.path(), "train[3:18]", {.num_parallel_reads = 2, .shuffle_files = true});
  CHECK(check_dataset(mixed.repeat(2)).size() == 30);
  CHECK_CONTAINS(refusal(tfds(folder.path(), "train[:9]"), position_after(slices, 1)), "train[:9]");
}

TEST_CASE("a split that TFDS refuses is refused") {
  const ScratchFolder folder;
  write_ids(folder.path());
  const auto error_for = [&](const char* split) {
    return error_of([&] { tfds(folder.path(), split); });
  };
  for (const char* split : {"", "train+", "train[5]", "train[:]", "train[1.5:]", "train[1:2:3]",
                            "all[:5]", "train[:5", "train[%:]", "train[nan%:]"}) {
    CHECK_CONTAINS(error_for(split), "is no split");
  }
  CHECK_CONTAINS(error_for("test"), R"(The splits are "train")");
  CHECK_CONTAINS(error_for("train[:21]"), "goes past the split's 20 records");
  CHECK_CONTAINS(error_for("train[:101%]"), "goes past 100%");
  CHECK_CONTAINS(error_for("train[9:9]"), "has no records");
}

TEST_CASE("a shard that disagrees with its count is an error, however it is read") {
  const ScratchFolder folder;
  write_ids(folder.path());
  for (const std::int64_t records : {7, 9}) {
    write_records(tfds_shard(folder.path(), 2, 4), numbered_examples(records));
    const Dataset all = tfds(folder.path(), "train");
    for (const Dataset& dataset :
         {ignoring_errors(all), all.global_shuffle(), all.shard_by_rank({0, 2}, Remainder::drop),
          tfds(folder.path(), "train[2shard]"), tfds(folder.path(), "train[9:]")}) {
      CHECK_CONTAINS(error_of(dataset), "records, but dataset_info.json gives it 8");
    }
  }
}

TEST_CASE("damage that explains a count is only damage") {
  const ScratchFolder folder;
  const std::string shard = tfds_shard(write_ids(folder.path()), 0, 4);
  write_file(shard, read_file(shard).substr(0, 50));
  CHECK(ids_of(ignoring_errors(tfds(folder.path(), "train"))).back() == 19);
}

TEST_CASE("a dataset's folder gives its newest version") {
  const ScratchFolder folder;
  for (const char* version : {"1.9.0", "1.10.0", "2.0.0.incompleteAB12"}) {
    write_ids(folder / "config/" + version);
  }
  CHECK(tfds_info(folder / "config/").folder == folder / "config/1.10.0");
  CHECK_CONTAINS(error_of([&] { tfds(folder.path(), "train"); }), R"(Name one of "config")");
}

TEST_CASE("shards are named by their template, within the folder") {
  const ScratchFolder folder;
  write_ids(folder.path());
  const auto describe = [&](const std::string& more, const std::string& name) {
    write_file(folder / "dataset_info.json", "{" + more + R"("splits": [{"name": "a",
               "shard_lengths": [2], "filepath_template": ")" +
                                                 name + "\"}]}");
    return tfds(folder.path(), "a");
  };
  std::filesystem::create_directory(folder / "a");
  write_records(folder / "a/00000_00001.tfrecord", numbered_examples(2));
  const std::string name = "{SPLIT}/{SHARD_INDEX}_{NUM_SHARDS}.{FILEFORMAT}";
  CHECK(ids_of(describe("", name)) == Integers{0, 1});
  const std::string format = R"("fileFormat": "array_record", )";
  CHECK(ids_of(describe(format + R"("alternativeFileFormats": ["tfrecord"], )", name)).size() == 2);
  CHECK_CONTAINS(error_of([&] { describe(format, name); }), R"(the format "array_record")");
  CHECK_CONTAINS(error_of([&] { describe("", "a/../../b"); }), "no file in the dataset's folder");
}

TEST_CASE(
    "the older form of features.json, optional values, and class names as editors save them") {
  const ScratchFolder folder;
  const std::string features = R"({
    "type": "tensorflow_datasets.core.features.features_dict.FeaturesDict", "content": {
      "a/b": {"type": "tensorflow_datasets.core.features.sequence_feature.Sequence", "content": {
        "length": null, "feature": {"content": {"num_classes": 2},
          "type": "tensorflow_datasets.core.features.class_label_feature.ClassLabel"}}},
      "x": {"type": "tensorflow_datasets.core.features.tensor_feature.Tensor",
            "content": {"shape": [2], "dtype": "int16", "optional": true}},
      "y": {"type": "tensorflow_datasets.core.features.tensor_feature.Tensor", "proto_cls": "x",
            "content": "{\"shape\": {\"dimensions\": [\"-1\"]}, \"dtype\": \"bfloat16\"}"}}})";
  write_tfds(folder.path(), features,
             {{Example().set("a/b", Integers{1, 0}).set("y", 1.5).serialize()}});
  CHECK(read_rows(tfds(folder.path(), "train")) ==
        Rows{{{"a/b", Tensor(Integers{1, 0})},
              {"x", Tensor(std::vector<std::int16_t>{INT16_MIN, INT16_MIN})},
              {"y", Tensor(std::vector{BFloat16(1.5)})}}});
  write_file(folder / "a.b.labels.txt", "\xef\xbb\xbfsea lion \r\n\r\neel");
  CHECK(tfds_info(folder.path()).class_names.at("a/b") ==
        std::vector<std::string>{"sea lion", "eel"});
  write_file(folder / "a.b.labels.txt", "eel\n");
  CHECK_CONTAINS(error_of([&] { tfds_info(folder.path()); }), "it has 1 name, but");
}

TEST_CASE("a feature that cannot be read is named, and can be left out") {
  const ScratchFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {tfds_feature("Audio", R"("lazyDecode": true)"), "need a codec"},
      {tfds_tensor("complex64"), R"(the type "complex64")"},
      {R"({"pythonClassName": "mine.Tensor", "tensor": {"dtype": "int64"}})", R"("mine.Tensor")"}};
  for (const auto& [feature, reason] : cases) {
    write_tfds(folder.path(), tfds_dictionary({{"id", tfds_tensor("int64")}, {"odd", feature}}),
               {numbered_examples(2)});
    const std::string message = error_of([&] { tfds(folder.path(), "train"); });
    CHECK_CONTAINS(message, R"(features.json: the feature "odd" cannot be read)");
    CHECK_CONTAINS(message, reason);
    CHECK(ids_of(tfds(folder.path(), "train", {.fields = {"id"}})) == Integers{0, 1});
  }
}

TEST_CASE("a damaged or hostile features.json is refused, with the feature") {
  const ScratchFolder folder;
  std::string deep = tfds_tensor("int64");
  for (int level = 0; level < 200; ++level) deep = tfds_sequence(deep);
  const std::vector<std::pair<std::string, std::string>> cases{
      {deep, "nested too deeply"},
      {tfds_tensor("int8", "4000000000, 4000000000, 4000000000"), "more than a record could hold"},
      {tfds_tensor("int8", "-2"), "a dimension is -2"},
      {tfds_tensor("int8", "1.5"), "there is 1.5 where a whole number should be"},
      {"[]", "an array where an object should be"}};
  for (const auto& [feature, reason] : cases) {
    const std::string message = error_of([&, &x = feature] { one_feature(folder, x, {}); });
    CHECK_CONTAINS(message, R"(features.json: the feature "x")");
    CHECK_CONTAINS(message, reason);
  }
  CHECK_CONTAINS(error_of([&] { one_feature(folder, "{", {}); }),
                 "features.json: this is not JSON");
}

TEST_CASE("values that do not fit their feature name it, and their record") {
  const ScratchFolder folder;
  const auto error_for = [&](const std::string& feature, const Example& record) {
    const std::string message = error_of(one_feature(folder, feature, record));
    CHECK_CONTAINS(message, "00000-of-00001: record 0 at byte 0: ");
    CHECK_CONTAINS(message, "\"x");
    return message;
  };
  const std::string zlib = R"("encoding": "zlib")";
  const std::string zeros = deflated(std::string(1'000'000, '\0'));
  CHECK_CONTAINS(error_for(tfds_tensor("int32", "3", zlib), Example().set("x", zeros)),
                 "it inflates past int32[3]");
  CHECK_CONTAINS(
      error_for(tfds_tensor("int32", "-1", zlib), Example().set("x", zeros.substr(0, 99))),
      "zlib stream is damaged");
  CHECK_CONTAINS(
      error_for(tfds_tensor("int8", "-1, -1", zlib),
                Example().set("x/value", zeros).set("x/shape", Integers{99'999, 99'999})),
      "past the limit");
  CHECK_CONTAINS(error_for(tfds_tensor("uint8"), Example().set("x", 256)),
                 "cannot hold the value 256");
  CHECK_CONTAINS(error_for(tfds_tensor("int64", "2"), {}), "does not fit 0 values");
  const std::string number = tfds_tensor("int64");
  CHECK_CONTAINS(error_for(tfds_sequence(tfds_dictionary({{"a", number}, {"b", number}})),
                           Example().set("x/a", Integers{1, 2}).set("x/b", 3)),
                 R"("x/b" has the length 1, but "x/a" has 2)");
  CHECK_CONTAINS(
      error_for(tfds_sequence(tfds_sequence(number)),
                Example().set("x/ragged_flat_values", 1).set("x/ragged_row_lengths_0", 2)),
      "adds up to 2");
  CHECK(
      read_rows(one_feature(folder, tfds_tensor("int32", "-1, 2", zlib), Example().set("x", zeros)))
          .at(0)["x"] == Tensor(DType::int32, {125'000, 2}));
}

TEST_CASE("ops that choose and order rows go in before the decoding") {
  const ScratchFolder folder;
  const auto images = [&](const std::string& name, const std::string& size) {
    const std::string image = tfds_feature("Image", R"("shape": [)" + size + ", 3]");
    const std::string features = tfds_dictionary({{"id", tfds_tensor("int64")}, {name, image}});
    return tfds(write_tfds(folder / name, features, {numbered_examples(9)}), "train");
  };
  const Dataset first = images("x", "4, 4").skip(1).select({"x", "id"}).repeat(2);
  const Dataset second = images("y", "4, 6").split(0.1).first.rename("y", "x").select({"x", "id"});
  const Dataset mixed =
      sample_from_datasets({first, second.concatenate(second)}).shuffle(5).take(3);
  const std::string plan = printed(mixed.shard_by_rank({0, 2}, Remainder::drop));
  CHECK(plan.find("decode_image") > plan.find("shard_by_rank"));
  CHECK(plan.find("decode_image") == plan.rfind("decode_image"));
  CHECK(printed(mixed.schema()) == "{x: uint8[?, ?, 3], id: int64[]}");
  CHECK(printed(first.schema()) == "{x: uint8[4, 4, 3], id: int64[]}");
}

}  // namespace
}  // namespace headrace::testing
