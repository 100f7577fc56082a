// Takes the place of the CUDA back end in a build without it.

#include "gpu/runtime.hpp"
#include "ocr/cuda_backend.hpp"

namespace headrace::ocr {

std::unique_ptr<Backend> cuda_backend(const Architecture& /*architecture*/,
                                      Precision /*precision*/) {
  throw gpu::NoCard(
      "This build has no CUDA back end. To get one, put nvcc on the PATH and configure Headrace "
      "with -Dcuda=enabled.");
}

}  // namespace headrace::ocr
