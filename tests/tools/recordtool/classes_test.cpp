// How convert numbers classes.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>

#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

class ClassWorkspace : public Workspace {
 public:
  /// Converts a.png, b.png and so on, with these labels.
  Outcome convert(const std::vector<std::string>& labels, const std::string& flags = "") const {
    for (const char* folder : {"in", "out"}) std::filesystem::remove_all(*this / folder);
    std::string table = "file;label\n";
    for (char name = 'a'; const std::string& label : labels) {
      write_images({fmt::format("{}.png", name)});
      table += fmt::format("{}.png;{}\n", name++, label);
    }
    write_file(*this / "labels.csv", table);
    return run("convert in -o out --labels labels.csv --label-type class " + flags);
  }

  /// As in "0 cat, 1 dog", in the order of the images' paths.
  std::string classes() const {
    std::string all;
    for (const auto& [image, name] : classes_in("out")) all += (all.empty() ? "" : ", ") + name;
    return all;
  }
};

}  // namespace

TEST_CASE_FIXTURE(ClassWorkspace, "a whole number keeps its value, however it is written") {
  CHECK(convert({"12", "12.0", "4,0", "0E+00", "2.000000000000000000e+01", "007"}).err == "");
  CHECK(classes() == "12 12, 12 12, 4 4, 0 0, 20 20, 7 007");

  write_images({"x/100/a.png", "x/020/a.png", "x/3/a.png"});
  CHECK(run("convert in/x -o out --force").err == "");
  CHECK(classes() == "20 020, 100 100, 3 3");
}

TEST_CASE_FIXTURE(ClassWorkspace, "a stray cell stops the run, and never renumbers the rest") {
  for (const std::string stray : {"NA", "?", "-1", "2.5", "1,000", "1e1", "3x", "20240131"}) {
    CAPTURE(stray);
    const Outcome refused = convert({"11", "2", stray});
    CHECK(refused.status == 1);
    CHECK_CONTAINS(refused.err, "c.png: its label \"" + stray + "\" is not a whole number");
    CHECK_FALSE(std::filesystem::exists(*this / "out"));
  }
  CHECK_CONTAINS(convert({"11", "nan", "2"}, "--skip-bad").err, "left out: in/b.png");
  CHECK(classes() == "11 11, 2 2");

  std::vector<std::string> one_class(9, "5");
  one_class.emplace_back("five");
  CHECK(convert(one_class).status == 1);

  CHECK_CONTAINS(convert({"NA", "#REF!", "#1"}, "--skip-bad").err, "is a spreadsheet's error");
  CHECK(classes() == "1 NA, 0 #1");
}

TEST_CASE_FIXTURE(ClassWorkspace, "a mixture of numbers and names is pointed out") {
  CHECK_CONTAINS(convert({"ace", "king", "9"}).err, "do not keep their value: \"9\"");
  CHECK(classes() == "1 ace, 2 king, 0 9");

  write_images({"x/10/a.png", "x/2/a.png", "x/+/a.png"});
  CHECK_CONTAINS(run("convert in/x -o out --force").err, "numbered from 11: \"+\"");
  CHECK(classes() == "11 +, 10 10, 2 2");
}

TEST_CASE_FIXTURE(ClassWorkspace, "classes that differ in case or punctuation are pointed out") {
  const std::string warnings = convert({"sea lion", "Sea_Lion", "Été", "été!", "seal"}).err;
  CHECK_CONTAINS(warnings, R"("Sea_Lion" and "sea lion" differ only in case or punctuation)");
  CHECK_CONTAINS(warnings, R"("Été" and "été!" differ only)");
  CHECK(convert({"+", "-", "?", "1.5", "1-5", "ete", "été"}).err == "");
}

TEST_CASE_FIXTURE(ClassWorkspace, "--classes gives the numbers, and is the list that is written") {
  write_file(*this / "list", "\xef\xbb\xbfzebra \r\nant\r\ncafe\xcc\x81\r\n7\r\n#N/A\r\n\r\n");
  CHECK(convert({"café", "zebra", "7.0", "#N/A"}, "--classes list").err == "");
  CHECK(classes() == "2 café, 0 zebra, 3 7, 4 #N/A");
  CHECK(read_file(*this / "out/classes.txt") == "zebra\nant\ncafé\n7\n#N/A\n");

  write_images({"x/ant/a.png"});
  CHECK_CONTAINS(run("convert in/x -o out --force --classes out/classes.txt").err,
                 "\"zebra\" is class 0, though no image has it");
  CHECK(classes() == "1 ant");

  CHECK_CONTAINS(convert({"ant", "Zebra"}, "--classes list").err,
                 "\"Zebra\" is not a line of list");
  CHECK(convert({"ant", "1"}, "--classes list --skip-bad").status == 0);
  CHECK(classes() == "1 ant");
}

TEST_CASE_FIXTURE(ClassWorkspace, "a class list that leaves a number in doubt is refused") {
  for (const auto& [list, reason] : std::map<std::string, std::string>{
           {"ant\n\nbee\n", "list: line 2 is blank"},
           {"ant\nbee\nant\n", "\"ant\" is in line 1 and in line 3"},
           {"Class name\nant\nbee\n", "line 1: \"Class name\" looks like a heading"},
           {"ant\nbee\ncaf\xe9\n", "list: it is not UTF-8"},
           {"\n", "list: it is empty"}}) {
    write_file(*this / "list", list);
    const Outcome outcome = convert({"ant", "bee"}, "--classes list");
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, reason);
  }
}

}  // namespace headrace::testing
