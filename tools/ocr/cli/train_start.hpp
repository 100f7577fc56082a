#pragma once

// What `train` starts from: the lines, and either a new model or the directory's checkpoint.

#include <optional>

#include "ocr/cli/train_options.hpp"
#include "ocr/data/survey.hpp"
#include "ocr/training/checkpoint.hpp"
#include "ocr/training/ranks.hpp"

namespace headrace::ocrtool {

/// Lines, and what one pass over them showed.
struct Corpus {
  Dataset lines;
  ocr::Survey survey;
};

struct Corpora {
  Corpus training;
  std::optional<Corpus> validation{};
};

/// Collective. Throws, with all that differs, unless this rank has the chief's release and flags.
void require_chiefs_flags(const TrainOptions& options, ocr::Ranks& ranks);

/// Collective. Throws unless this rank finds the same lines as the chief, wherever it has them.
Corpora open_corpora(const TrainOptions& options, ocr::Ranks& ranks);

/// The start of a new run.
ocr::Checkpoint begin_run(const TrainOptions& options, const Corpora& corpora);

/// Collective. The ranks decode every line between them, and the chief lists those that cannot be
/// learnt.
void check_lines(const Corpora& corpora, const ocr::Model& model, int threads, ocr::Ranks& ranks);

/// Throws, with all that differs, unless the checkpoint is of this model, recipe and data.
void require_same_run(const TrainOptions& options, const Corpora& corpora,
                      const ocr::Checkpoint& checkpoint);

/// The error for a run that differs from the directory's in these ways.
std::runtime_error another_run(const TrainOptions& options,
                               const std::vector<std::string>& changes);

}  // namespace headrace::ocrtool
