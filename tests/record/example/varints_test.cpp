#include "record/example/varints.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "record/example/wire.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/instruction_sets.hpp"

namespace headrace::testing {
namespace {

/// In memory of exactly its size, so that a sanitizer sees any read past it.
std::vector<char> packed_by_protobuf(const Integers& values) {
  std::string run;
  for (const std::int64_t value : values) {
    std::array<std::uint8_t, 10> bytes{};
    run.append(bytes.data(),
               google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes.data()));
  }
  return {run.begin(), run.end()};
}

Integers decoded_with_room(std::string_view run, std::size_t spare) {
  Integers values(wire::count_varints(run) + spare);
  values.resize(wire::decode_varints(run, values));
  return values;
}

TEST_CASE("varints of any mix of lengths decode on every instruction set") {
  Random random(5);
  for (int trial = 0; trial < 600; ++trial) {
    const std::int64_t most_bits = std::array{7, 14, 21, 28, 35, 64}.at(trial % 6);
    Integers values(random.below(40));
    for (std::int64_t& value : values) {
      value = static_cast<std::int64_t>(random.bits() >> (63 - random.below(most_bits)));
    }
    const std::vector<char> run = packed_by_protobuf(values);
    const auto decode = [&] { return decoded_with_room({run.data(), run.size()}, trial % 11); };
    CHECK(decode() == values);
    check_all_instruction_sets_agree(decode);
  }
}

TEST_CASE("a varint that is unfinished or longer than ten bytes is malformed") {
  for (const std::size_t before : {0, 5, 20}) {
    const std::string start(before, '\x01');
    CHECK_THROWS_AS(decoded_with_room(start + "\x80", 8), wire::Malformed);
    CHECK_THROWS_AS(decoded_with_room(start + std::string(10, '\x80') + "\x01", 8),
                    wire::Malformed);
  }
}

}  // namespace
}  // namespace headrace::testing
