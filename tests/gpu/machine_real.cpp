#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <headrace/gpu/runtime.hpp>

#include "ocr/cuda/device.hpp"
#include "ocr/cuda/kernels/cublas_library.hpp"
#include "tests/gpu/machine.hpp"

namespace headrace::testing {

bool is_emulated() { return false; }

void on_gpu(const std::function<void()>& test) {
  try {
    gpu::cards();
  } catch (const gpu::NoCard& reason) {
    fmt::print("Skipped: {}\n", reason.what());
    std::fflush(stdout);
    std::_Exit(77);  // What Meson and tools/gpu-check read as a skipped test.
  }
  test();
}

void on_gpu_in_any_order(const std::function<void()>& test) { on_gpu(test); }

namespace {

TEST_SUITE("any host") {
  TEST_CASE("The real cuBLAS loads, with every function that is called") {
    CHECK(doctest::String(gpu::cublas_library().status_string(CUBLAS_STATUS_ALLOC_FAILED)) ==
          doctest::Contains("allocation"));
  }

  TEST_CASE("A CUDA build takes the GPU if there is one, and otherwise runs on the CPU") {
    const ocr::Architecture architecture{.features = 8, .hidden = 128, .layers = 2, .classes = 9};
    const auto backend =
        open_backend(ocr::Device::automatic, architecture, 1, ocr::Precision::mixed,
                     [](std::string_view warning) { FAIL_CHECK(std::string(warning)); });
    if (backend->stream() != nullptr) return;
    CHECK(backend->description() == "CPU, 1 thread");
    CHECK_THROWS_WITH(open_backend(ocr::Device::cuda, architecture, 1),
                      doctest::Contains("NVIDIA driver"));
  }
}

}  // namespace
}  // namespace headrace::testing
