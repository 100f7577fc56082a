#include "tests/tools/ocr/cli/workshop.hpp"
#include "tests/tools/ocr/data/toy_lines.hpp"

namespace headrace::ocrtool {
namespace {

std::string first_script_in(const std::string& page) {
  const std::string manual = testing::read_file(HEADRACE_DOCS "/" + page);
  const std::string_view opening = "```sh\n";
  const std::size_t first = manual.find(opening) + opening.size();
  return manual.substr(first, manual.find("```", first) - first);
}

TEST_CASE("The manual's commands run, at a smaller size") {
  std::string script = first_script_in("recogniser.md");
  const auto shrink = [&](std::string_view from, std::string_view to) {
    script.replace(script.find(from), from.size(), to);
  };
  shrink("--lines 500", "--lines 30");
  shrink("--max-seconds 600", "--max-steps 2 --hidden 8");

  const Outcome outcome = Workshop().shell(script);
  CAPTURE(outcome.errors);
  CHECK(outcome.status == 0);
  CHECK(outcome.output.c_str() == doctest::Contains("\nCER "));
  CHECK(outcome.output.c_str() == doctest::Contains("\nlines/line-000001.png\t"));
}

TEST_CASE("The commands for PAGE and ALTO run, at a smaller size") {
  const Workshop shop;
  for (int page = 1; page <= 12; ++page) {
    const std::string name = "export/" + std::to_string(page);
    testing::write_file(shop / (name + ".png"), ocr::toy::image(std::string(page, 'a')));
    testing::write_file(shop / (name + ".xml"),
                        R"(<alto><Page><TextLine HPOS="0" VPOS="0" WIDTH="16" HEIGHT="16">)"
                        R"(<String CONTENT="a"/></TextLine></Page></alto>)");
  }
  std::string script = "ln -s export more-pages\n" + first_script_in("pages.md");
  script.insert(script.find("--model-dir"), "--hidden 4 --max-steps 1 ");
  const Outcome outcome = shop.shell(script);
  CAPTURE(outcome.errors);
  CHECK(outcome.status == 0);
  CHECK(testing::read_file(shop / "read/12.xml").c_str() == doctest::Contains(" WC="));
}

TEST_CASE("The training manual's commands run, at a smaller size") {
  const Workshop shop;
  std::filesystem::create_directory(shop / "data");
  for (const char* name : {"data/train", "data/valid", "other-book"})
    shop.write_records(name, toy_examples(2, 1));
  const Outcome outcome =
      shop.shell("ocrtool() { command ocrtool \"$@\" --hidden 4 --batch-size 1 --max-steps 1; }\n" +
                 first_script_in("training.md"));
  CAPTURE(outcome.errors);
  CHECK(outcome.status == 0);
  CHECK(outcome.output.c_str() == doctest::Contains("\ntuned/last.safetensors: CER"));
  CHECK(outcome.output.c_str() == doctest::Contains("\nclassic/last.safetensors: CER"));
}

}  // namespace
}  // namespace headrace::ocrtool
