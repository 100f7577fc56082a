#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <headrace/gpu.hpp>
#include <headrace/gpu/runtime.hpp>
#include <headrace/gpu/transfer.hpp>
#include <mutex>
#include <thread>
#include <utility>

namespace headrace::gpu {

/// What Pipeline::save() gave at some moment. That a source cannot replay matters only to a
/// consumer who asks.
struct Position {
  std::string bytes{};
  std::exception_ptr failure{};
};

namespace {

constexpr std::string_view op_name = "gpu::Stage";
constexpr int most_batches_ahead = 64;

Position position_of(const Pipeline& pipeline) {
  try {
    return {.bytes = pipeline.save()};
  } catch (const Error&) {
    return {.failure = std::current_exception()};
  }
}

}  // namespace

/// A ring of slots. The thread fills them in turn, and each is the consumer's from its fetch until
/// the next one.
class Stage::State {
 public:
  State(Pipeline pipeline, const StageOptions& options)
      : pipeline_(std::move(pipeline)),
        fields_(options.fields),
        card_(current_card()),
        position_(position_of(pipeline_)) {
    for (int slot = 0; slot <= options.batches_ahead; ++slot) {
      slots_.emplace_back(copies_.get(), options.stream);
    }
    thread_ = std::thread([this] { produce(); });
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    cancel();
    thread_.join();
  }

  const StagedBatch* next() {
    if (fetched_ > 0) slot(fetched_ - 1).transfer.release();
    if (!wait_for_batch()) return nullptr;
    Slot& ready = slot(fetched_);
    ready.transfer.receive();
    position_ = std::move(ready.position);
    ++fetched_;
    return &ready.batch;
  }

  std::string save() const {
    if (position_.failure) std::rethrow_exception(position_.failure);
    return position_.bytes;
  }

  void cancel() {
    announce([this] { cancelled_ = true; });
    pipeline_.cancel();
  }

  Stats stats() const { return pipeline_.stats(); }

 private:
  struct Slot {
    Slot(StreamHandle copies, StreamHandle consumer) : transfer(copies, consumer) {}

    Transfer transfer;
    StagedBatch batch;
    Position position;
  };

  Slot& slot(std::size_t batch) { return slots_[batch % slots_.size()]; }

  template <class Change>
  void announce(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  bool wait_for_batch() {
    announce([this] { released_ = fetched_; });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return filled_ > fetched_ || ended_ || cancelled_; });
    if (cancelled_) throw Cancelled(op_name, "the pipeline was cancelled");
    if (filled_ == fetched_ && failure_) std::rethrow_exception(failure_);
    return filled_ > fetched_;
  }

  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return filled_ < released_ + slots_.size() || cancelled_; });
    return !cancelled_;
  }

  void produce() {
    try {
      select_card(card_);
      while (wait_for_room() && fill(slot(filled_))) announce([this] { ++filled_; });
    } catch (...) {
      announce([this] { failure_ = std::current_exception(); });
    }
    announce([this] { ended_ = true; });
  }

  bool fill(Slot& empty) {
    StagedBatch& batch = empty.batch;
    if (!pipeline_.next(batch.host_)) return false;
    empty.position = position_of(pipeline_);
    batch.fields_ = fields_ ? *fields_ : numeric_fields(batch.host_);
    std::vector<Transfer::Bytes> parts;
    for (const std::string& field : batch.fields_) {
      const Tensor& tensor = batch.host_[field];
      if (tensor.dtype() == DType::string) {
        throw Error(op_name, fmt::format("'{}' holds strings, which stay on the host. Leave it "
                                         "out of `fields`, and read it from host().",
                                         field));
      }
      parts.push_back(tensor.bytes());
    }
    batch.places_ = empty.transfer.send(parts);
    return true;
  }

  static std::vector<std::string> numeric_fields(const Element& element) {
    std::vector<std::string> fields;
    for (const std::string& field : element.names()) {
      if (element[field].dtype() != DType::string) fields.push_back(field);
    }
    return fields;
  }

  Pipeline pipeline_;
  std::optional<std::vector<std::string>> fields_;
  int card_;
  Stream copies_;
  std::deque<Slot> slots_;

  // The consumer's alone.
  Position position_;
  std::size_t fetched_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0;
  std::size_t released_ = 0;
  bool ended_ = false;
  bool cancelled_ = false;
  std::exception_ptr failure_;

  std::thread thread_;
};

void* StagedBatch::device_bytes(std::string_view field) const {
  const auto found = std::ranges::find(fields_, field);
  if (found != fields_.end()) return places_[found - fields_.begin()];
  const char* reason = host_[field].dtype() == DType::string
                           ? "holds strings, which stay on the host"
                           : "is not among the `fields` that are copied";
  throw Error(op_name, fmt::format("'{}' {}. Read it from host().", field, reason));
}

Stage::Stage(Pipeline pipeline, const StageOptions& options) {
  if (options.batches_ahead < 1 || options.batches_ahead > most_batches_ahead) {
    throw Error(op_name, fmt::format("batches_ahead must be from 1 to {}, not {}",
                                     most_batches_ahead, options.batches_ahead));
  }
  state_ = std::make_unique<State>(std::move(pipeline), options);
}

Stage::Stage(Stage&& other) noexcept = default;
Stage& Stage::operator=(Stage&& other) noexcept = default;
Stage::~Stage() = default;

Stage::State& Stage::state() const {
  if (!state_) throw Error(op_name, "this stage was moved from");
  return *state_;
}

const StagedBatch* Stage::next() { return state().next(); }
Stage::iterator Stage::begin() { return iterator(*this); }
std::string Stage::save() const { return state().save(); }
void Stage::cancel() { state().cancel(); }
Stats Stage::stats() const { return state().stats(); }

}  // namespace headrace::gpu
