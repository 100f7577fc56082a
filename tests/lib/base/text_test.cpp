#include "lib/base/text.hpp"

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("printable keeps text, and escapes what would steer a terminal") {
  CHECK(printable("\u017fie \"sagt\" C:\\x") == "\u017fie \"sagt\" C:\\x");
  CHECK(printable("a\tb\r\n\x1b]0;x\x07") == R"(a\tb\r\n\x1b]0;x\x07)");
  CHECK(printable(std::string{'\xe2', '\x80', '\xae', '\xc2', '\x9b', '\xc3'}) ==
        R"(\u{202e}\u{9b}\xc3)");
  CHECK(in_quotes("ab\u00e9cd", 3) == "\"ab\"...");
}

TEST_CASE("numbers read well") {
  CHECK(with_commas(-123'456) == "-123,456");
  CHECK(with_commas(1'000) == "1,000");
  CHECK(counted(1, "row") == "1 row");
  CHECK(as_size(999) == "999 B");
  CHECK(as_size(999'999) == "1.0 MB");
}

}  // namespace
}  // namespace headrace::testing
