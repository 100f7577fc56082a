#pragma once

// What the docs' examples take for granted.

#include <algorithm>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <iostream>

#include "tests/support/files.hpp"

namespace hr = headrace;

/// Moves to a new folder with data/train and photos in it, and gives the examples a train().
class Samples {
 public:
  Samples() {
    std::filesystem::current_path(folder_.path());
    std::filesystem::create_directories("data/train");
    hr::RecordWriter records("data/train/data-00000-of-00001.tfrecord");
    for (std::int64_t i = 0; i < 1000; ++i) {
      records.write(hr::Example()
                        .set("label", i % 10)
                        .set("dense", std::vector<float>(32, 0.5F))
                        .set("tokens", std::vector<std::int64_t>(1 + i % 40, i)));
    }
    records.close();
    hr::RecordWriter("photos").close();
  }
  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;
  ~Samples() { std::filesystem::current_path(home_); }

  static void train(const hr::Element& batch) { CHECK(batch[0].shape()[0] > 0); }

  static void train(std::span<const std::int64_t> tokens, std::int64_t rows,
                    std::span<const std::int64_t> lengths) {
    REQUIRE(std::ssize(lengths) == rows);
    CHECK(std::ssize(tokens) == rows * std::ranges::max(lengths));
  }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  hr::testing::ScratchFolder folder_;
};
