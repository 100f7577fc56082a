
#include "tests/record/example/oracle.hpp"
#include "tests/record/example/reference/encode.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Element parsed(const Example& example, const Features& features) {
  return read_rows(from_tensors({{"record", example.serialize()}}).parse_example(features)).at(0);
}

Dataset one_sequence_example() {
  const std::string text = R"(
      context { feature { key: "id" value { int64_list { value: 4 } } } }
      feature_lists {
        feature_list { key: "points" value {
          feature { float_list { value: [1, 2] } }
          feature {}
          feature { float_list { value: [3, 4] } } } }
        feature_list { key: "words" value {
          feature { bytes_list { value: ["a"] } }
          feature { bytes_list { value: ["b", "c"] } } } }
      })";
  return from_tensors({{"record", encode_text("SequenceExample", text)}});
}

TEST_CASE("fixed and variable features take their shapes") {
  const Example example = Example()
                              .set("label", 3)
                              .set("box", std::vector{1.0, 2.0, 3.0, 4.0})
                              .set("name", "cat")
                              .set("n", std::size_t{5});
  CHECK(parsed(example, {{"name", fixed<std::string>()},
                         {"box", fixed<float>({2, 2})},
                         {"label", varlen<std::int64_t>()}}) ==
        Element{{"name", "cat"},
                {"box", Tensor(std::vector<float>{1, 2, 3, 4}, {2, 2})},
                {"label", Tensor(Integers{3})}});
  CHECK(parsed(example, {{"box", varlen<float>({4})}})["box"].shape() == Shape{1, 4});
  CHECK(parsed(example, {{"n", fixed<std::int64_t>()}})["n"].item<std::int64_t>() == 5);
}

TEST_CASE("an absent feature gets its default, or no values") {
  const Feature listed{
      .dtype = DType::int64, .shape = {2}, .default_value = Tensor(Integers{7, 8})};
  CHECK(parsed({}, {{"a", fixed<float>({2}, 0.5F)},
                    {"b", fixed<std::string>({}, "?")},
                    {"c", varlen<float>({3})},
                    {"d", listed}}) == Element{{"a", Tensor(std::vector{0.5F, 0.5F})},
                                               {"b", "?"},
                                               {"c", Tensor(DType::float32, {0, 3})},
                                               {"d", Tensor(Integers{7, 8})}});
}

TEST_CASE("a feature that no record could satisfy is refused at once") {
  const Dataset records = from_tensors({{"record", ""}});
  CHECK_CONTAINS(error_of([&] { records.parse_example({{"a", {.dtype = DType::uint8}}}); }),
                 "parse_example: the feature \"a\": an Example holds");
  CHECK_CONTAINS(error_of([&] { records.parse_example({{"a", {.default_value = 1.5F}}}); }),
                 "cannot have the default");
  CHECK_CONTAINS(error_of([&] { records.parse_example({{"a", varlen<float>({0})}}); }),
                 "cannot be counted");
  CHECK_CONTAINS(
      error_of([&] { records.parse_example({{"a", varlen<float>()}, {"a", varlen<float>()}}); }),
      "two fields");
  CHECK_CONTAINS(error_of([] { parse_ids(range(3)); }),
                 "needs a record or a batch of records, not int64[]");
}

TEST_CASE("a missing or mistyped feature names the record, the feature and those that are there") {
  const ScratchFolder folder;
  Payloads payloads = numbered_examples(3);
  payloads[1] = Example().set("ID", 1).set("tokens", "x").serialize();
  const Dataset records = tfrecord(write_records(folder / "data", payloads));
  const std::string place = "parse_example: " + folder / "data" + ": record 1 at byte " +
                            std::to_string(payloads[0].size() + 16);
  for (const Dataset& input :
       {records, records.shuffle(3).prefetch(), records.batch(3), records.batch(3).unbatch()}) {
    CHECK(error_of(parse_ids(input)) ==
          place + R"(: there is no feature "id". The record's features are "ID" and "tokens".)");
  }
  CHECK_CONTAINS(error_of(records.parse_example({{"tokens", varlen<std::int64_t>()}})),
                 "\"tokens\" holds string, not int64");
  CHECK_CONTAINS(error_of(records.parse_example({{"id", fixed<std::int64_t>({2})}})),
                 "has 1 value, which the shape [2] does not fit");
  CHECK_CONTAINS(error_of(parse_ids(from_tensors({{"record", "plain text"}}))),
                 "not a valid tf.train.Example");
}

TEST_CASE("a SequenceExample read as an Example is an error, even where a feature may be absent") {
  for (const Feature& feature : {fixed<float>(), varlen<float>(), fixed<float>({}, 0)}) {
    const std::string message =
        error_of(one_sequence_example().parse_example({{"points", feature}}));
    CHECK_CONTAINS(message, "no feature \"points\". The record is a SequenceExample");
    CHECK_CONTAINS(message, R"(context has "id", and its feature lists are "points" and "words")");
  }
}

TEST_CASE("a SequenceExample's steps are a first dimension") {
  const Dataset rows = one_sequence_example().parse_sequence_example(
      {{"id", fixed<std::int64_t>()}}, {{"points", fixed<float>({2}, -1)},
                                        {"words", varlen<std::string>()},
                                        {"none", varlen<float>()}});
  CHECK(check_dataset(rows).at(0) ==
        Element{{"id", std::int64_t{4}},
                {"points", Tensor(std::vector<float>{1, 2, -1, -1, 3, 4}, {3, 2})},
                {"words", Tensor(Payloads{"a", "", "b", "c"}, {2, 2})},
                {"words_step_lengths", Tensor(Integers{1, 2})},
                {"none", Tensor(DType::float32, {0, 0})},
                {"none_step_lengths", Tensor(Integers{})}});
  CHECK_CONTAINS(
      error_of(one_sequence_example().parse_sequence_example({}, {{"pints", fixed<float>()}})),
      "no feature list \"pints\"");
  CHECK_CONTAINS(
      error_of(one_sequence_example().parse_sequence_example({}, {{"points", fixed<float>({2})}})),
      "has 0 values");
}

TEST_CASE("parsing a batch of records is parsing and then padding") {
  const Features features{{"tokens", varlen<std::int64_t>()}, {"id", fixed<std::int64_t>()}};
  const Dataset records = from_tensor_slices({{"record", Tensor(numbered_examples(11))}});
  const Rows batches =
      check_op(records, [&](const Dataset& rows) { return rows.batch(4).parse_example(features); });
  CHECK(batches == check_op(records, [&](const Dataset& rows) {
          return rows.parse_example(features).padded_batch(4);
        }));
  const Rows numbered = check_dataset(parse_ids(records.enumerate()));
  CHECK(integers(numbered, "index") == integers(numbered, "id"));
}

TEST_CASE("whatever libprotobuf accepts of mutated records, we read alike") {
  silence_protobuf();
  Random random(1);
  Payloads rejected;
  constexpr std::size_t trials = 2000;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    Integers numbers(random.below(6));
    for (std::int64_t& number : numbers)
      number = static_cast<std::int64_t>(random.bits() >> random.below(64));
    std::string payload =
        Example().set("a", numbers).set("b", random.normal()).set("c", "text").serialize();
    if (random.below(4) == 0) payload += Example().set("a", "again").serialize();
    payload[random.below(std::ssize(payload))] =
        static_cast<char>(random.below(random.below(2) == 0 ? 32 : 256));
    INFO("trial ", trial);
    if (proto::Example message; message.ParseFromString(payload)) {
      check_parses_as(payload, message);
    } else {
      rejected.push_back(payload);
    }
  }
  CHECK(rejected.size() < trials * 3 / 4);
  // Most of the others we refuse too. The rest are damaged in a feature that was not asked for.
  const Dataset damaged =
      from_tensor_slices(Tensor(rejected)).parse_example({{"a", varlen<std::int64_t>()}});
  CHECK(read_rows(ignoring_errors(damaged)).size() < rejected.size() / 2);
}

TEST_CASE("an Example refuses what it cannot store") {
  CHECK_CONTAINS(error_of([] { Example().set("n", UINT64_MAX); }), "too large");
  CHECK_CONTAINS(error_of([] { Example().set("\xff", 1); }), "is not UTF-8");
  CHECK(Example().set("a", 1).set("b", 2).serialize() ==
        Example().set("b", 2).set("a", 1).serialize());
}

}  // namespace
}  // namespace headrace::testing
