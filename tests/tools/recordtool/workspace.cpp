#include "tests/tools/recordtool/workspace.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <headrace/headrace.hpp>

#include "png/writer.hpp"
#include "tests/lib/image/answers.hpp"

namespace headrace::testing {

Outcome Workspace::shell(const std::string& command) const {
  const ScratchFolder streams;
  const std::string line =
      fmt::format("cd '{}' && PATH='{}':$PATH && {{ {}\n}} >'{}' 2>'{}'", path(), RECORDTOOL_FOLDER,
                  command, streams / "out", streams / "err");
  const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe): one caller.
  Outcome outcome{WEXITSTATUS(status), read_file(streams / "out"), read_file(streams / "err")};
  // A sanitizer's report could otherwise pass for a failure that a test expects.
  CAPTURE(outcome.err);
  REQUIRE(outcome.err.find("Sanitizer") == std::string::npos);
  REQUIRE(outcome.err.find("runtime error") == std::string::npos);
  return outcome;
}

std::string Workspace::output(const std::string& arguments) const {
  const Outcome outcome = run(arguments);
  CAPTURE(arguments);
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

void Workspace::write_lines(const std::string& folder, int count) const {
  for (int i = 0; i < count; ++i) {
    write_file(*this / fmt::format("{}/{}.png", folder, i), line_png(i));
    write_file(*this / fmt::format("{}/{}.gt.txt", folder, i), fmt::format("line {}\n", i));
  }
}

void Workspace::write_images(const std::vector<std::string>& names) const {
  for (const std::string& name : names) write_file(*this / ("in/" + name), line_png());
}

void Workspace::write_numbered(const std::string& file, int count) const {
  RecordWriter writer(*this / file);
  for (int i = 0; i < count; ++i) writer.write(Example().set("id", i));
  writer.close();
}

std::vector<std::string> Workspace::list(const std::string& folder) const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(*this / folder)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> Workspace::feature(const std::string& records,
                                            const std::string& name) const {
  std::vector<std::string> values;
  for (const Element& row :
       tfrecord(*this / records).parse_example({{name, fixed<std::string>()}})) {
    values.push_back(row[0].item<std::string>());
  }
  return values;
}

ClassByImage Workspace::classes_in(const std::string& records) const {
  ClassByImage classes;
  for (const Element& row : tfrecord(*this / records)
                                .parse_example({{"image/filename", fixed<std::string>()},
                                                {"image/class/label", fixed<std::int64_t>()},
                                                {"image/class/text", fixed<std::string>()}})) {
    classes[row[0].item<std::string>()] =
        fmt::format("{} {}", row[1].item<std::int64_t>(), row[2].item<std::string>());
  }
  return classes;
}

std::string line_png(std::uint64_t seed, int height, int width) {
  return encode_png(noise_image({height, width, 1}, seed));
}

}  // namespace headrace::testing
