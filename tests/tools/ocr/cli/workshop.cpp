#include "tests/tools/ocr/cli/workshop.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "tests/tools/ocr/data/toy_lines.hpp"

namespace headrace::ocrtool {

Outcome Workshop::shell(const std::string& script) const {
  const std::string command =
      fmt::format("set -e; cd '{}'; PATH='{}':$PATH; exec >.output 2>.errors; {}", path(),
                  HEADRACE_TOOL_PATH, script);
  const int status = std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe): one thread.
  const std::string errors = testing::read_file(*this / ".errors");
  // A sanitizer also exits with 1, which many tests expect.
  CHECK_MESSAGE(errors.find("Sanitizer") == std::string::npos, errors);
  CHECK_MESSAGE(errors.find("runtime error") == std::string::npos, errors);
  return {WEXITSTATUS(status), testing::read_file(*this / ".output"), errors};
}

void Workshop::refuses(const std::string& arguments, int status, const char* words) const {
  CAPTURE(arguments);
  const Outcome outcome = run(arguments);
  CHECK(outcome.status == status);
  CHECK(outcome.output.empty());
  CHECK(outcome.errors.c_str() == doctest::Contains(words));
}

void Workshop::write_records(const std::string& name, const std::vector<Example>& examples) const {
  RecordWriter writer(*this / name);
  for (const Example& example : examples) writer.write(example);
  writer.close();
}

std::vector<Example> toy_examples(int count, std::uint64_t seed) {
  std::vector<Example> examples;
  for (const std::string& word : ocr::toy::texts(count, seed)) {
    examples.push_back(ocr::toy::example(word + ".png", word, word));
  }
  return examples;
}

}  // namespace headrace::ocrtool
