// Staging on machines that only the emulator is sure to offer.

#include <doctest/doctest.h>

#include <headrace/gpu.hpp>
#include <headrace/gpu/runtime.hpp>
#include <vector>

#include "tests/gpu/growing.hpp"
#include "tests/gpu/machine_emulated.hpp"

namespace headrace::gpu {
namespace {

/// Fetches with the present card selected, and reads each batch only at the end, on `card`.
void check_batches(Stage& stage, StreamHandle stream, int card) {
  const int selected = current_card();
  std::vector<std::int32_t> firsts(9);
  REQUIRE(stage.next() != nullptr);
  for (std::size_t n = 1; n < 9; ++n) {
    const std::int32_t* values = stage.next()->device<std::int32_t>("values");
    CHECK(current_card() == selected);
    const OnCard on_card(card);
    copy_to_host(stream, &firsts[n], values, sizeof(std::int32_t));
  }
  const OnCard on_card(card);
  finish(stream);
  for (std::int32_t n = 1; n < 9; ++n) CHECK(firsts[n] == 1000 * n);
}

TEST_SUITE("staging") {
  TEST_CASE("Batches go to the card of the consumer's stream, whichever is selected") {
    testing::on_machine({.cards = {{0, "First", 9}, {1, "Second", 9}}}, [] {
      select_card(1);
      const Stream stream;
      Stage on_default_stream(testing::growing(9).iterate());
      select_card(0);
      Stage on_own_stream(testing::growing(9).iterate(), {.stream = stream.get()});
      check_batches(on_own_stream, stream.get(), 1);
      check_batches(on_default_stream, nullptr, 1);
    });
  }

  TEST_CASE("A card without memory pools frees a buffer only once its work is done") {
    testing::on_machine({.has_memory_pools = false}, [] {
      const Stream stream;
      Stage stage(testing::growing(9, 100).iterate(), {.stream = stream.get(), .batches_ahead = 1});
      check_batches(stage, stream.get(), 0);
    });
  }
}

}  // namespace
}  // namespace headrace::gpu
