#pragma once

#include <functional>
#include <headrace/headrace.hpp>
#include <string>

#include "ocr/decode/transcript.hpp"
#include "ocr/model/backend.hpp"
#include "ocr/model/model.hpp"

namespace headrace::ocr {

struct Reading {
  std::string name{};
  std::u32string text{};
  std::u32string truth{};
  Transcript details{};        ///< With ReadingOptions::details.
  bool several_lines = false;  ///< The image shows a page or a paragraph, which is not read.
};

struct ReadingOptions {
  int threads = 0;  ///< For the pipeline and the beams.
  bool details = false;

  /// If set, a bad line goes here, in its turn but on any thread, and the others are still read.
  /// So does an image of several lines.
  std::function<void(const DataError&)> on_error{};
};

/// Reads lines as lines.hpp describes them, a batch at a time, and calls `use` for each, in order.
/// The weights are those that the back end holds, and the beam width is the model's. If the
/// pipeline fails, all the lines before the failure are used first.
void read_lines(Backend& backend, const Model& model, const Dataset& lines,
                const ReadingOptions& options, const std::function<void(const Reading&)>& use);

inline void read_lines(Backend& backend, const Model& model, const Dataset& lines, int threads,
                       const std::function<void(const Reading&)>& use) {
  read_lines(backend, model, lines, ReadingOptions{.threads = threads}, use);
}

/// That of a line from framed().
Ruler ruler_of(const Element& line);

}  // namespace headrace::ocr
