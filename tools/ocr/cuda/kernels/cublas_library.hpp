#pragma once

#include <cublas_v2.h>

namespace headrace::gpu {

/// The functions of cuBLAS that Headrace calls.
struct CublasLibrary {
  // C++ overloads the two products' names, so their types are spelled out.
  using Gemm = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                  int, const void*, const void*, cudaDataType, int, const void*,
                                  cudaDataType, int, const void*, void*, cudaDataType, int,
                                  cublasComputeType_t, cublasGemmAlgo_t);
  using BatchedGemm = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                         int, int, const void*, const void*, cudaDataType, int,
                                         long long, const void*, cudaDataType, int, long long,
                                         const void*, void*, cudaDataType, int, long long, int,
                                         cublasComputeType_t, cublasGemmAlgo_t);

  decltype(&cublasCreate_v2) create;
  decltype(&cublasDestroy_v2) destroy;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasSetWorkspace_v2) set_workspace;
  decltype(&cublasGetStatusString) status_string;
  Gemm gemm;
  BatchedGemm batched_gemm;
};

/// Loads cuBLAS on first use, or throws an Error that says where it was looked for. A program that
/// stays on the CPU thus starts without the library, and never maps its hundreds of megabytes.
const CublasLibrary& cublas_library();

}  // namespace headrace::gpu
