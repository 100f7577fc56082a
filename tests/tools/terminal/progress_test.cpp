#include "lib/base/progress.hpp"

#include <doctest/doctest.h>

namespace headrace::terminal {

TEST_CASE("the progress line has a bar, the count, the rate, the time left and the status") {
  CHECK(progress_line({}, {.done = 5000, .fraction = 0.2, .status = "loss 1.5"}, 4, "lines", 100) ==
        "[#####....................]  20%  5,000 lines  1,250/s  0:16 left  loss 1.5");
}

TEST_CASE("without a known end, the progress line has only the count and the rate") {
  CHECK(progress_line({}, {.done = 3}, 2, "steps", 80) == "3 steps  1.5/s");
  CHECK(progress_line({}, {.done = 3'000'000}, 2, "bytes", 80) == "3.0 MB  1.5 MB/s");
}

TEST_CASE("a resumed job is timed by what it has done since") {
  CHECK(progress_line({.done = 500, .fraction = 0.5}, {.done = 750, .fraction = 0.75}, 10, "steps",
                      35) == " 75%  750 steps  25/s  0:10 left");
}

TEST_CASE("the progress line never reaches the last column") {
  for (int width = 1; width < 120; ++width) {
    const Progress now{.done = 123'456, .fraction = 1.0, .status = "a long status"};
    CHECK(std::ssize(progress_line({}, now, 9, "lines", width)) < width);
  }
  CHECK(progress_line({}, {.status = "漢字漢字"}, 0, "lines", 15) == "0 lines  漢字");
}

TEST_CASE("a status cannot control the terminal") {
  CHECK(progress_line({}, {.status = "\x1b[2J\n"}, 0, "lines", 80) == "0 lines  \\x1b[2J\\n");
}

TEST_CASE("durations read as on a clock") {
  CHECK(as_duration(59.6) == "1:00");
  CHECK(as_duration(3723) == "1:02:03");
}

}  // namespace headrace::terminal
