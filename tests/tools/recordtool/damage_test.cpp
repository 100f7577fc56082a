// count, verify, repair and index.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <headrace/headrace.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using nlohmann::json;

// The file "damaged" has 6 records, with a flipped byte in number 1 and the end of number 5 cut
// off.
class DamagedWorkspace : public Workspace {
 public:
  DamagedWorkspace() {
    write_numbered("whole", 6);
    std::string bytes = read_file(*this / "whole");
    bytes[31 + 15] ^= 1;
    write_file(*this / "damaged", bytes.substr(0, bytes.size() - 8));
  }
};

json ids_in(const std::string& file) {
  json ids = json::array();
  for (const Element& row : tfrecord(file).parse_example({{"id", fixed<std::int64_t>()}})) {
    ids.push_back(row["id"].item<std::int64_t>());
  }
  return ids;
}

}  // namespace

TEST_CASE_FIXTURE(DamagedWorkspace, "count prints the number alone, or fails") {
  CHECK(output("count whole 'who*'") == "12\n");
  CHECK(output("count whole --json") == "{\"records\":6}\n");
  const Outcome damaged = run("count damaged");
  CHECK(damaged.status == 1);
  CHECK(damaged.out == "");
  CHECK_CONTAINS(damaged.err, "damaged: record 1 at byte 31");
  CHECK_CONTAINS(run("count whole 'absent*'").err, "absent*");
}

TEST_CASE_FIXTURE(DamagedWorkspace, "verify reports every fault") {
  CHECK(output("verify whole") == "6 intact records in 1 file, 0 faults\n");
  CHECK_CONTAINS(run("verify damaged").out, "damaged: record 1 at byte 31: payload_crc\n");
  const Outcome outcome = run("verify damaged whole --json");
  CHECK(outcome.status == 1);
  CHECK(json::parse(outcome.out) == R"({"records": 10, "faults": [
      {"file": "damaged", "record": 1, "offset": 31, "kind": "payload_crc"},
      {"file": "damaged", "record": 5, "offset": 155, "kind": "truncated_payload"}]})"_json);
}

TEST_CASE_FIXTURE(DamagedWorkspace, "repair saves the intact records, and says what was lost") {
  CHECK(output("repair damaged -o saved") ==
        "record 1 at byte 31: payload_crc: lost 31 bytes\n"
        "record 5 at byte 155: truncated_payload: lost all that came after\n"
        "Saved 4 records to saved, past 2 faults\n");
  CHECK(ids_in(*this / "saved") == json{0, 2, 3, 4});
}

TEST_CASE_FIXTURE(DamagedWorkspace, "repair destroys nothing, and writes no empty file") {
  CHECK_CONTAINS(run("repair damaged -o whole").err, "--force");
  CHECK(run("repair damaged -o ./damaged --force").status == 2);
  write_file(*this / "words", "These are no records at all.");
  CHECK(run("repair words -o whole --force").status == 1);
  CHECK(ids_in(*this / "whole").size() == 6);
  CHECK(list("").size() == 3);

  CHECK(json::parse(output("repair damaged -o whole --force --json"))["faults"][0]["bytes_lost"] ==
        31);
  CHECK(ids_in(*this / "whole").size() == 4);
}

TEST_CASE_FIXTURE(DamagedWorkspace, "index writes what it can, and names what it cannot") {
  write_numbered("three", 3);
  output("repair whole -o packed --compression gzip");
  const Outcome outcome = run("index damaged packed three");
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "damaged: record 5");
  CHECK_CONTAINS(outcome.err, "packed: a compressed file");
  CHECK(read_file(*this / "three.idx") == "0 31\n31 31\n62 31\n");
  CHECK_FALSE(std::filesystem::exists(*this / "damaged.idx"));
}

TEST_CASE_FIXTURE(DamagedWorkspace,
                  "an index shows a cut between records, and a stale one is named") {
  output("index whole");
  const std::string bytes = read_file(*this / "whole");
  write_file(*this / "whole", bytes.substr(0, 62));
  CHECK_CONTAINS(run("verify whole").out, "record 2 at byte 62: missing_records");
  CHECK(run("index whole").status == 1);

  write_file(*this / "whole", bytes + bytes);
  CHECK_CONTAINS(run("verify whole").err, "whole.idx: the index does not fit");
  output("index whole");
  CHECK(run("verify whole").err == "");
}

TEST_CASE_FIXTURE(Workspace, "the damaged corpus verifies and repairs" * needs_outside_data()) {
  const auto folder = outside("conformance/damaged");
  const json expected = read_json(folder / "expected.json");
  REQUIRE(expected["files"].size() == 41);
  for (const json& entry : expected["files"]) {
    const std::string file = folder / entry["file"].get<std::string>();
    CAPTURE(file);
    const json report = json::parse(run(fmt::format("verify '{}' --json", file)).out);
    if (entry["fault"] == "wrong_compression") {
      CHECK(report == R"({"records": 12, "faults": []})"_json);
      continue;
    }
    CHECK(report["records"] == entry["recoverable_records"]);
    CHECK(report.at("faults").at(0)["kind"] == entry["fault"]);
    CHECK(report.at("faults").at(0)["offset"] == entry["first_bad_offset"]);
    const bool saved = run(fmt::format("repair '{}' -o saved --force", file)).status == 0;
    CHECK((saved ? ids_in(*this / "saved") : json::array()) == entry["recoverable_ids"]);
  }
}

}  // namespace headrace::testing
