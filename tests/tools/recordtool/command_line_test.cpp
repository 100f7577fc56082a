#include <doctest/doctest.h>

#include <filesystem>
#include <string>

#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {

TEST_CASE_FIXTURE(Workspace, "every command has help with an example") {
  CHECK(output("--version").starts_with("recordtool 0."));
  for (const std::string command :
       {"convert", "inspect", "stats", "profile", "cat", "count", "verify", "repair", "index"}) {
    CHECK_CONTAINS(output(command + " --help"), "Example:\n  recordtool " + command);
  }
}

TEST_CASE_FIXTURE(Workspace, "bad usage exits with 2, and does nothing") {
  write_lines("in", 1);
  for (const char* arguments :
       {"", "covert", "count", "convert in", "convert in -o out --shards 0",
        "convert in -o out --seed -1", "convert in -o out --valid-fraction nan",
        "convert in -o out --valid-fraction 1", "convert in -o out --compression zstd",
        "convert in -o out --encoding klingon", "convert in -o out --label-type class",
        "convert in -o out --labels ''", "convert in -o out --labels x --layout images",
        "convert in -o out --classes x --layout pairs",
        "convert in -o out --classes x --labels y --label-type text", "inspect in --batch 1.5",
        "inspect in --start 1 --shuffle 2"}) {
    CAPTURE(arguments);
    const Outcome outcome = run(arguments);
    CHECK(outcome.status == 2);
    CHECK(outcome.out == "");
    CHECK(outcome.err != "");
  }
  CHECK(list("").size() == 1);
}

TEST_CASE_FIXTURE(Workspace, "a leading zero does not make a number octal") {
  write_numbered("a", 20);
  CHECK(output("inspect a --batch 010").starts_with("Batch 1: 10 records"));
}

TEST_CASE_FIXTURE(Workspace, "arguments are taken as typed") {
  for (const char* decoy : {"a", "b", "a,b"}) write_numbered(decoy, 1);
  for (const std::string name : {"[a,b]", "[[a]]", "[]", "++", "%%", "index", "\x01x", "a b "}) {
    CAPTURE(name);
    write_numbered(name, 4);
    CHECK(output("count '" + name + "'") == "4\n");
    CHECK(output("count a '" + name + "' b") == "6\n");
  }
  write_numbered("--json", 2);
  CHECK(output("count a -- --json '[]'") == "7\n");
  output("repair '[]' '--output=[new]'");
  CHECK(read_file(*this / "[new]") == read_file(*this / "[]"));
  CHECK_CONTAINS(run("repair a '[b]' -o c").err, "not expected: [b]\n");
}

TEST_CASE_FIXTURE(Workspace, "Fontconfig's remarks stay off the terminal") {
  write_lines("in", 1);
  output("convert in -o out");
  write_file(*this / "fonts.conf", "<fontconfig><dir>/usr/share/fonts</dir><new/></fontconfig>");
  const Outcome outcome = shell(
      "FONTCONFIG_FILE=$PWD/fonts.conf XDG_CACHE_HOME=$PWD recordtool inspect out --sheet a.png");
  CHECK(outcome.status == 0);
  CHECK(outcome.err.find("Fontconfig") == std::string::npos);
}

TEST_CASE_FIXTURE(Workspace, "output that is lost is a failure") {
  write_numbered("a", 3);
  for (const char* arguments : {"count a >/dev/full", "cat a >&-", "--help >/dev/full"}) {
    CAPTURE(arguments);
    const Outcome outcome = run(arguments);
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "cannot write to standard output");
  }
}

TEST_CASE_FIXTURE(Workspace, "the manual's commands run") {
  write_lines("scans", 40);
  write_lines("photos", 1);
  write_file(*this / "photos.csv", "0.png,cat\n");
  write_images({"train/cat/0.png", "train/dog/0.png", "val/dog/0.png"});
  std::filesystem::rename(*this / "in", *this / "pets");
  write_images({"dog/0.png", "cat/0.png"});
  std::filesystem::rename(*this / "in", *this / "more");
  write_numbered("cut.tfrecord", 5);
  write_file(*this / "cut.tfrecord", read_file(*this / "cut.tfrecord").substr(0, 100));
  const Outcome outcome =
      shell("sed -n '/^```sh$/,/^```$/p' '" RECORDTOOL_MANUAL "' | grep -v '```' | sh -ex");
  CAPTURE(outcome.err);
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.err, "+ recordtool repair");
}

}  // namespace headrace::testing
