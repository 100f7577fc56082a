#pragma once

#include <headrace/element.hpp>
#include <headrace/pipeline.hpp>
#include <memory>
#include <string>

#include "ocr/backend.hpp"

namespace headrace::ocr {

/// A pipeline's batches on their way to a back end.
class Feed {
 public:
  struct Delivery {
    const Element* batch = nullptr;        ///< Null at the end. It lasts until the next one.
    const float* device_frames = nullptr;  ///< For Batch::device_frames.
  };

  virtual ~Feed() = default;

  virtual Delivery next() = 0;

  /// As Pipeline::save().
  virtual std::string save() const = 0;
};

/// For a back end on a GPU, the field `frames` is copied there ahead of its use. The back end must
/// outlive the feed.
std::unique_ptr<Feed> open_feed(Pipeline batches, const Backend& backend);

/// What open_feed() gives for a GPU.
std::unique_ptr<Feed> cuda_feed(Pipeline batches, CUstream_st* stream);

}  // namespace headrace::ocr
