#include "tests/ocrtool/workshop.hpp"

namespace headrace::ocrtool {
namespace {

TEST_CASE("The manual's commands run, at a smaller size") {
  const std::string manual = testing::read_file(HEADRACE_MANUAL);
  const std::string_view opening = "```sh\n";
  const std::size_t first = manual.find(opening) + opening.size();
  std::string script = manual.substr(first, manual.find("```", first) - first);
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

}  // namespace
}  // namespace headrace::ocrtool
