#include "ocr/cpu/rows.hpp"

#include <algorithm>
#include <utility>

namespace headrace::ocr::cpu {

Rows::Rows(std::vector<std::size_t> frame_counts) : frame_counts_(std::move(frame_counts)) {
  for (const std::size_t frames : frame_counts_) {
    first_rows_.push_back(count_);
    count_ += frames + 1;
  }
}

std::size_t Rows::running_at(std::size_t step) const {
  const auto running = [step](std::size_t frames) { return frames > step; };
  return std::ranges::partition_point(frame_counts_, running) - frame_counts_.begin();
}

void Rows::shape(Matrix& matrix, std::size_t columns) const {
  matrix.reshape(count_, columns);
  for (const std::size_t first : first_rows_) std::fill_n(matrix[first - 1], columns, 0.0F);
  std::fill_n(matrix[count_ - 1], columns, 0.0F);
}

}  // namespace headrace::ocr::cpu
