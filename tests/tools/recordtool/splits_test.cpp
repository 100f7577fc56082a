// convert on a folder of splits.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using Entries = std::vector<std::string>;

class SplitWorkspace : public Workspace {
 public:
  /// Converts these folders alone, with an image in each.
  Outcome convert(const Entries& folders, const std::string& flags = "") const {
    for (const char* old : {"in", "out"}) std::filesystem::remove_all(*this / old);
    for (const std::string& folder : folders) write_images({folder + "/1.png"});
    return run("convert in -o out " + flags);
  }
};

}  // namespace

TEST_CASE_FIXTURE(SplitWorkspace, "splits are written apart, and numbered from one list") {
  const Outcome outcome = convert({"Training/elk", "Training/fox", "Training/owl/young",
                                   "validation/owl", "dev2/fox", "testset/bat"},
                                  "--json");
  CHECK(nlohmann::json::parse(outcome.out)["splits"] ==
        Entries{"Training", "dev2", "testset", "validation"});
  CHECK(outcome.err == "warning: the split \"testset\" has classes that training lacks: \"bat\"\n");
  CHECK(list("out") == Entries{"Training", "classes.txt", "dev2", "testset", "validation"});
  CHECK(classes_in("out/Training").at("Training/owl/young/1.png") == "3 owl");
  CHECK(classes_in("out/validation") == ClassByImage{{"validation/owl/1.png", "3 owl"}});
  CHECK(classes_in("out/dev2") == ClassByImage{{"dev2/fox/1.png", "2 fox"}});
}

TEST_CASE_FIXTURE(SplitWorkspace, "a split with no labels is kept, and its wrapper is no class") {
  for (const std::string test : {"test", "test/test", "test/images"}) {
    CAPTURE(test);
    CHECK_CONTAINS(convert({"train/train/bus", "train/train/train", test, "."}).err,
                   "no image in the split \"test\" has a label");
    CHECK(read_file(*this / "out/classes.txt") == "bus\ntrain\n");
    CHECK(feature("out/test", "image/filename") == Entries{test + "/1.png"});
    CHECK(output("cat out/test").find("image/class") == std::string::npos);
  }
  CHECK_CONTAINS(run("convert in -o out --force").err, "in/1.png: it is in no split's folder");
}

TEST_CASE_FIXTURE(SplitWorkspace, "splits of transcribed lines stay apart") {
  write_lines("in/train/book", 3);
  write_lines("in/valid", 2);
  CHECK(run("convert in -o out").err == "");
  CHECK(feature("out/train", "image/text").size() == 3);
  CHECK(feature("out/valid", "image/text").size() == 2);

  CHECK_CONTAINS(run("convert in -o mixed --valid-fraction 0.5").err, "--splits none");
  output("convert in -o mixed --splits none");
  CHECK(output("count mixed") == "5\n");

  std::filesystem::rename(*this / "in/valid", *this / "in/held_out");
  CHECK_CONTAINS(run("convert in -o other").err, "may or may not be splits");
}

TEST_CASE_FIXTURE(SplitWorkspace, "--valid-fraction divides the training split alone") {
  write_lines("in/train", 30);
  write_lines("in/test", 10);
  output("convert in -o out --valid-fraction 0.3");
  CHECK(output("count out/test") == "10\n");
  CHECK(output("count out/train out/valid") == "30\n");
  for (const std::string& image : feature("out/valid", "image/filename")) {
    CHECK(image.starts_with("train/"));
  }
}

TEST_CASE_FIXTURE(SplitWorkspace, "splits take one label file, or one each") {
  write_images({"train/1.png", "train/2.png", "val/1.png", "test/1.png"});
  write_file(*this / "all.csv", "train/1.png,elk\ntrain/2.png,owl\nval/1.png,owl\n");
  write_file(*this / "in/train.txt", "1 elk\n2 owl\n");
  write_file(*this / "in/val.txt", "1.png owl\n9.png owl\n");
  output("convert in -o one --labels all.csv --label-type class");
  const Outcome each = run("convert in -o each --labels 'in/{split}.txt' --label-type class");
  CHECK_CONTAINS(each.err, "in/val.txt: line 2: 9.png: no image has its name");
  CHECK_CONTAINS(each.err, "in/test.txt: there is no such file");
  CHECK(classes_in("one/val") == ClassByImage{{"val/1.png", "1 owl"}});
  CHECK(shell("diff -r one each").status == 0);
  CHECK_CONTAINS(run("convert in -o x --labels '{split}.tsv'").err, "for any of the splits");
  CHECK_CONTAINS(run("convert in -o x --labels in/train.txt").err, "Give more of its path");

  write_file(*this / "val.csv", "data/val/1.png,owl\n");
  CHECK(run("convert in/train -o x --labels val.csv").status == 1);
  output("convert in/val -o x --labels val.csv");
}

TEST_CASE_FIXTURE(SplitWorkspace, "folders that may be splits or classes are refused") {
  for (const Entries& folders : std::vector<Entries>{{"train", "val", "extra"},
                                                     {"segTrain/elk", "seg_test/elk"},
                                                     {"negative_test", "positive_test"},
                                                     {"train/elk", "train/owl", "holdout/elk"}}) {
    CAPTURE(folders[0]);
    const Outcome refused = convert(folders);
    CHECK(refused.status == 1);
    CHECK_CONTAINS(refused.err, "may or may not be splits");
  }
  output("convert in -o out --splits folders");
  CHECK(classes_in("out/holdout") == ClassByImage{{"holdout/elk/1.png", "0 elk"}});
  for (const char* flags : {"--splits none", "--layout classes"}) {
    CHECK(convert({"test", "train"}, flags).err == "");
    CHECK(classes_in("out") == ClassByImage{{"test/1.png", "0 test"}, {"train/1.png", "1 train"}});
  }
}

TEST_CASE_FIXTURE(SplitWorkspace, "splits further down are not mixed") {
  CHECK_CONTAINS(convert({"elk/train", "elk/test", "owl/train"}).err, "in/elk: its folders");
  CHECK_CONTAINS(convert({"a/b/train/elk", "a/b/val/elk"}).err, "in/a/b: its folders");
  CHECK_CONTAINS(convert({"fold1/train", "fold1/val"}, "--splits folders").err, "would be mixed");
}

TEST_CASE_FIXTURE(SplitWorkspace, "classes that resemble splits are pointed out") {
  CHECK_CONTAINS(convert({"bus", "train"}).err, "\"train\" is not taken for a split");
  CHECK(classes_in("out").at("train/1.png") == "1 train");
  CHECK_CONTAINS(convert({"a/elk", "a/owl", "b/owl"}).err, "as splits do");
  CHECK(convert({"elk/images", "owl/images"}).err == "");
  CHECK(convert({"bullet_train", "contest", "elk", "strain", "test_tube"}).err == "");

  convert({"val/elk", "val/owl"});
  CHECK_CONTAINS(run("convert in/val -o alone").err, "are numbered by themselves");
}

TEST_CASE_FIXTURE(SplitWorkspace, "--force leaves no shard whose classes the new list misnames") {
  convert({"train/elk", "train/owl", "test/owl"});
  output("convert in -o flat --splits none");
  output("convert in -o flat --force");
  CHECK(list("flat") == Entries{"classes.txt", "test", "train"});

  std::filesystem::remove_all(*this / "in/test");
  CHECK_CONTAINS(run("convert in -o out --force").err, "left beside the shards: \"test\"");
  write_images({"train/bat/1.png"});
  CHECK_CONTAINS(run("convert in -o out --force").err, "out/test: its shards would stay");
  CHECK(read_file(*this / "out/classes.txt") == "elk\nowl\n");
}

}  // namespace headrace::testing
