#pragma once

#include <headrace/element.hpp>
#include <headrace/pipeline.hpp>
#include <memory>
#include <string>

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

/// For a back end that reads host memory.
std::unique_ptr<Feed> host_feed(Pipeline batches);

}  // namespace headrace::ocr
