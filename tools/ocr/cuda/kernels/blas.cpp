#include "ocr/cuda/kernels/blas.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <headrace/error.hpp>

#include "ocr/cuda/kernels/cublas_library.hpp"

namespace headrace::gpu {
namespace {

// What cuBLAS recommends for Hopper, and more than it does for earlier cards.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const char* advice = status == CUBLAS_STATUS_ALLOC_FAILED
                           ? " The GPU is out of memory. Stop other programs that use it "
                             "(`nvidia-smi` lists them)."
                           : "";
  throw Error(fmt::format("cuBLAS failed while {}: {}.{}", action,
                          cublas_library().status_string(status), advice));
}

void destroy_cublas(cublasHandle_t handle) {
  if (cublas_library().destroy(handle) != CUBLAS_STATUS_SUCCESS) {
    std::fputs("warning: cuBLAS failed while cleaning up\n", stderr);
  }
}

cublasOperation_t operation(const Operand& operand) {
  return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cublasComputeType_t compute_type(Blas::Mode mode) {
  return mode == Blas::Mode::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F_PEDANTIC;
}

long long extent(const Operand& operand, int rows, int columns) {
  return static_cast<long long>(operand.transposed ? columns : rows) * operand.stride;
}

}  // namespace

Blas::Blas(StreamHandle stream, Mode mode)
    : mode_(mode), workspace_(stream), handle_(nullptr, destroy_cublas) {
  const CublasLibrary& cublas = cublas_library();
  cublasHandle_t handle = nullptr;
  check_cublas(cublas.create(&handle), "starting");
  handle_.reset(handle);
  // With a workspace of its own, cuBLAS neither allocates inside a graph nor lets other streams
  // sway its choice of algorithm. Setting the stream resets the workspace, so that comes first.
  workspace_.reserve(workspace_bytes);
  check_cublas(cublas.set_stream(handle, stream), "starting");
  check_cublas(cublas.set_workspace(handle, workspace_.data(), workspace_bytes), "starting");
}

// cuBLAS is column-major, so it sees each of our matrices as its transpose. The transpose of a
// product is the product of the transposes in the other order, so the factors change places.
void Blas::multiply(const Product& product) const {
  const auto& [rows, columns, depth, left, right, result, result_stride, scale, keep] = product;
  if (rows == 0) return;
  check_cublas(cublas_library().gemm(handle_.get(), operation(right), operation(left), columns,
                                     rows, depth, &scale, right.data, CUDA_R_32F, right.stride,
                                     left.data, CUDA_R_32F, left.stride, &keep, result, CUDA_R_32F,
                                     result_stride, compute_type(mode_), CUBLAS_GEMM_DEFAULT),
               "multiplying matrices");
}

void Blas::multiply_many(const Product& first, int count) const {
  const auto& [rows, columns, depth, left, right, result, result_stride, scale, keep] = first;
  check_cublas(cublas_library().batched_gemm(
                   handle_.get(), operation(right), operation(left), columns, rows, depth, &scale,
                   right.data, CUDA_R_32F, right.stride, extent(right, depth, columns), left.data,
                   CUDA_R_32F, left.stride, extent(left, rows, depth), &keep, result, CUDA_R_32F,
                   result_stride, extent({.stride = result_stride}, rows, columns), count,
                   compute_type(mode_), CUBLAS_GEMM_DEFAULT),
               "multiplying matrices");
}

}  // namespace headrace::gpu
