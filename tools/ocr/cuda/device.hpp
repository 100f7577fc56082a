#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "ocr/cuda/backend.hpp"
#include "ocr/data/feed.hpp"
#include "ocr/model/backend.hpp"

namespace headrace::ocr {

/// The values of `--device`.
enum class Device { automatic, cpu, cuda };

/// A back end on that device, with all weights zero. `threads` is as for cpu_backend(), and
/// `seat` as for cuda_backend(). Throws, with what to do, if the device was asked for by name and
/// cannot be used.
///
/// Device::automatic takes a GPU only if it agrees with the CPU on a trial step. If there is a GPU
/// that it does not take, it tells `warn` why.
std::unique_ptr<Backend> open_backend(Device device, const Architecture& architecture, int threads,
                                      Precision precision = Precision::mixed,
                                      const std::function<void(std::string_view)>& warn = {},
                                      const Seat& seat = {});

/// For a back end on a GPU, the field `frames` is copied there ahead of its use. The back end must
/// outlive the feed.
std::unique_ptr<Feed> open_feed(Pipeline batches, const Backend& backend);

}  // namespace headrace::ocr
