#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "ocr/model/model_file.hpp"
#include "tests/tools/ocr/cli/training_shop.hpp"
#include "tests/tools/ocr/data/toy_lines.hpp"

namespace headrace::ocrtool {
namespace {

namespace fs = std::filesystem;
using doctest::Contains;

/// Kills run after run, each a little further on, until one finishes or `steps` are saved. Returns
/// how many kills left a checkpoint half written.
int kill_repeatedly(const TrainingShop& shop, const std::string& flags, std::int64_t steps,
                    Random random) {
  int torn = 0;
  while (shop.saved_step() < steps) {
    const std::int64_t target = std::min(shop.saved_step() + 1 + random.below(steps / 2), steps);
    Background trainer(shop, "ocrtool " + TrainingShop::command(flags));
    const bool running = trainer.wait_until([&] { return shop.saved_step() >= target; });
    if (torn == 0) {
      trainer.wait_until([&] { return !shop.names(".ckpt.unfinished").empty(); });
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(4'000)));
    }
    trainer.end_by(SIGKILL);
    torn += static_cast<int>(shop.names(".ckpt.unfinished").size());
    for (const std::string& name : shop.names(".safetensors")) {
      if (!name.starts_with('.')) CHECK_NOTHROW(ocr::load_model(shop / ("m/" + name)));
    }
    if (!running) break;
  }
  return torn;
}

TEST_CASE("A run that is killed again and again ends exactly as an unbroken one") {
  const TrainingShop shop;
  std::string flags = "--threads 2 --valid-steps 4 --checkpoint-steps 3 ";
  bool stops_early = false;
  SUBCASE("at a limit of steps") { flags += "--max-steps 35 --patience 0"; }
  SUBCASE("at a limit of epochs") { flags += "--epochs 5 --patience 20"; }
  SUBCASE("by stopping early") {
    flags += "--max-steps 1000 --patience 5";
    stops_early = true;
  }
  nlohmann::json unbroken = shop.train(flags, "", "unbroken");
  REQUIRE(unbroken.at("stopped_early") == stops_early);
  // On a fast disk or a busy machine, a whole run may pass without a kill inside a checkpoint.
  int torn = 0;
  for (std::uint64_t seed = 0; seed < 20 && torn == 0; ++seed) {
    fs::remove_all(shop / "m");
    torn = kill_repeatedly(shop, flags, unbroken.at("steps"), Random(seed).child(flags.size()));
  }
  CHECK(torn > 0);

  nlohmann::json broken = shop.train(flags);
  for (const char* key : {"model", "seconds", "input_wait"}) broken[key] = unbroken[key];
  CHECK(broken == unbroken);
  CHECK((shop.read("m/last.safetensors") == shop.read("unbroken/last.safetensors")));
  CHECK((shop.read("m/best.safetensors") == shop.read("unbroken/best.safetensors")));
  CHECK(shop.names("checkpoint") == shop.names("checkpoint", "unbroken"));
  CHECK(shop.names("unfinished").empty());
  const auto without_images = [](std::vector<std::string> events) {
    std::erase_if(events, [](const std::string& event) { return event.ends_with("image"); });
    return events;
  };
  CHECK(without_images(shop.events()) == without_images(shop.events("unbroken")));
}

TEST_CASE("A running trainer shows its events and holds its directory, and saves at a signal") {
  for (const int signal : {SIGINT, SIGTERM}) {
    const TrainingShop shop;
    const std::string flags = "--max-steps 1000000 --valid-steps 1000000 --checkpoint-seconds 1e6";
    Background trainer(shop, "ocrtool " + TrainingShop::command(flags));
    REQUIRE(trainer.wait_until([&] {
      const std::vector<std::string> files = shop.names("tfevents");
      return !files.empty() && shop.read("m/" + files[0]).find("train/loss") != std::string::npos;
    }));
    shop.refuses(TrainingShop::command(flags), 1,
                 fmt::format("m is in use by another trainer (process {})", trainer.id()).c_str());
    CHECK(shop.saved_step() == 0);
    CHECK(trainer.end_by(signal) == signal);
    CHECK(shop.read(".background").c_str() == Contains("Stopped and saved at step"));
    const std::int64_t saved = shop.saved_step();
    CHECK(saved >= 10);
    CHECK(
        shop.train(fmt::format("--max-steps {}", saved + 1), "Continuing from step").at("steps") ==
        saved + 1);
  }
}

TEST_CASE("A finished run stays as it is, until a limit is raised") {
  const TrainingShop shop;
  const nlohmann::json first = shop.train("--max-steps 10");
  const std::string best = shop.read("m/best.safetensors");
  const std::vector<std::string> events = shop.events();
  for (const char* tag :
       {"train/loss", "train/learning_rate", "train/lines_per_second", "train/input_wait",
        "valid/cer", "samples/4/image", "samples/4/reading"}) {
    CHECK_MESSAGE(std::ranges::count(events, fmt::format("10 {}", tag)) == 1, tag);
  }

  fs::remove(shop / "m/best.safetensors");
  CHECK(shop.train("--max-steps 10", "already finished, at step 10") == first);
  CHECK((shop.read("m/best.safetensors") == best));
  CHECK(shop.events() == events);

  fs::rename(shop / "m", shop / "moved");
  const nlohmann::json more =
      shop.train("--epochs 4 --dropout 0", "--dropout was 0.2, and is now 0", "moved");
  CHECK(more.at("steps") == 22);
  CHECK(more.at("seconds") > first.at("seconds"));
}

TEST_CASE("Seconds count across resumes, and bring checkpoints") {
  const TrainingShop shop;
  const nlohmann::json first = shop.train(
      "--max-seconds 0.1 --checkpoint-seconds 0.001 --keep-checkpoints 2 --valid-steps 1000000");
  CHECK(shop.names("checkpoint").size() == (first.at("steps") > 1 ? 2 : 1));
  CHECK(shop.train("--max-seconds 0.1", "already finished") == first);
}

TEST_CASE("A damaged checkpoint gives way to the one before") {
  const TrainingShop shop;
  const std::string flags = "--max-steps 20 --checkpoint-steps 5";
  shop.train(flags);
  const std::string last = shop.read("m/last.safetensors");
  const std::vector<std::string> events = shop.events();
  const std::vector<std::string> kept{"checkpoint-000000010.ckpt", "checkpoint-000000015.ckpt",
                                      "checkpoint-000000020.ckpt"};
  REQUIRE(shop.names("checkpoint") == kept);

  fs::resize_file(shop / ("m/" + kept[2]), 5'000);
  const std::string event_file = shop / ("m/" + shop.names("tfevents").at(0));
  fs::resize_file(event_file, fs::file_size(event_file) - 3);
  shop.train(flags, "warning: passing over the damaged m/checkpoint-000000020.ckpt");
  CHECK((shop.read("m/last.safetensors") == last));
  CHECK(shop.events() == events);
  CHECK(shop.names(".damaged").size() == 1);

  for (const std::string& name : kept) fs::resize_file(shop / ("m/" + name), 0);
  shop.refuses(TrainingShop::command(flags), 1, "Every checkpoint in m is damaged");
  for (const std::string& name : kept) fs::remove(shop / ("m/" + name));
  shop.refuses(TrainingShop::command(flags), 1, "m already holds a model");
  CHECK((shop.read("m/last.safetensors") == last));
}

TEST_CASE("Another model or other data is refused, with what differs") {
  const TrainingShop shop;
  shop.train("--max-steps 2");
  const auto refuses = [&](const std::string& flags, const char* words) {
    shop.refuses(TrainingShop::command("--max-steps 4 " + flags), 1, words);
  };
  refuses("--width 64 --seed 1", "--width was 0, and is now 64\n  --seed was 0, and is now 1");
  refuses("--batch-size 2", "--batch-size was 4, and is now 2");
  refuses("--valid train", "--valid had 4 lines, and now has 26");

  const auto refuses_lines = [&](const std::function<void(std::vector<Example>&)>& change,
                                 const char* words) {
    std::vector<Example> lines = toy_examples(22, 1);
    change(lines);
    fs::remove(shop / "train");
    shop.write_records("train", lines);
    refuses("", words);
  };
  refuses_lines([](auto& lines) { lines.pop_back(); }, "--train had 22 lines, and now has 21");
  refuses_lines([](auto& lines) { lines[3].set("image/text", "az"); },
                "other transcriptions\n  --train has 1 new character: z (U+007A)");
  refuses_lines([](auto& lines) { lines[3].set("image/encoded", ocr::toy::image("a")); },
                "--train has other images");
  refuses_lines([](auto& lines) { std::ranges::reverse(lines); }, "in another order");
  refuses_lines([](auto& lines) { lines[3].set("more", 1); }, "the files of --train differ");
  CHECK(shop.saved_step() == 2);
}

TEST_CASE("--init-from takes a model's shape and skill, and grows its alphabet") {
  const TrainingShop shop;
  const nlohmann::json base = shop.train("--max-steps 100", "", "base");
  REQUIRE(base.at("valid_cer") < 0.2);
  shop.write_records("more", {ocr::toy::example("", "abc", "Abc")});
  const std::string tune =
      "train --train more --valid valid --model-dir m --device cpu --json --init-from base ";
  shop.refuses(tune + "--hidden 8", 1, "--hidden was 16, and is now 8");
  const Outcome tuned = shop.run(tune + "--max-steps 2");
  CHECK(tuned.errors.c_str() == Contains("with 1 new character: A (U+0041)"));
  CHECK(nlohmann::json::parse(tuned.output).at("valid_cer") <= base.at("valid_cer"));
  CHECK(ocr::load_model(shop / "m").alphabet == U"abcA");

  fs::remove_all(shop / "base");
  CHECK(nlohmann::json::parse(shop.run(tune + "--max-steps 3").output).at("steps") == 3);
}

TEST_CASE("A full disk or a read-only directory is a clear error, and loses no checkpoint") {
  const TrainingShop shop;
  shop.train("--max-steps 4");
  const std::string before = shop.read("m/checkpoint-000000004.ckpt");
  const auto fails = [&](const std::string& prefix, const char* words) {
    const Outcome outcome =
        shop.shell(prefix + " ocrtool " + TrainingShop::command("--max-steps 8"));
    CHECK(outcome.status == 1);
    CHECK(outcome.errors.c_str() == Contains(words));
    CHECK(shop.names("checkpoint").size() == 1);
    CHECK((shop.read("m/checkpoint-000000004.ckpt") == before));
  };
  // A limit on the size of files fails a write part of the way, as a full disk does.
  fails("ulimit -f 32;",
        "m/checkpoint-000000008.ckpt: cannot write the file: File too large.\nOnce that is put "
        "right, "
        "the run can continue from its checkpoint at step 4.");
  fails("ulimit -f 1;", ".ocrtool: cannot write it: File too large");

  fs::permissions(shop / "m", fs::perms::owner_read | fs::perms::owner_exec);
  fails(geteuid() == 0 ? "setpriv --bounding-set -dac_override" : "",
        "m: cannot write models there: Permission denied");
  fs::permissions(shop / "m", fs::perms::owner_all);
  CHECK(shop.train("--max-steps 8", "Continuing from step 4").at("steps") == 8);
  CHECK(std::ranges::count(shop.events(), "8 valid/cer") == 1);
}

}  // namespace
}  // namespace headrace::ocrtool
