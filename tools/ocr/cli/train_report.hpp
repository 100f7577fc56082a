#pragma once

// What `train` tells the terminal.

#include <string>
#include <vector>

#include "ocr/cli/train_options.hpp"
#include "ocr/training/loop.hpp"
#include "terminal/console.hpp"

namespace headrace::ocrtool {

/// Says what is about to be trained, and on what.
void announce_run(const ocr::Checkpoint& start, std::string_view devices);

/// Says how several ranks share a batch.
void announce_ranks(std::int64_t ranks, std::int64_t batch_size);

/// Says where a run is taken up and with which changes, or that nothing is left to do.
void announce_continuation(const ocr::Trainer& trainer, const TrainOptions& options,
                           const std::vector<std::string>& changes);

/// A hook that keeps the bar up to date, and prints a line at each validation, or else each minute.
/// Both arguments must outlive it.
ocr::Hook progress_display(terminal::ProgressBar& bar, const TrainOptions& options);

/// For a run that has finished.
void print_result(ocr::Trainer& trainer, const TrainOptions& options);

}  // namespace headrace::ocrtool
