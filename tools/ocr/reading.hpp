#pragma once

#include <functional>
#include <headrace/headrace.hpp>
#include <string>

#include "ocr/backend.hpp"
#include "ocr/model.hpp"

namespace headrace::ocr {

struct Reading {
  std::string name{};
  std::u32string text{};
  std::u32string truth{};
};

/// How many lines read_lines() gives the back end at once.
inline constexpr std::int64_t reading_batch_size = 16;

/// Reads the lines of transcribed_lines() or image_files(), and calls `use` for each, in order. The
/// weights are those that the back end holds. `threads` is for the pipeline.
void read_lines(Backend& backend, const Model& model, const Dataset& lines, int threads,
                const std::function<void(const Reading&)>& use);

}  // namespace headrace::ocr
