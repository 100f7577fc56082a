// Writing Examples, and reading those whose features are not known.

#include "tests/record/example/reference/encode.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

std::string features_text(const Features& features) {
  std::vector<Field> fields;
  for (const auto& [name, feature] : features)
    fields.push_back({name, feature.dtype, feature.shape});
  return printed(Schema(fields));
}

TEST_CASE("an Example has protobuf's own bytes, and parses back to its values") {
  const Tensor integers(Integers{0, -1, 300, INT64_MAX});
  const Tensor strings(Payloads{"", std::string(200, 'a')});
  const std::string record =
      Example().set("s", strings).set("i", integers).set("f", 0.5).set("", Integers()).serialize();
  const std::string text = R"(features {
    feature { key: "" value { int64_list {} } }
    feature { key: "f" value { float_list { value: 0.5 } } }
    feature { key: "i" value { int64_list { value: [0, -1, 300, 9223372036854775807] } } }
    feature { key: "s" value { bytes_list { value: ["", ")" +
                           std::string(200, 'a') + R"("] } } } })";
  CHECK(record == encode_text("Example", text));
  CHECK(Example::parse(record) == Element{{"", Tensor(Integers())},
                                          {"f", Tensor(std::vector{0.5F})},
                                          {"i", integers},
                                          {"s", strings}});
  CHECK(Example::parse("").size() == 0);
  CHECK(Example::parse(encode_text("Example", R"(features { feature { key: "a" } })")).size() == 0);
  for (const char* other : {"\n\x05no", "\x18\x01", "plain text"}) {
    CHECK_CONTAINS(error_of([&] { Example::parse(other); }), "not a valid tf.train.Example");
  }
}

TEST_CASE("a SequenceExample has protobuf's own bytes, and parses back to its steps") {
  const std::vector<Tensor> words{Tensor(Payloads{"a", "b"}), Tensor(Payloads())};
  const std::string record = SequenceExample(Example().set("id", 7))
                                 .set_steps("xy", Tensor(std::vector<float>{1, 2, 3, 4}, {2, 2}))
                                 .set_steps("words", words)
                                 .set_steps("none", std::vector<Tensor>())
                                 .serialize();
  CHECK(record == encode_text("SequenceExample", R"(
    context { feature { key: "id" value { int64_list { value: 7 } } } }
    feature_lists {
      feature_list { key: "none" value {} }
      feature_list { key: "words" value {
        feature { bytes_list { value: ["a", "b"] } } feature { bytes_list {} } } }
      feature_list { key: "xy" value {
        feature { float_list { value: [1, 2] } } feature { float_list { value: [3, 4] } } } } })"));
  const auto [context, lists] = SequenceExample::parse(record);
  CHECK(context == Element{{"id", Tensor(Integers{7})}});
  CHECK(lists.at("words") == words);
  CHECK(lists.at("xy").at(1) == Tensor(std::vector<float>{3, 4}));
  CHECK_CONTAINS(error_of([&] { Example::parse(record); }), "Parse it as a SequenceExample");
  CHECK_CONTAINS(error_of([] { SequenceExample().set_steps("x", Tensor(1)); }), "is a scalar");
  CHECK_CONTAINS(error_of([] { SequenceExample().set_steps("x", std::vector<Tensor>{1, "a"}); }),
                 "Give them one type");
}

TEST_CASE("a batch of columns gives the records that its rows would, or none") {
  const ScratchFolder folder;
  RecordWriter writer(folder / "a");
  Element batch{{"name", Tensor(Payloads{"a", "b", ""})},
                {"box", Tensor(std::vector<double>{1, 2, 3, 4, 5, 6}, {3, 2})},
                {"ids", Tensor(std::vector<std::int8_t>{-1, 2, 3})},
                {"ids_offsets", Tensor(Integers{0, 2, 2, 3})},
                {"other_offsets", Tensor(Integers{4, 5, 6})}};
  writer.write_batch(batch);
  batch["box"].values<double>()[5] = 1e300;
  CHECK_CONTAINS(error_of([&] { writer.write_batch(batch); }), "infinite as a float32");
  batch.erase("box");
  batch["ids_offsets"] = Tensor(Integers{0, 9, 2, 3});
  CHECK_CONTAINS(error_of([&] { writer.write_batch(batch); }),
                 R"("ids_offsets" must rise from 0 to 3)");
  CHECK_CONTAINS(error_of([&] { writer.write_batch({{"x", 1}}); }), "is a scalar");
  writer.close();
  const auto row = [](const char* name, float box, const Integers& ids, int other) {
    Example example;
    example.set("name", name).set("box", std::vector{box, box + 1}).set("ids", ids);
    return example.set("other_offsets", other).serialize();
  };
  CHECK(strings_of(read_rows(tfrecord(folder / "a"))) ==
        Payloads{row("a", 1, {-1, 2}, 4), row("b", 3, {}, 5), row("", 5, {3}, 6)});
}

TEST_CASE("features are inferred from all parts of the files") {
  const ScratchFolder folder;
  for (const std::string file : {"a", "b", "c"}) {
    RecordWriter writer(folder / file,
                        {.compression = file == "b" ? Compression::gzip : Compression::none});
    for (std::int64_t i = 0; i < 1000; ++i) {
      const bool is_late = file == "c" && i > 500;
      Example example;
      example.set("id", i).set("xy", std::vector{1.0F, 2.0F}).set("n", Integers(is_late ? 2 : 1));
      writer.write(file == "b" ? example.set("note", "hi") : example);
    }
  }
  const Features features = infer_features(folder.path(), {.sample_size = 100});
  CHECK(features_text(features) == "{id: int64[], n: int64[?], note: string[?], xy: float32[2]}");
  CHECK(read_rows(tfrecord(folder.path()).parse_example(features)).size() == 3000);
  CHECK(features_text(infer_features(folder.path(), {.max_bytes = 1})) ==
        "{id: int64[], n: int64[?], xy: float32[2]}");

  write_records(folder / "d", {Example().set("id", "seven").serialize()});
  CHECK_CONTAINS(error_of([&] { infer_features(folder.path()); }),
                 R"("id" holds int64 in record 0 of)");
  write_records(folder / "d", {"plain text"});
  CHECK_CONTAINS(error_of([&] { infer_features(folder / "d"); }), "d: record 0 at byte 0");
}

TEST_CASE("a SequenceExample's features are inferred by step") {
  const ScratchFolder folder;
  SequenceExample example(Example().set("id", 7));
  example.set_steps("xy", Tensor(DType::float32, {3, 2}));
  example.set_steps("ids", std::vector{Tensor(Integers{1}), Tensor(Integers{1, 2})});
  const std::string path = write_records(folder / "a", {example.serialize()});
  const auto [context, sequence] = infer_sequence_features(path);
  CHECK(features_text(context) == "{id: int64[]}");
  CHECK(features_text(sequence) == "{ids: int64[?], xy: float32[2]}");
  CHECK_CONTAINS(error_of([&] { infer_features(path); }), "infer_sequence_features");
}

}  // namespace
}  // namespace headrace::testing
