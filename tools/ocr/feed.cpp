#include "ocr/feed.hpp"

#include <utility>

namespace headrace::ocr {
namespace {

class HostFeed final : public Feed {
 public:
  explicit HostFeed(Pipeline batches) : batches_(std::move(batches)) {}

  Delivery next() override { return {.batch = batches_.next(batch_) ? &batch_ : nullptr}; }
  std::string save() const override { return batches_.save(); }

 private:
  Pipeline batches_;
  Element batch_;
};

}  // namespace

std::unique_ptr<Feed> open_feed(Pipeline batches, const Backend& backend) {
  if (backend.stream() != nullptr) return cuda_feed(std::move(batches), backend.stream());
  return std::make_unique<HostFeed>(std::move(batches));
}

}  // namespace headrace::ocr
