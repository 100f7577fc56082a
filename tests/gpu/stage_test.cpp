#include <doctest/doctest.h>

#include <headrace/gpu.hpp>
#include <headrace/gpu/runtime.hpp>
#include <headrace/headrace.hpp>
#include <vector>

#include "tests/gpu/growing.hpp"
#include "tests/gpu/machine.hpp"

namespace headrace::gpu {
namespace {

using testing::growing;

std::int64_t number_of(const StagedBatch& batch) {
  return batch.host()["number"].item<std::int64_t>();
}

TEST_SUITE("staging") {
  TEST_CASE("Work that runs at once sees its own batch") {
    testing::on_gpu_in_any_order([] {
      const Stream stream;
      std::vector<std::int64_t> numbers;
      for (const StagedBatch& batch : Stage(growing(8).iterate(), {.stream = stream.get()})) {
        numbers.push_back(download(stream.get(), batch.device<std::int64_t>("number"), 1).front());
      }
      CHECK(numbers == std::vector<std::int64_t>{0, 1, 2, 3, 4, 5, 6, 7});
    });
  }

  TEST_CASE("save() is just after the batch last fetched, at every position") {
    const Dataset shuffled = growing(6).shuffle(4);
    const auto rest_of = [](auto&& run) {
      std::vector<Element> rest;
      for (const Element& element : run) rest.push_back(element);
      return rest;
    };
    std::vector<Element> rest = rest_of(shuffled.iterate({.seed = 5}));
    testing::on_gpu([&] {
      Stage stage(shuffled.iterate({.seed = 5}), {.batches_ahead = 4});
      CHECK(rest_of(shuffled.iterate({.resume = stage.save()})) == rest);
      for (const StagedBatch& batch : stage) {
        CHECK(batch.host() == rest.front());
        rest.erase(rest.begin());
        CHECK(rest_of(shuffled.iterate({.resume = stage.save()})) == rest);
      }
      CHECK(stage.next() == nullptr);
      CHECK(rest_of(shuffled.iterate({.resume = stage.save()})).empty());
    });
  }

  TEST_CASE("An error comes after the batches before it, and again on every call") {
    const Dataset failing = growing(9).map([](Element& row) {
      if (row["number"].item<std::int64_t>() == 3) throw std::runtime_error("bad row");
    });
    testing::on_gpu([&] {
      Stage stage(failing.iterate(), {.batches_ahead = 8});
      for (int number = 0; number < 3; ++number) CHECK(number_of(*stage.next()) == number);
      const std::string position = stage.save();
      CHECK_THROWS_WITH(stage.next(), doctest::Contains("bad row"));
      CHECK_THROWS_WITH(stage.next(), doctest::Contains("bad row"));
      CHECK(stage.save() == position);
    });
  }

  TEST_CASE("An endless stage can be left, moved or cancelled at any point") {
    testing::on_gpu_in_any_order([] {
      for (int fetches = 0; fetches < 5; ++fetches) {
        Stage stage(growing(3).repeat().prefetch().iterate());
        for (int fetch = 0; fetch < fetches; ++fetch) stage.next();
        Stage moved = std::move(stage);
        CHECK(number_of(*moved.next()) == fetches % 3);
        if (fetches % 2 == 0) continue;
        moved.cancel();
        CHECK_THROWS_AS(moved.next(), Cancelled);
      }
    });
  }

  TEST_CASE("Mistakes with fields and options are named") {
    using Names = std::vector<std::string>;
    using doctest::Contains;
    testing::on_gpu([] {
      Stage stage(growing(2).iterate(), {.fields = Names{"number"}});
      const StagedBatch& batch = *stage.next();
      CHECK_THROWS_WITH(batch.device<float>("number"), Contains("int64"));
      CHECK_THROWS_WITH(batch.device_bytes("values"), Contains("'values' is not among"));
      CHECK_THROWS_WITH(batch.device_bytes("name"), Contains("'name' holds strings"));
      CHECK_THROWS_WITH(batch.device_bytes("nmber"), Contains("nmber"));
      CHECK_THROWS_WITH(Stage(growing(2).iterate(), {.fields = Names{"name"}}).next(),
                        Contains("'name' holds strings"));
      CHECK_THROWS_WITH(Stage(growing(2).iterate(), {.batches_ahead = 0}),
                        Contains("from 1 to 64, not 0"));
    });
  }
}

}  // namespace
}  // namespace headrace::gpu
