#include "ocr/training/checkpoint.hpp"

#include <doctest/doctest.h>

#include <headrace/record.hpp>
#include <numeric>

#include "ocr/model/safetensors.hpp"
#include "tests/support/files.hpp"

namespace headrace::ocr {
namespace {

/// What fixtures/checkpoint-v1.ckpt holds. No two numbers are the same.
Checkpoint sample_checkpoint() {
  Model model{
      .framing = {.height = 8, .columns = 1}, .hidden = 1, .layers = 1, .alphabet = U"a\u017f"};
  const auto counting_from = [size = Layout(model.architecture()).size](float first) {
    std::vector<float> values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
  };
  model.weights = counting_from(0.5F);
  return {.model = model,
          .first_moment = counting_from(-100),
          .second_moment = counting_from(100),
          .updates = 68,
          .position = std::string("\xff\0place", 7),
          .progress = {.steps = 70,
                       .seconds = 1.0 / 3,
                       .input_seconds = 1e-7,
                       .skipped_lines = 5,
                       .skipped_updates = 2,
                       .cooling_from = 69},
          .standing = {.latest = Score{60, 0.3, 0.4},
                       .best = Score{20, 0.1, 0.2},
                       .best_weights = counting_from(-0.25F),
                       .stale = 4},
          .settings = {{"--seed", "7"}},
          .training_lines = {24, 0xffffffff, 11},
          .validation_lines = {6, 12, 13}};
}

/// The sample, with intact checksums, after a change to its first record.
std::string checkpoint_with(const std::function<void(Safetensors&)>& change) {
  const std::string bytes = serialize_checkpoint(sample_checkpoint());
  std::string_view rest = bytes;
  Safetensors state = Safetensors::parse(take_record(rest).value());
  change(state);
  std::string changed;
  append_record(changed, state.serialize());
  return changed.append(rest);
}

TEST_CASE("A checkpoint of version 1 still opens") {
  CHECK(parse_checkpoint(testing::read_file(HEADRACE_FIXTURES "/checkpoint-v1.ckpt")) ==
        sample_checkpoint());
}

TEST_CASE("A checkpoint comes back as it was, with or without scores and moments") {
  for (const Checkpoint& saved :
       {sample_checkpoint(), Checkpoint{.model = sample_checkpoint().model}}) {
    CHECK(parse_checkpoint(serialize_checkpoint(saved)) == saved);
  }
}

TEST_CASE("A checkpoint that is cut, changed or extended anywhere is known as damaged") {
  const std::string bytes = serialize_checkpoint(sample_checkpoint());
  std::string_view rest = bytes;
  while (take_record(rest) && !rest.empty()) {
    CHECK_THROWS_AS(parse_checkpoint(bytes.substr(0, bytes.size() - rest.size())),
                    DamagedCheckpoint);
  }
  for (std::size_t place = 0; place < bytes.size(); place += 29) {
    CHECK_THROWS_AS(parse_checkpoint(bytes.substr(0, place)), DamagedCheckpoint);
    std::string flipped = bytes;
    flipped[place] ^= 4;
    CHECK_THROWS_AS(parse_checkpoint(flipped), DamagedCheckpoint);
  }
  CHECK_THROWS_AS(parse_checkpoint(bytes + "x"), DamagedCheckpoint);
}

TEST_CASE("An intact checkpoint that makes no sense is refused with the reason") {
  const auto check = [](const char* key, const char* value, const char* words) {
    const std::string bytes =
        checkpoint_with([&](Safetensors& state) { state.metadata[key] = value; });
    CHECK_THROWS_WITH(parse_checkpoint(bytes), doctest::Contains(words));
  };
  check("version", "2", "needs a newer Headrace");
  check("format", "other", "not a checkpoint");
  check("steps", "-1", "\"steps\" cannot be \"-1\"");
  check("steps", "9223372036854775807", "\"steps\" cannot be");
  check("seconds", "nan", "\"seconds\" cannot be");
  const std::string misfit =
      checkpoint_with([](Safetensors& state) { state.tensors["first_moment"] = {{1}, {0}}; });
  CHECK_THROWS_WITH(parse_checkpoint(misfit), doctest::Contains("does not fit its model"));
}

}  // namespace
}  // namespace headrace::ocr
