#pragma once

#include <headrace/gpu/runtime.hpp>
#include <memory>

#include "ocr/data/feed.hpp"

namespace headrace::ocr {

/// Copies the field `frames` to the GPU, for use on `stream`.
std::unique_ptr<Feed> cuda_feed(Pipeline batches, CUstream_st* stream);

}  // namespace headrace::ocr
