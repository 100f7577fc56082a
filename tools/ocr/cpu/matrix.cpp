#include "ocr/cpu/matrix.hpp"

#include <oneapi/dnnl/dnnl.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <stdexcept>

// Weak, so that they bind to whichever OpenMP runtime oneDNN was built with, or to none.
extern "C" [[gnu::weak]] int omp_get_max_threads();
extern "C" [[gnu::weak]] void omp_set_num_threads(int);

namespace headrace::ocr::cpu {
namespace {

/// Keeps oneDNN on this thread: its own threads would fight ours and reorder the sums.
class WithoutOpenMp {
 public:
  WithoutOpenMp() : before_(omp_get_max_threads != nullptr ? omp_get_max_threads() : 1) {
    if (before_ != 1) omp_set_num_threads(1);
  }
  WithoutOpenMp(const WithoutOpenMp&) = delete;
  WithoutOpenMp& operator=(const WithoutOpenMp&) = delete;
  ~WithoutOpenMp() {
    if (before_ != 1) omp_set_num_threads(before_);
  }

 private:
  int before_;
};

/// A time step touches a few rows of every line, each on another page unless pages are huge.
float* allocate_floats(std::size_t count) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const bool large = count * sizeof(float) >= huge_page;
  const std::size_t alignment = large ? huge_page : line_floats * sizeof(float);
  const std::size_t bytes = rounded_up(count * sizeof(float), alignment);
  void* memory = std::aligned_alloc(alignment, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<float*>(memory);
}

}  // namespace

void Matrix::reshape(std::size_t new_rows, std::size_t new_columns) {
  std::size_t new_stride = rounded_up(new_columns, line_floats);
  // Rows that are a large power of two apart would compete for a few sets of the cache.
  if (new_stride % 256 == 0) new_stride += line_floats;
  const std::size_t size = new_rows * new_stride;
  if (size > capacity_) {
    memory_.reset();
    capacity_ = 0;
    // The spare quarter, untouched until needed, saves most moves as longer batches turn up.
    memory_.reset(allocate_floats(size + size / 4));
    capacity_ = size + size / 4;
  }
  data = memory_.get();
  rows = new_rows;
  columns = new_columns;
  stride = new_stride;
}

void copy(ConstView from, View to) {
  for (std::size_t row = 0; row < from.rows; ++row) std::copy_n(from[row], from.columns, to[row]);
}

void multiply(Factor left, Factor right, View result, bool keep) {
  const auto letter = [](Factor factor) { return factor.transposed ? 'T' : 'N'; };
  const auto size = [](std::size_t value) { return static_cast<dnnl_dim_t>(value); };
  const std::size_t depth = left.transposed ? left.matrix.rows : left.matrix.columns;
  const WithoutOpenMp alone;
  const dnnl_status_t status =
      dnnl_sgemm(letter(left), letter(right), size(result.rows), size(result.columns), size(depth),
                 1, left.matrix.data, size(left.matrix.stride), right.matrix.data,
                 size(right.matrix.stride), keep ? 1 : 0, result.data, size(result.stride));
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  if (status != dnnl_success) throw std::runtime_error("oneDNN refused a matrix product.");
}

}  // namespace headrace::ocr::cpu
