// stats and profile.

#include <doctest/doctest.h>

#include <cmath>
#include <headrace/headrace.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using nlohmann::json;

class VariedWorkspace : public Workspace {
 public:
  VariedWorkspace() {
    RecordWriter writer(*this / "a");
    for (int i = 0; i < 20; ++i) {
      Example record;
      record.set("animal", i < 15 ? "dog" : "cat\x1b").set("image", line_png(i));
      record.set("image/text", i == 7 ? "aſ\t" : "ab");
      record.set("tokens", std::vector<std::int64_t>(i, i == 3 ? INT64_MIN : INT64_MAX));
      if (i >= 4) record.set("score", i == 4 ? NAN : static_cast<float>(i));
      writer.write(i == 0 ? record.set("varies", 1) : record.set("varies", "one"));
    }
    writer.close();
  }
};

}  // namespace

TEST_CASE_FIXTURE(VariedWorkspace, "stats prints the features as code, with names that stay text") {
  const std::string text = output("stats a");
  CHECK_CONTAINS(text, R"(
features = {
    "animal": hr.fixed("string"),
    "image": hr.fixed("string"),
    "image/text": hr.fixed("string"),
    "score": hr.varlen("float32"),
    "tokens": hr.varlen("int64"),
}

Left out, as "varies" holds int64 in record 0 of a, and string in record 1 of a.)");

  RecordWriter writer(*this / "b");
  writer.write(
      Example().set("\"\\\n\x1b"
                    "7é\xc2\x9b",
                    std::vector{1.0F, 2.0F}));
  writer.close();
  const json code = json::parse(output("stats b --json"))["to_parse"];
  CHECK(code["python"][1] == R"(    "\"\\\012\0337é\U0000009b": hr.fixed("float32", [2]),)");
  CHECK(code["cpp"][1] == R"(    {"\"\\\012\0337é\U0000009b", hr::fixed<float>({2})},)");
}

TEST_CASE_FIXTURE(VariedWorkspace,
                  "stats counts what is missing, the classes and rare characters") {
  const json stats = json::parse(output("stats a --json"));
  CHECK(stats["records"] == 20);
  const json& features = stats["features"];
  REQUIRE(features.size() == 7);
  CHECK(features[0]["classes"] ==
        R"([{"value": "dog", "count": 15}, {"value": "cat\u001b", "count": 5}])"_json);
  CHECK(features[1]["contents"] == json{{"png", 20}});
  CHECK(features[1]["bytes"]["max"] >= line_png().size());
  CHECK(features[2]["characters"]["distinct"] == 4);
  CHECK(features[2]["characters"]["lengths"]["max"] == 3);
  CHECK(features[2]["characters"]["rare"].size() == 2);
  CHECK(features[2]["characters"]["rare"][1] ==
        R"({"character": "ſ", "code_point": "U+017F", "count": 1, "file": "a", "record": 7})"_json);
  CHECK(features[3]["missing"] == 4);
  CHECK(features[3]["not_finite"] == 1);
  CHECK(features[3]["values"] == json{{"min", 5}, {"max", 19}, {"mean", 12}});
  CHECK(features[4]["lengths"]["histogram"].size() == 10);
  CHECK(features[4]["lengths"]["histogram"][9] == json{{"from", 18}, {"to", 19}, {"count", 2}});
  CHECK(features[4]["values"]["histogram"][0]["count"] == 3);
  CHECK(features[4]["values"]["histogram"].back()["to"] == INT64_MAX);
  CHECK(features[5]["type"] == "int64");
  CHECK(features[6]["missing"] == 1);

  const std::string words = output("stats a");
  CHECK_CONTAINS(words, "2 classes, the largest 3.0 times the smallest");
  CHECK_CONTAINS(words, "25.0%  ##########                      \"cat\\x1b\"");
  CHECK_CONTAINS(words, "U+0009 \"\\t\"  1 time, first in a, record 7");
  CHECK_CONTAINS(words, "score: float32, missing from 4 records, 1 value not finite");
}

TEST_CASE_FIXTURE(Workspace, "stats and profile meet empty and damaged files") {
  write_file(*this / "empty", "");
  CHECK(output("stats empty") == "0 records\n");
  CHECK_CONTAINS(run("profile empty").err, "there are no records in \"empty\"");
  write_numbered("cut", 3);
  write_file(*this / "cut", read_file(*this / "cut").substr(0, 70));
  CHECK_CONTAINS(run("stats cut").err, "cut: record 2");
  CHECK_CONTAINS(run("profile cut").err, "cut: record 2");
}

TEST_CASE_FIXTURE(VariedWorkspace, "profile runs the stages that the records call for") {
  const Outcome outcome = run("profile a --seconds 0.02 --batch 8 --shuffle 5 --json");
  CHECK_CONTAINS(outcome.err, "\"varies\" is not parsed, as its type varies");
  const json profile = json::parse(outcome.out);
  std::string stages;
  for (const json& stage : profile["stages"]) {
    const std::string name = stage["name"];
    stages += name.substr(0, name.find('(')) + ' ';
    CHECK(stage["rows"] >= profile["records"].get<int>() / 8);
  }
  CHECK(stages == "tfrecord shuffle repeat parse_example decode_image padded_batch prefetch ");
  CHECK(profile["records"] >= 8);
  const std::string report = output("profile a --seconds 0.02 --threads 3");
  CHECK_CONTAINS(report, "padded_batch(32, add_lengths=false)  [on 3 threads]");
  CHECK_CONTAINS(report, "\nBottleneck: ");
}

}  // namespace headrace::testing
