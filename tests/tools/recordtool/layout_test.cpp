// convert with label files, class folders and bare images.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using Strings = std::vector<std::string>;

}  // namespace

TEST_CASE_FIXTURE(Workspace, "a label file gives the bytes that text files would") {
  write_lines("in", 2);
  output("convert in -o pairs");
  write_file(*this / "plain.csv", "1.png,line 1\n0.png,line 0\n");
  CHECK_CONTAINS(output("convert in -o plain --labels plain.csv"),
                 "Found in in: images with text from plain.csv (a table with commas, names in "
                 "column 1 and labels in column 2)");
  const Outcome excel = shell(R"(
      printf 'N\tA\tB\r\nin\\0\tx\tline 0\r\nin\\1\tx\tline 1' | iconv -t UTF-16 >excel.txt
      recordtool convert in -o excel --labels excel.txt ||
      recordtool convert in -o excel --labels excel.txt --encoding UTF-16 --label-column B)");
  CHECK_CONTAINS(excel.err, "excel.txt: it is not UTF-8 text in line 1. Name its encoding with");
  CHECK(shell("diff -r pairs plain && diff -r pairs excel").status == 0);
}

TEST_CASE_FIXTURE(Workspace, "convert names all that a label file and the images disagree on") {
  write_images({"good.png", "bare.png", "blank.png", "twice.png"});
  write_file(*this / "l.csv", "good.png,a\nlost\x1b.png,b\nblank.png,\ntwice.png,c\ntwice.png,d\n");
  const Outcome refused = run("convert in -o out --labels l.csv");
  CHECK(refused.status == 1);
  for (const char* part : {"in/bare.png: l.csv gives it no label", "in/blank.png: l.csv gives",
                           "l.csv: line 2: lost\\x1b.png: no image has its name",
                           "error: in/twice.png: it is listed twice"}) {
    CHECK_CONTAINS(refused.err, part);
  }
  CHECK_FALSE(std::filesystem::exists(*this / "out"));

  const auto report =
      nlohmann::json::parse(output("convert in -o out --labels l.csv --skip-bad --json"));
  CHECK(report["layout"] == "labels");
  CHECK(report["records"] == 1);
  CHECK(report["skipped"][0]["file"] == "twice.png");
  CHECK(report["images_without_label"] == Strings{"bare.png", "blank.png"});
  CHECK(report["labels_without_image"] == Strings{"lost\x1b.png"});
}

TEST_CASE_FIXTURE(Workspace, "classes in a label file go by name, unless all are numbers") {
  write_images({"a.png", "b.png"});
  write_file(*this / "names", "a.png 7\nb.png 007\n");
  output("convert in -o out --labels names --label-type class");
  CHECK(classes_in("out") == ClassByImage{{"a.png", "1 7"}, {"b.png", "0 007"}});
  CHECK(read_file(*this / "out/classes.txt") == "007\n7\n");

  write_file(*this / "numbers", "a.png 3\nb.png 1\n");
  CHECK(run("convert in -o out --labels numbers --label-type class --force").err == "");
  CHECK(classes_in("out") == ClassByImage{{"a.png", "3 3"}, {"b.png", "1 1"}});
  CHECK(read_file(*this / "out/classes.txt") == "0\n1\n2\n3\n");
}

TEST_CASE_FIXTURE(Workspace, "each folder is a class, and the list is written beside them") {
  write_images({"dog/1.png", "dog/young/1.png", "cafe\xcc\x81/1.png", "loose.png",
                ".ipynb_checkpoints/1.png"});
  write_file(*this / "in/cow/Thumbs.db", "");
  const Outcome outcome = run("convert in -o in/out");
  CHECK_CONTAINS(outcome.out, "a folder for each class");
  CHECK_CONTAINS(outcome.err, "in/loose.png: it is in no class's folder");
  CHECK_CONTAINS(outcome.err, "no image, and still take a class's number: \"cow\"");
  output("convert in -o in/out --force");
  CHECK(classes_in("in/out") == ClassByImage{{"café/1.png", "0 café"},
                                             {"dog/1.png", "2 dog"},
                                             {"dog/young/1.png", "2 dog"}});
  CHECK(read_file(*this / "in/out/classes.txt") == "café\ncow\ndog\n");
}

TEST_CASE_FIXTURE(Workspace, "a split has one class list") {
  for (int i = 0; i < 10; ++i) write_images({fmt::format("{}/{}.png", i % 2, i)});
  output("convert in -o out --valid-fraction 0.5");
  CHECK(list("out") == Strings{"classes.txt", "train", "valid"});
  CHECK(output("count out/train out/valid") == "10\n");
}

TEST_CASE_FIXTURE(Workspace, "images may have no labels, with a hint if some lie unread") {
  write_images({"a.png", "b.png"});
  write_file(*this / "in/labels.CSV", "a.png,x\n");
  const Outcome outcome = run("convert in -o out");
  CHECK_CONTAINS(outcome.out, "images with no labels");
  CHECK_CONTAINS(outcome.err, "not read: \"labels.CSV\". If the labels are there");
  CHECK(feature("out", "image/filename").size() == 2);
  CHECK(output("cat out").find("image/text") == std::string::npos);
}

TEST_CASE_FIXTURE(Workspace, "a layout in doubt is refused, and --layout settles it") {
  write_images({"scans/1.png", "scans/2.png"});
  write_file(*this / "in/text/1.gt.txt", "x");
  CHECK_CONTAINS(run("convert in -o out").err, "Text files without an image: \"text/1.gt.txt\"");
  CHECK_CONTAINS(output("convert in -o out --layout images"), "Wrote 2 records");
}

}  // namespace headrace::testing
