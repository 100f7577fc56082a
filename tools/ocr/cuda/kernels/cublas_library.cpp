#include "ocr/cuda/kernels/cublas_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <headrace/error.hpp>
#include <string>
#include <type_traits>

namespace headrace::gpu {
namespace {

// These compile only if the header declares the functions with the types that they are called by.
static_assert(std::is_pointer_v<decltype(CublasLibrary::Gemm{&cublasGemmEx})>);
static_assert(std::is_pointer_v<decltype(CublasLibrary::BatchedGemm{&cublasGemmStridedBatchedEx})>);

void* open_cublas() {
  const std::string name = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
  if (void* library = dlopen(name.c_str(), RTLD_NOW)) return library;
  const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
  if (void* library = dlopen((HEADRACE_CUDA_LIBRARIES "/" + name).c_str(), RTLD_NOW)) {
    return library;
  }
  throw Error(fmt::format(
      "cuBLAS cannot be loaded ({}). Install it with the CUDA {} toolkit or with pip, and add the "
      "folder that holds {} to LD_LIBRARY_PATH.",
      reason, CUBLAS_VER_MAJOR, name));
}

CublasLibrary load_cublas() {
  void* library = open_cublas();  // It stays loaded for the life of the process.
  const auto find = [library]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) throw Error(fmt::format("cuBLAS has no {}. Reinstall it.", name));
  };
  CublasLibrary functions{};
  find(functions.create, "cublasCreate_v2");
  find(functions.destroy, "cublasDestroy_v2");
  find(functions.set_stream, "cublasSetStream_v2");
  find(functions.set_workspace, "cublasSetWorkspace_v2");
  find(functions.status_string, "cublasGetStatusString");
  find(functions.gemm, "cublasGemmEx");
  find(functions.batched_gemm, "cublasGemmStridedBatchedEx");
  return functions;
}

}  // namespace

const CublasLibrary& cublas_library() {
  static const CublasLibrary functions = load_cublas();
  return functions;
}

}  // namespace headrace::gpu
