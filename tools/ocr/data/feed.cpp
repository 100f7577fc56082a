#include "ocr/data/feed.hpp"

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

std::unique_ptr<Feed> host_feed(Pipeline batches) {
  return std::make_unique<HostFeed>(std::move(batches));
}

}  // namespace headrace::ocr
