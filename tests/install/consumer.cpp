// A program from outside: check-install compiles this against the installed library alone.

#include <headrace/headrace.hpp>

#include "tests/docs/samples.hpp"
#include "tests/support/harness.hpp"

TEST_CASE_FIXTURE(Samples, "a user's pipeline resumes, and passes the harness") {
  hr::Dataset batches = hr::tfrecord("data/train")
                            .shuffle(10'000)
                            .repeat(3)
                            .parse_example({{"label", hr::fixed<std::int64_t>()},
                                            {"dense", hr::fixed<float>({32})},
                                            {"tokens", hr::varlen<std::int64_t>()}})
                            .padded_batch(256)
                            .prefetch();

  hr::Pipeline run = batches.iterate({.seed = 7, .threads = 2});
  std::string position;
  for (const hr::Element& batch : run) {
    std::span<const std::int64_t> tokens = batch["tokens"].values<std::int64_t>();
    std::int64_t rows = batch["tokens"].shape()[0];
    auto lengths = batch["tokens_length"].values<std::int64_t>();
    train(tokens, rows, lengths);
    position = run.save();
  }
  hr::Pipeline rest = batches.iterate({.seed = 7, .threads = 8, .resume = position});

  CHECK(hr::testing::read_rows(rest).empty());
  CHECK(hr::testing::check_dataset(batches).size() == 12);
}
