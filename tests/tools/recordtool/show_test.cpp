// cat and inspect.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "record/example/example.pb.h"
#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using nlohmann::json;

void write_payloads(const std::string& path, const std::vector<std::string>& payloads) {
  RecordWriter writer(path);
  for (const std::string& payload : payloads) writer.write(payload);
  writer.close();
}

std::string sequence_of_two_steps() {
  proto::SequenceExample sequence;
  (*sequence.mutable_context()->mutable_feature())["id"].mutable_int64_list()->add_value(7);
  proto::FeatureList& steps = (*sequence.mutable_feature_lists()->mutable_feature_list())["steps"];
  for (const float first : {1.0F, 3.0F}) {
    proto::FloatList& values = *steps.add_feature()->mutable_float_list();
    values.add_value(first);
    values.add_value(first + 1);
  }
  return sequence.SerializeAsString();
}

// A protobuf field of under 128 bytes.
std::string short_field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} + bytes;
}

// Each line's JSON, with numbers as float32.
std::vector<json> parsed_lines(const std::string& text) {
  const auto as_float32 = [](int, json::parse_event_t, json& value) {
    if (value.is_number()) value = value.get<float>();
    return true;
  };
  std::vector<json> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);)
    lines.push_back(json::parse(line, as_float32));
  return lines;
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "cat prints protobuf's JSON, with features in name order") {
  write_payloads(*this / "a",
                 {Example().set("c", 3).set("a", "cat").set("b", 0.5).serialize(), ""});
  CHECK(output("cat a") ==
        R"({"features":{"feature":{"a":{"bytesList":{"value":["Y2F0"]}},)"
        R"("b":{"floatList":{"value":[0.5]}},"c":{"int64List":{"value":["3"]}}}}})"
        "\n{}\n");
}

TEST_CASE_FIXTURE(Workspace, "cat never prints a record as less than it is") {
  write_payloads(*this / "sequence", {sequence_of_two_steps()});
  CHECK_CONTAINS(output("cat sequence"), R"("featureLists":{"featureList":{"steps")");
  CHECK_CONTAINS(run("cat sequence --message example").err, "it is a SequenceExample");

  write_payloads(*this / "other", {"\x18\x01", "not a message", ""});
  const Outcome refused = run("cat other");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "other: record 0 at byte 0");
  CHECK_CONTAINS(refused.err, "--message bytes");
  CHECK(output("cat other --message bytes") == "\"GAE=\"\n\"bm90IGEgbWVzc2FnZQ==\"\n\"\"\n");
}

TEST_CASE_FIXTURE(Workspace,
                  "no other message is taken for an Example, and protobuf is not heard") {
  const std::string example = Example().set("words", "a").serialize();
  const auto with_feature = [](const std::string& name, const std::string& feature) {
    return short_field(1, short_field(1, short_field(1, name) + short_field(2, feature)));
  };
  for (const std::string& record : {
           short_field(1, example) + short_field(1, example),  // A list of Examples
           short_field(2, example),
           short_field(1, short_field(1, short_field(1, "a name alone"))),
           with_feature("measure", "\x08\x05"),
           with_feature("\xff\xfe", short_field(3, "")),
           example + short_field(7, "more"),
       }) {
    CAPTURE(record);
    write_payloads(*this / "other", {record});
    const Outcome shown = run("inspect other --json");
    CHECK(json::parse(shown.out).at("/batches/0/records/0/message"_json_pointer) == "bytes");
    CHECK(shown.err == "");
    CHECK(json::parse(output("stats other --json"))["features"][0]["name"] == "record");
    CHECK(run("cat other").err.starts_with("recordtool: other: record 0 at byte 0: it is not"));
    CHECK(run("cat other --message example").err.find("protobuf") == std::string::npos);
    std::filesystem::remove(*this / "other");
  }
  write_payloads(*this / "later", {example, example + short_field(7, "more")});
  CHECK_CONTAINS(run("cat later").err, "record 1");
  const std::vector<json> lines = parsed_lines(output("cat later --message example"));
  CHECK(lines.at(0) == lines.at(1));
}

TEST_CASE_FIXTURE(Workspace, "cat agrees with protobuf on the corpus" * needs_outside_data()) {
  const auto folder = outside("conformance/records");
  const json index = read_json(folder / "index.json");
  const std::map<std::string, std::string> flags{
      {"Example", "example"}, {"SequenceExample", "sequence"}, {"bytes", "bytes"}};
  REQUIRE(index["files"].size() > 50);
  for (const json& entry : index["files"]) {
    const std::string file = entry["file"];
    if (entry["note"].dump().starts_with("\"Disputed")) continue;
    CAPTURE(file);
    std::vector<json> expected =
        parsed_lines(read_file(folder / entry["expected"].get<std::string>()));
    const auto rejected = std::ranges::find(expected, json());
    const Outcome outcome = run(
        fmt::format("cat '{}' --message {}", (folder / file).string(), flags.at(entry["message"])));
    CHECK(outcome.status == (rejected == expected.end() ? 0 : 1));
    expected.erase(rejected, expected.end());
    CHECK(parsed_lines(outcome.out) == expected);
  }
}

TEST_CASE_FIXTURE(Workspace, "inspect shows types, padded shapes and values, with no schema") {
  using Tokens = std::vector<std::int64_t>;
  write_payloads(*this / "a", {Example()
                                   .set("tokens", Tokens{1, 2, 3})
                                   .set("score", 0.1)
                                   .set("text\n", "ſ\t\x1b[2J")
                                   .set("raw", std::string("\0\xff", 2))
                                   .serialize(),
                               Example().set("tokens", Tokens{4}).set("score", NAN).serialize(),
                               Example().set("tokens", Tokens(1000, 55)).serialize()});
  CHECK(output("inspect a --batch 2") == R"(Batch 1: 2 records (Example)
  from a, records [0, 1]
  raw: string[2], missing from 1 record  <2 B, starting 00ff>, missing
  score: float32[2]  0.1, NaN
  text\n: string[2], missing from 1 record  "ſ\t\x1b[2J", missing
  tokens: int64[2, 3], lengths [3, 1], 33% padding
    [1, 2, 3]
    [4]

Batch 2: 1 record (Example)
  from a, records [2]
  tokens: int64[1, 1000]
    [55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, ... 981 more]
)");
}

TEST_CASE_FIXTURE(Workspace, "inspect shows SequenceExamples, other records and empty files") {
  write_payloads(*this / "sequence", {sequence_of_two_steps()});
  CHECK_CONTAINS(output("inspect sequence"),
                 "steps: float32[1, 2, 2], a feature list\n    [[1.0, 2.0], [3.0, 4.0]]");
  CHECK_CONTAINS(output("stats sequence"),
                 "steps: float32, a feature list\n  steps: always 2\n  values: 1 to 4, mean 2.5");
  CHECK_CONTAINS(output("profile sequence --seconds 0.01"), "parse_sequence_example(");
  write_payloads(*this / "other", {"plain words"});
  CHECK_CONTAINS(output("inspect other"), "record: string[1]  \"plain words\"");
  write_payloads(*this / "empty", {});
  CHECK(output("inspect empty") == "No records\n");
}

TEST_CASE_FIXTURE(Workspace, "inspect --decode shows the batch of pixels") {
  write_payloads(*this / "a", {Example().set("image", line_png(0, 8, 10)).serialize(),
                               Example().set("image", line_png(0, 8, 30)).serialize(),
                               Example().set("image", line_png().substr(0, 60)).serialize()});
  CHECK_CONTAINS(output("inspect a"), "<png, 60 B>");
  const json image = json::parse(output("inspect a --decode --batch 2 --batches 1 --json"))
                         .at("/batches/0/features/0"_json_pointer);
  CHECK(image["type"] == "uint8");
  CHECK(image["shape"] == json{2, 8, 30, 1});
  CHECK(image["padding"].get<double>() == doctest::Approx(1.0 / 3));
  CHECK(image["values"][0]["shape"] == json{8, 10, 1});

  const Outcome failed = run("inspect a --decode");
  CHECK(failed.status == 1);
  CHECK_CONTAINS(failed.out, "Batch 1: 2 records");
  CHECK_CONTAINS(failed.err, "a: record 2");
}

TEST_CASE_FIXTURE(Workspace, "inspect shuffles as the library does with that seed") {
  write_numbered("a", 50);
  json expected;
  for (const Element& row : tfrecord(*this / "a").shuffle(20).take(6).iterate({.seed = 3})) {
    expected.push_back({row.origin().record});
  }
  const json shown = json::parse(output("inspect a --shuffle 20 --seed 3 --batch 6 --json"));
  CHECK(shown["batches"].size() == 2);
  CHECK(shown["batches"][0]["features"][0]["values"] == expected);
}

TEST_CASE_FIXTURE(Workspace, "inspect needs nothing past its batches") {
  write_numbered("a", 8);
  write_file(*this / "a", read_file(*this / "a") + "damage that is never reached");
  CHECK_CONTAINS(output("inspect a"), "id: int64[4]  4, 5, 6, 7");
}

TEST_CASE_FIXTURE(Workspace, "inspect --start counts across indexed, plain and compressed files") {
  for (const char* file : {"a", "b", "c"}) write_numbered(file, 4);
  CHECK(shell("recordtool index a && gzip c").status == 0);
  CHECK_CONTAINS(output("inspect a b c.gz --start 3"), "id: int64[4]  3, 0, 1, 2");
  CHECK_CONTAINS(output("inspect a b c.gz --start 4"), "from b, records [0, 1, 2, 3]");
  CHECK_CONTAINS(output("inspect a b c.gz --start 10"), "from c.gz, records [2, 3]");
  CHECK_CONTAINS(run("inspect a b c.gz --start 12").err, "the files have 12 records");

  std::string damaged = read_file(*this / "b");
  damaged[20] ^= 1;
  write_file(*this / "b", damaged);
  CHECK_CONTAINS(output("inspect b --start 2"), "id: int64[2]  2, 3");
}

TEST_CASE_FIXTURE(Workspace, "other projects' files count and show" * needs_outside_data()) {
  const auto folder = outside("data/tfrecords");
  const json expected = read_json(folder / "expected.json");
  REQUIRE(expected.size() == 18);
  for (const auto& [name, facts] : expected.items()) {
    const std::string file = folder / name;
    CHECK(json::parse(output(fmt::format("count '{}'", file))) == facts["records"]);
    CHECK(output(fmt::format("inspect '{}' --decode", file)).starts_with("Batch 1: "));
    CHECK(json::parse(output(fmt::format("stats '{}' --json", file)))["records"] ==
          facts["records"]);
  }
}

}  // namespace headrace::testing
