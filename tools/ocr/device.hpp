#pragma once

#include <memory>

#include "ocr/backend.hpp"

namespace headrace::ocr {

/// The values of `--device`.
enum class Device { automatic, cpu, cuda };

/// A back end on that device, with all weights zero. `threads` is as for cpu_backend(). Throws,
/// with what to do, if the device was asked for by name and cannot be used.
std::unique_ptr<Backend> open_backend(Device device, const Architecture& architecture, int threads);

}  // namespace headrace::ocr
