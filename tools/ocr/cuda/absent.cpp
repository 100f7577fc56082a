// Takes the place of the CUDA back end in a build without it.

#include <headrace/gpu/runtime.hpp>

#include "ocr/cuda/backend.hpp"
#include "ocr/cuda/feed.hpp"

namespace headrace::ocr {
namespace {

constexpr const char* no_cuda =
    "This build has no CUDA back end. To get one, put nvcc on the PATH and configure Headrace with "
    "-Dcuda=enabled.";

}  // namespace

std::unique_ptr<Backend> cuda_backend(const Architecture& /*architecture*/, Precision /*precision*/,
                                      const Seat& /*seat*/) {
  throw gpu::NoCard(no_cuda);
}

std::string visible_gpus() { return {}; }

std::unique_ptr<Feed> cuda_feed(Pipeline /*batches*/, CUstream_st* /*stream*/) {
  throw gpu::NoCard(no_cuda);
}

}  // namespace headrace::ocr
