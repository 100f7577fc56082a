#include "ocr/device.hpp"

#include <fmt/core.h>

#include "gpu/runtime.hpp"
#include "ocr/cpu_backend.hpp"
#include "ocr/cuda_trial.hpp"

namespace headrace::ocr {

std::unique_ptr<Backend> open_backend(Device device, const Architecture& architecture, int threads,
                                      Precision precision,
                                      const std::function<void(std::string_view)>& warn,
                                      const Seat& seat) {
  if (device == Device::cpu) return cpu_backend(architecture, threads);
  try {
    std::unique_ptr<Backend> backend = cuda_backend(architecture, precision, seat);
    if (device == Device::automatic) compare_with_cpu(*backend, architecture);
    return backend;
  } catch (const Error& error) {
    if (device == Device::cuda) {
      throw Error(fmt::format("{} To do without a GPU, use --device cpu.", error.what()));
    }
    if (warn && dynamic_cast<const gpu::NoCard*>(&error) == nullptr) {
      warn(fmt::format("{} Using the CPU instead.", error.what()));
    }
  }
  return cpu_backend(architecture, threads);
}

}  // namespace headrace::ocr
