#include <cmath>

#include "lib/base/checksum.hpp"
#include "lib/base/permutation.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("bits are SplitMix64's published sequence") {
  Random random(0);
  CHECK(random.bits() == 0xe220a8397b1dcdaf);
  CHECK(random.bits() == 0x6e789e6aa1b965f4);
  CHECK(random.bits() == 0x06c45d188009454f);
}

// Saved positions and users' experiments rest on these. They must never change.
TEST_CASE("derived sequences are pinned") {
  Random random = Random(7).child(3);
  CHECK(random.bits() == 9104948035869682886U);
  CHECK(random.below(1000) == 856);
  CHECK(random.uniform() == doctest::Approx(0.304962));
  CHECK(random.normal() == doctest::Approx(1.09118));
  CHECK(Permutation(1'000'000, Random(7))(0) == 540167);
  CHECK(checksum_of(Tensor("cat"), checksum_of(Tensor(std::vector{1, 2}))) == 2041767613U);
}

TEST_CASE("the first draws of neighbouring rows have the right moments") {
  constexpr int count = 20'000;
  double sum = 0;
  double squares = 0;
  double products = 0;
  double last = 0;
  for (int row = 0; row < count; ++row) {
    const double value = Random(0).child(row).normal();
    sum += value;
    squares += value * value;
    products += value * std::exchange(last, value);
  }
  const double error = 4 / std::sqrt(count);
  CHECK(std::abs(sum / count) < error);
  CHECK(std::abs(squares / count - 1) < error * std::sqrt(2));
  CHECK(std::abs(products / count) < error);
  CHECK_CONTAINS(error_of([] { Random(0).below(0); }), "a positive limit");
}

TEST_CASE("CRC-32C gives the published check values") {
  CHECK(crc32c(std::string(32, '\0')) == 0x8a9136aa);
  CHECK(crc32c(std::string(32, '\xff')) == 0x62a8ab43);
  CHECK(crc32c("56789", crc32c("1234")) == 0xe3069283);
}

TEST_CASE("CRC-32C of any length is that of its bytes one by one") {
  Random random(1);
  std::string bytes;
  std::uint32_t so_far = 0;
  while (bytes.size() < 600) {
    bytes += static_cast<char>(random.bits());
    so_far = crc32c(std::string(1, bytes.back()), so_far);
    CHECK(crc32c(bytes) == so_far);
    CHECK(crc32c(bytes.substr(1), crc32c(bytes.substr(0, 1))) == so_far);
  }
}

}  // namespace
}  // namespace headrace::testing
