#include <headrace/gpu.hpp>
#include <utility>

#include "ocr/cuda/feed.hpp"

namespace headrace::ocr {
namespace {

class CudaFeed final : public Feed {
 public:
  // Lengths and labels stay behind, because the host makes the kernels' tables from them.
  CudaFeed(Pipeline batches, CUstream_st* stream)
      : stage_(std::move(batches),
               {.stream = stream, .fields = std::vector<std::string>{"frames"}}) {}

  Delivery next() override {
    const gpu::StagedBatch* staged = stage_.next();
    if (staged == nullptr) return {};
    return {&staged->host(), staged->device<float>("frames")};
  }

  std::string save() const override { return stage_.save(); }

 private:
  gpu::Stage stage_;
};

}  // namespace

std::unique_ptr<Feed> cuda_feed(Pipeline batches, CUstream_st* stream) {
  return std::make_unique<CudaFeed>(std::move(batches), stream);
}

}  // namespace headrace::ocr
