// A user's program that has an example.proto of its own, beside the shared library.

#include <headrace/record.hpp>

#include "tests/record/example/reference/encode.hpp"

int main() {
  const std::string own = headrace::testing::encode_text(
      "Example", R"(features { feature { key: "id" value { int64_list { value: 7 } } } })");
  return own == headrace::Example().set("id", 7).serialize() ? 0 : 1;
}
