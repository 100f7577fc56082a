#include "bench/train_input.hpp"

#include <chrono>
#include <stdexcept>

#include "ocr/data/lines.hpp"
#include "ocr/training/trainer.hpp"

namespace headrace::bench {

TrainingInputSpeed time_training_input(const std::vector<std::string>& records, int threads) {
  using Clock = std::chrono::steady_clock;
  const Dataset lines = ocr::transcribed_lines(tfrecord(records, {.num_parallel_reads = 8}), {});
  const ocr::Survey survey = ocr::survey_lines(lines, threads, [](std::int64_t) {});
  if (survey.characters.empty()) throw std::runtime_error("The records hold no transcribed lines.");
  const ocr::Recipe recipe;
  Pipeline batches = ocr::batches_for(lines, survey, {.alphabet = survey.alphabet()}, recipe)
                         .value()
                         .iterate({.seed = 0, .threads = threads});
  Element batch;
  batches.next(batch);  // This one waits for the shuffle buffer to fill.

  const Clock::time_point start = Clock::now();
  std::int64_t delivered = 0;
  std::chrono::duration<double> elapsed{};
  while (elapsed < std::chrono::seconds(3) && batches.next(batch)) {
    delivered += recipe.batch_size;
    elapsed = Clock::now() - start;
  }
  return {static_cast<double>(delivered) / elapsed.count(), batches.stats()};
}

}  // namespace headrace::bench
