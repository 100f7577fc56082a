#pragma once

#include <memory>

#include "ocr/model/backend.hpp"

namespace headrace::ocr {

/// A back end with all weights zero that computes on `threads` threads, the caller's among them.
/// Zero means one for each core that this process may use. The same calls on the same kind of CPU
/// give the same bits; another number of threads may round differently.
std::unique_ptr<Backend> cpu_backend(const Architecture& architecture, int threads);

}  // namespace headrace::ocr
