#include "ocr/cuda/device.hpp"

#include <fmt/format.h>

#include <headrace/gpu/runtime.hpp>

#include "ocr/cpu/backend.hpp"
#include "ocr/cuda/feed.hpp"
#include "ocr/cuda/trial.hpp"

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

std::unique_ptr<Feed> open_feed(Pipeline batches, const Backend& backend) {
  if (backend.stream() != nullptr) return cuda_feed(std::move(batches), backend.stream());
  return host_feed(std::move(batches));
}

}  // namespace headrace::ocr
