#include "tests/support/tfds.hpp"

#include <nlohmann/json.hpp>

#include "lib/image/codec.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

/// The folder "robot", whose one version has five episodes of `steps` steps.
void write_robot(const Workspace& workspace, int steps = 3) {
  const std::string step =
      tfds_dictionary({{"image", tfds_feature("Image", R"("shape": [8, 24, 1])")},
                       {"action", tfds_tensor("float16", "2")}});
  const std::string features =
      tfds_dictionary({{"steps", tfds_sequence(step)},
                       {"task", tfds_feature("ClassLabel", R"("numClasses": 2)")},
                       {"sound", tfds_feature("Audio", R"("lazyDecode": true)")}});
  const auto episode = [&](int task) {
    return Example()
        .set("task", task)
        .set("steps/image", Payloads(steps, line_png(task)))
        .set("steps/action", std::vector(2 * steps, 0.5F))
        .serialize();
  };
  write_tfds(workspace / "robot/1.0.0", features,
             {Payloads(2, episode(0)), Payloads(3, episode(1))});
  write_file(workspace / "robot/1.0.0/task.labels.txt", "pick\nplace\n");
}

TEST_CASE_FIXTURE(Workspace, "the commands understand a TFDS folder") {
  write_robot(*this);
  CHECK(output("count robot") == "5\n");
  CHECK(output("count robot --split 'train[1:-1]'") == "3\n");
  CHECK_CONTAINS(output("verify robot"), "5 intact records in 2 files, 0 faults");
  const std::string stats = output("stats robot");
  CHECK_CONTAINS(stats, "toy 1.0.0, with 5 in \"train\"");
  CHECK_CONTAINS(stats, "1 \"place\"");
  const Outcome shown = run("inspect robot --start 3 --decode");
  CHECK_CONTAINS(shown.out, "steps/action: float16[2, 3, 2]");
  CHECK_CONTAINS(shown.out, "steps/image: uint8[2, 3, 8, 24, 1]");
  CHECK_CONTAINS(shown.err, R"(the feature "sound" is left out)");
  CHECK(run("count robot/1.0.0/toy-train* --split train").status == 2);
}

TEST_CASE_FIXTURE(Workspace, "a sheet grows with the frames of episodes") {
  const auto width_for = [&](int steps) {
    write_robot(*this, steps);
    output("inspect robot --batch 1 --sheet sheet.png");
    Tensor pixels;
    image::decode(read_file(*this / "sheet.png"), {}, pixels);
    return pixels.shape()[1];
  };
  CHECK(width_for(6) > width_for(1));
}

TEST_CASE_FIXTURE(Workspace, "verify holds a TFDS folder to its counts and its features") {
  write_robot(*this);
  write_records(tfds_shard(*this / "robot/1.0.0", 1, 2), numbered_examples(1));
  const Outcome verified = run("verify robot --json");
  CHECK(verified.status == 1);
  const nlohmann::json faults = nlohmann::json::parse(verified.out)["faults"];
  REQUIRE(faults.size() == 2);
  CHECK(faults[0]["kind"] == "wrong_features");
  CHECK(faults[1]["kind"] == "wrong_count");
  CHECK_CONTAINS(run("count robot").err,
                 "the shard has 1 record, but dataset_info.json gives it 3");
}

TEST_CASE_FIXTURE(Workspace, "index makes the index of steps, in the cache") {
  write_robot(*this);
  CHECK_CONTAINS(shell("HEADRACE_CACHE_DIR=cache recordtool index robot").out,
                 "Indexed the steps of 5 episodes in 2 files");
  const std::vector<std::string> made = list("cache/steps");
  CHECK(made.size() == 2 + 1);  // With the lock.
  CHECK(shell("HEADRACE_CACHE_DIR=cache recordtool index --steps robot/1.0.0/toy-*").status == 0);
  CHECK(list("cache/steps") == made);
  CHECK(list("robot/1.0.0").size() == 5);
}

}  // namespace
}  // namespace headrace::testing
