#include "ocr/cpu/matrix.hpp"

#include <oneapi/dnnl/dnnl.h>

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

void sgemm(Factor left, Factor right, float kept, View result) {
  const auto letter = [](Factor factor) { return factor.transposed ? 'T' : 'N'; };
  const auto size = [](std::size_t value) { return static_cast<dnnl_dim_t>(value); };
  const std::size_t depth = left.transposed ? left.matrix.rows : left.matrix.columns;
  const WithoutOpenMp alone;
  const dnnl_status_t status =
      dnnl_sgemm(letter(left), letter(right), size(result.rows), size(result.columns), size(depth),
                 1, left.matrix.data, size(left.matrix.stride), right.matrix.data,
                 size(right.matrix.stride), kept, result.data, size(result.stride));
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  if (status != dnnl_success) throw std::runtime_error("oneDNN refused a matrix product.");
}

}  // namespace

void Matrix::reshape(std::size_t new_rows, std::size_t new_columns) {
  const std::size_t size = new_rows * new_columns;
  if (size > capacity_) {
    memory_.reset();
    capacity_ = 0;
    // The spare quarter, untouched until needed, saves most moves as longer batches turn up.
    memory_ = hwy::AllocateAligned<float>(size + size / 4);
    if (!memory_) throw std::bad_alloc();
    capacity_ = size + size / 4;
  }
  data = memory_.get();
  rows = new_rows;
  columns = new_columns;
  stride = new_columns;
}

void multiply(Factor left, Factor right, View result) { sgemm(left, right, 0, result); }

void multiply_add(Factor left, Factor right, View result) { sgemm(left, right, 1, result); }

}  // namespace headrace::ocr::cpu
