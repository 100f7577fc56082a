#include "ocr/device.hpp"

#include <stdexcept>

#include "ocr/cpu_backend.hpp"

namespace headrace::ocr {

std::unique_ptr<Backend> open_backend(Device device, const Architecture& architecture,
                                      int threads) {
  if (device == Device::cuda) {
    throw std::runtime_error("This build has no CUDA back end. Use --device cpu.");
  }
  return cpu_backend(architecture, threads);
}

}  // namespace headrace::ocr
