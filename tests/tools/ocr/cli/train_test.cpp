#include <nlohmann/json.hpp>
#include <set>

#include "ocr/model/model_file.hpp"
#include "ocr/training/checkpoint.hpp"
#include "png/writer.hpp"
#include "tests/tools/ocr/cli/workshop.hpp"
#include "tests/tools/ocr/data/toy_lines.hpp"

namespace headrace::ocrtool {
namespace {

using doctest::Contains;
namespace toy = ocr::toy;

TEST_CASE("train writes its best and last models, and eval agrees with its figure") {
  const Workshop shop;
  shop.write_records("train", toy_examples(20, 1));
  shop.write_records("valid", toy_examples(4, 2));
  const std::string command = "train --train train --valid valid --model-dir m --json" + tiny_model;
  const Outcome trained = shop.run(command + "--epochs 3");
  REQUIRE(trained.status == 0);
  const auto result = nlohmann::json::parse(trained.output);
  CHECK(result.at("steps") == 15);
  CHECK(result.at("model") == "m/best.safetensors");
  CHECK(ocr::load_model(shop / "m/last.safetensors").alphabet == U"abc");
  const Outcome measured = shop.run("eval --device cpu --model m valid --json");
  CHECK(nlohmann::json::parse(measured.output).at("cer") == result.at("valid_cer"));
}

TEST_CASE("train names the lines and characters that it cannot learn") {
  const Workshop shop;
  std::vector<Example> lines = toy_examples(6, 1);
  lines.push_back(toy::example("long\x1b[2J.png", "a", "abcabcabcabc"));
  lines.push_back(toy::example("", "a", "abc").set("image/encoded", toy::blank_image(5, 48)));
  shop.write_records("train", lines);
  shop.write_records("valid", {toy::example("v.png", "abc", "a\u017f\u017f\x1b")});
  const Outcome outcome =
      shop.run("train --train train --valid valid --model-dir m --epochs 2 --json" + tiny_model);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.errors.c_str() == Contains("long\\x1b[2J.png: needs 12 frames"));
  CHECK(outcome.errors.c_str() == Contains("train, record 7: needs 3 frames"));
  CHECK(outcome.errors.c_str() ==
        Contains("U+001B x 1, first in v.png\n  \u017f (U+017F) x 2, first in v.png"));
  CHECK(outcome.errors.find('\x1b') == std::string::npos);
  CHECK(nlohmann::json::parse(outcome.output).at("skipped_lines") == 4);
}

TEST_CASE("train lists only the first of many lines that it cannot learn") {
  const Workshop shop;
  std::vector<Example> lines = toy_examples(2, 1);
  lines.resize(42, toy::example("long.png", "a", "abcabcabcabc"));
  shop.write_records("train", lines);
  const Outcome outcome = shop.run("train --train train --model-dir m --max-steps 1" + tiny_model);
  CHECK(outcome.errors.c_str() == Contains("\n  and 30 more\n"));
}

TEST_CASE("train composes accents, finds the direction, and takes other keys and a time limit") {
  const Workshop shop;
  shop.write_records("train",
                     {Example().set("png", toy::image("abc")).set("truth", "\u05d0\u05d1e\u0301")});
  const Outcome outcome = shop.run(
      "train --train train --model-dir m --image-key png --text-key truth --max-seconds 0.01" +
      tiny_model);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.output.c_str() == Contains("m/last.safetensors: CER"));
  CHECK(!std::filesystem::exists(shop / "m/best.safetensors"));
  const ocr::Model model = ocr::load_model(shop / "m");
  CHECK(model.alphabet == U"\u00e9\u05d0\u05d1");
  CHECK(model.framing.right_to_left);
}

/// Toy words in which "a" is a Hebrew letter and the other two are digits.
std::vector<Example> numbered_hebrew(int count, std::uint64_t seed) {
  std::vector<Example> lines;
  for (const std::string& word : toy::texts(count, seed)) {
    std::string text;
    std::string shown;  // From the left. Each letter or number goes before those read so far.
    std::ptrdiff_t digits = 0;
    for (const char letter : word) {
      text += letter == 'a' ? "\u05d0" : letter == 'b' ? "1" : "2";
      shown.insert(shown.begin() + (letter == 'a' ? 0 : digits), letter);
      digits = letter == 'a' ? 0 : digits + 1;
    }
    lines.push_back(toy::example(word, shown, text));
  }
  return lines;
}

TEST_CASE("Numbers in right-to-left lines are learnt, and fine-tuning keeps the direction") {
  const Workshop shop;
  shop.write_records("hebrew", numbered_hebrew(40, 1));
  shop.write_records("valid", numbered_hebrew(20, 2));
  shop.write_records("latin", toy_examples(4, 1));
  const std::string first =
      "train --train hebrew --valid valid --model-dir m --json --max-steps 200" + tiny_model;
  const Outcome trained = shop.run(first);
  REQUIRE_MESSAGE(trained.status == 0, trained.errors);
  CHECK(nlohmann::json::parse(trained.output).at("valid_cer") < 0.03);
  const ocr::Model model = ocr::load_model(shop / "m");
  CHECK(model.bidirectional);
  CHECK(!model.language.counts().empty());
  shop.refuses(first + "--direction ltr", 1, "--direction was rtl, and is now ltr");

  const std::string tune = "train --train latin --init-from m --max-steps 1 --device cpu ";
  CHECK(shop.run(tune + "--model-dir kept").errors.c_str() ==
        Contains("keeps reading from the right"));
  CHECK(ocr::load_model(shop / "kept").framing.right_to_left);
  CHECK(shop.run(tune + "--model-dir turned --direction ltr --language-weight 0").errors.c_str() ==
        Contains("mirrored"));
  const ocr::Model turned = ocr::load_model(shop / "turned");
  CHECK(!turned.framing.right_to_left);
  CHECK(turned.language.counts().empty());
}

TEST_CASE("A page is named by train, eval and predict, and is not read") {
  const Workshop shop;
  constexpr std::size_t side = 200;
  std::vector<std::uint8_t> page(side * side);
  for (std::size_t i = 0; i < page.size(); ++i) {
    page[i] = i / side % 40 >= 10 && i / side % 40 < 30 && i % 10 >= 6 ? 0 : 255;
  }
  std::vector<Example> lines = toy_examples(3, 1);
  lines.push_back(toy::example("page.png", "a", "abc")
                      .set("image/encoded", encode_png(Tensor(page, {side, side, 1}))));
  shop.write_records("lines", lines);
  for (const auto& [command, status] :
       {std::pair("train --train lines --model-dir m --max-steps 2" + tiny_model, 0),
        {"eval --device cpu --model m lines", 0},
        {"predict --device cpu --model m lines", 1}}) {
    const Outcome outcome = shop.run(command);
    CHECK(outcome.status == status);
    CHECK(outcome.errors.c_str() == Contains("shows several lines of text"));
  }
}

TEST_CASE("The classic preset sets model and recipe, and flags on either side override it") {
  const Workshop shop;
  shop.write_records("train", toy_examples(2, 1));
  const Outcome outcome = shop.run(
      "train --train train --model-dir m --device cpu --max-steps 1 --hidden 4 --preset classic "
      "--batch-size 1 --augment");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.output.c_str() == Contains("label error rate"));
  const ocr::Checkpoint saved =
      ocr::parse_checkpoint(testing::read_file(shop / "m/checkpoint-000000001.ckpt"));
  CHECK(saved.model.architecture() ==
        ocr::Architecture{
            .features = 48, .hidden = 4, .layers = 1, .classes = 4, .cell = ocr::Cell::grid2lstm});
  CHECK(saved.model.framing == ocr::Framing{.height = 48, .columns = 1, .width = 1596});
  CHECK(saved.model.beam_width == 100);
  const ocr::Settings recipe{{"--optimizer", "momentum"}, {"--learning-rate", "0.001"},
                             {"--schedule", "constant"},  {"--weight-decay", "0"},
                             {"--clip-norm", "0"},        {"--dropout", "0"},
                             {"--augment", "on"}};
  for (const auto& setting : recipe) CHECK(saved.settings.at(setting.first) == setting.second);
}

TEST_CASE("The classic preset's loss falls on real lines" * testing::needs_outside_data()) {
  std::set<std::filesystem::path> images;
  for (const auto& entry :
       std::filesystem::directory_iterator(testing::outside("data/lines/fraktur/train"))) {
    if (entry.path().extension() == ".png") images.insert(entry);
  }
  std::vector<Example> lines;
  for (std::filesystem::path path : images) {
    if (lines.size() == 2) break;
    lines.push_back(Example().set("image/encoded", testing::read_file(path)));
    lines.back().set("image/text", testing::read_file(path.replace_extension(".txt")));
  }
  const Workshop shop;
  shop.write_records("train", lines);
  const auto loss_up_to = [&](const std::string& steps) {
    const Outcome outcome = shop.run(
        "train --train train --model-dir m --device cpu --preset classic --hidden 16 --batch-size "
        "1 --beam-width 1 --max-steps " +
        steps);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return std::stod(outcome.errors.substr(outcome.errors.rfind("loss ") + 5));
  };
  const double at_first = loss_up_to("2");
  CHECK(loss_up_to("14") < 0.8 * at_first);
}

TEST_CASE("train refuses bad data before it makes a directory") {
  const Workshop shop;
  const auto refuses = [&](const char* name, const std::vector<Example>& lines, const char* words) {
    shop.write_records(name, lines);
    shop.refuses("train --model-dir m --max-steps 1" + tiny_model + "--train " + name, 1, words);
  };
  const auto with_image = [](const std::string& bytes) {
    return toy::example("x.png", "a", "a").set("image/encoded", bytes);
  };
  refuses("none", {}, "no records in \"none\"");
  refuses("blank", {toy::example("", "a", "")}, "Every transcription is empty");
  refuses("crowded", {toy::example("", "a", "abcabcabcabc")}, "No line is left");
  refuses("untranscribed", {Example().set("image/encoded", toy::image("a"))}, "image/text");
  refuses("latin1", {toy::example("", "a", "\xfc")}, "UTF-8");
  refuses("cut", {with_image(toy::image("abc").substr(0, 60))}, "cut: record 0");
  refuses("wide", {with_image(toy::blank_image(501, 1))}, "x.png is 501 pixels wide and 1 high");
  CHECK(!std::filesystem::exists(shop / "m"));

  shop.write_records("good", toy_examples(1, 1));
  shop.refuses("train --train good --model-dir good/m" + tiny_model, 1, "cannot write models");
}

TEST_CASE("Bad usage ends with status 2, and each command's help has an example") {
  const Workshop shop;
  shop.refuses("train --train x", 2, "--model-dir");
  for (const std::string flag : {"--max-steps 0", "--max-seconds nan", "--device gpu",
                                 "--dropout 1", "--patience 3", "--preset modern", "--direction up",
                                 "--language-weight 3", "--seed -1", "--text-key image/encoded"}) {
    shop.refuses("train --train x --model-dir m " + flag, 2,
                 flag.substr(0, flag.find(' ')).c_str());
  }
  for (const std::string command : {"synth", "train", "eval", "predict"}) {
    const Outcome help = shop.run(command + " --help");
    CHECK(help.status == 0);
    CHECK(help.output.c_str() == Contains(("Example:\n  ocrtool " + command).c_str()));
  }
}

}  // namespace
}  // namespace headrace::ocrtool
