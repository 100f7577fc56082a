// cuBLAS as its reference describes it: C = alpha op(A) op(B) + beta C, all column-major, where
// op(A) is m x k and op(B) is k x n.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "ocr/cuda/kernels/cublas_library.hpp"
#include "tests/gpu/emulator/device.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): cuBLAS's own name.
struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace headrace::gpu {
namespace {

/// A matrix of rows x columns after its operation.
struct ColumnMajor {
  const float* data;
  bool transposed;
  std::size_t rows;
  std::size_t columns;
  std::size_t leading;

  std::size_t stored_rows() const { return transposed ? columns : rows; }
  std::size_t stored_columns() const { return transposed ? rows : columns; }
  bool valid() const { return leading >= std::max<std::size_t>(1, stored_rows()); }

  void require_in(const emulator::Memory& memory) const {
    if (rows * columns == 0) return;
    memory.require(data, ((stored_columns() - 1) * leading + stored_rows()) * sizeof(float));
  }

  // TF32 has 10 bits after the point. How a float32 is cut to them is left open, so this takes the
  // worse way, and truncates.
  std::vector<float> dense(bool tf32) const {
    std::vector<float> values(rows * columns);
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = 0; row < rows; ++row) {
        const float value = data[transposed ? column + row * leading : row + column * leading];
        const std::uint32_t bits = std::bit_cast<std::uint32_t>(value) & (tf32 ? ~0x1fffU : ~0U);
        values[row + column * rows] = std::bit_cast<float>(bits);
      }
    }
    return values;
  }
};

void multiply(const ColumnMajor& a, const ColumnMajor& b, const ColumnMajor& c, float alpha,
              float beta, bool tf32) {
  const std::vector<float> left = a.dense(tf32);
  const std::vector<float> right = b.dense(tf32);
  for (std::size_t column = 0; column < c.columns; ++column) {
    std::vector<float> sums(c.rows);
    for (std::size_t k = 0; k < a.columns; ++k) {
      const float* factors = left.data() + k * a.rows;
      const float factor = right[k + column * b.rows];
      for (float& sum : sums) sum += *factors++ * factor;
    }
    float* result = const_cast<float*>(c.data) + column * c.leading;
    for (std::size_t row = 0; row < c.rows; ++row) {
      result[row] = alpha * sums[row] + (beta == 0 ? 0 : beta * result[row]);
    }
  }
}

ColumnMajor column_major(const void* data, long long offset, cublasOperation_t operation, int rows,
                         int columns, int leading) {
  return {static_cast<const float*>(data) + offset, operation == CUBLAS_OP_T,
          static_cast<std::size_t>(rows), static_cast<std::size_t>(columns),
          static_cast<std::size_t>(leading)};
}

cublasStatus_t batched_gemm(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType /*a_type*/, int lda, long long stride_a,
                            const void* b, cudaDataType /*b_type*/, int ldb, long long stride_b,
                            const void* beta, void* c, cudaDataType /*c_type*/, int ldc,
                            long long stride_c, int count, cublasComputeType_t compute,
                            cublasGemmAlgo_t /*algorithm*/) {
  // Without a workspace of its own the real one works, but its bits may vary.
  if (m < 0 || n < 0 || k < 0 || !handle->has_workspace) return CUBLAS_STATUS_INVALID_VALUE;
  const float scale = *static_cast<const float*>(alpha);
  const float keep = *static_cast<const float*>(beta);
  for (int i = 0; i < count; ++i) {
    const ColumnMajor left = column_major(a, i * stride_a, transa, m, k, lda);
    const ColumnMajor right = column_major(b, i * stride_b, transb, k, n, ldb);
    const ColumnMajor result = column_major(c, i * stride_c, CUBLAS_OP_N, m, n, ldc);
    if (!left.valid() || !right.valid() || !result.valid()) return CUBLAS_STATUS_INVALID_VALUE;
    const cudaError_t status = emulator::Device::call([&](emulator::Device& device) {
      return device.queue(handle->stream, [=, &device] {
        for (const ColumnMajor& matrix : {left, right, result}) matrix.require_in(device.memory);
        multiply(left, right, result, scale, keep, compute == CUBLAS_COMPUTE_32F_FAST_TF32);
      });
    });
    if (status != cudaSuccess) return CUBLAS_STATUS_EXECUTION_FAILED;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                    int m, int n, int k, const void* alpha, const void* a, cudaDataType a_type,
                    int lda, const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                    cudaDataType c_type, int ldc, cublasComputeType_t compute,
                    cublasGemmAlgo_t algorithm) {
  return batched_gemm(handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0,
                      beta, c, c_type, ldc, 0, 1, compute, algorithm);
}

cublasStatus_t create_handle(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy_handle(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_stream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {.stream = stream, .has_workspace = false};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_workspace(cublasHandle_t handle, void* workspace, std::size_t /*bytes*/) {
  if (std::bit_cast<std::uintptr_t>(workspace) % 256 != 0) return CUBLAS_STATUS_INVALID_VALUE;
  handle->has_workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

const char* status_string(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value"
                                               : cudaGetErrorString(cudaErrorLaunchFailure);
}

}  // namespace

const CublasLibrary& cublas_library() {
  static constexpr CublasLibrary functions{
      create_handle, destroy_handle, set_stream, set_workspace, status_string, gemm, batched_gemm};
  return functions;
}

}  // namespace headrace::gpu
