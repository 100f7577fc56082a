#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <headrace/gpu.hpp>
#include <headrace/gpu/runtime.hpp>
#include <headrace/gpu/transfer.hpp>
#include <utility>

#include "lib/threads/read_ahead.hpp"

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

Stream stream_on(int card) {
  const OnCard on_card(card);
  return {};
}

}  // namespace

/// Each job is one batch, which is the consumer's from its fetch until the next one.
class Stage::State {
 public:
  State(Pipeline pipeline, const StageOptions& options)
      : pipeline_(std::move(pipeline)),
        options_(options),
        card_(card_of(options.stream)),
        copies_(stream_on(card_)),
        position_(position_of(pipeline_)) {
    ahead_.emplace(executor_,
                   ReadAheadOptions{.make_job = [this] { return std::make_unique<Slot>(*this); },
                                    .max_items = options.batches_ahead,
                                    .job_items = 1});
    ahead_->start();
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    cancel();
    ahead_.reset();
    own_thread_.request_stop();
    own_thread_.join(std::chrono::milliseconds::max());
  }

  const StagedBatch* next() {
    const OnCard on_card(card_);
    if (is_capturing(options_.stream)) {
      throw Error(
          op_name,
          "its stream is capturing a graph, which would read this one batch's buffer at "
          "every launch. Fetch outside the capture, and copy each batch to the graph's input.");
    }
    if (current_ && current_->transfer) current_->transfer->release();
    if (!current_ || !current_->is_last) current_ = wait_for_slot();
    if (is_cancelled_) throw Cancelled(op_name, "the pipeline was cancelled");
    if (current_->failure) std::rethrow_exception(current_->failure);
    if (current_->is_last) return nullptr;
    current_->transfer->receive();
    position_ = std::move(current_->position);
    return &current_->batch;
  }

  std::string save() const {
    if (position_.failure) std::rethrow_exception(position_.failure);
    return position_.bytes;
  }

  void cancel() {
    is_cancelled_ = true;
    pipeline_.cancel();
  }

  Stats stats() const { return pipeline_.stats(); }

 private:
  struct Slot final : Job {
    explicit Slot(State& owner) : stage(owner) {}

    void fill(std::int64_t /*most*/) override {
      select_card(stage.card_);  // This is the stage's own thread.
      if (!transfer) transfer.emplace(stage.copies_.get(), stage.options_.stream);
      is_last = !stage.pipeline_.next(batch.host_);
      if (is_last) return;
      position = position_of(stage.pipeline_);
      stage.send(batch, *transfer);
      size = 1;
    }

    State& stage;
    std::optional<Transfer> transfer;
    StagedBatch batch;
    Position position;
  };

  /// The consumer never fills a slot itself, as that may wait for the device. Null once cancelled.
  Slot* wait_for_slot() {
    Job* job = nullptr;
    while (!is_cancelled_ && (job = ahead_->try_take()) == nullptr) {
      ahead_->wait_for_job(std::chrono::milliseconds(50));
    }
    return static_cast<Slot*>(job);
  }

  void send(StagedBatch& batch, Transfer& transfer) const {
    batch.fields_ = options_.fields ? *options_.fields : numeric_fields(batch.host_);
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
    batch.places_ = transfer.send(parts);
  }

  static std::vector<std::string> numeric_fields(const Element& element) {
    std::vector<std::string> fields;
    for (const std::string& field : element.names()) {
      if (element[field].dtype() != DType::string) fields.push_back(field);
    }
    return fields;
  }

  Pipeline pipeline_;
  StageOptions options_;
  int card_;
  Stream copies_;
  std::atomic<bool> is_cancelled_ = false;

  // The consumer's alone.
  Position position_;
  Slot* current_ = nullptr;

  Coordinator own_thread_;
  Executor executor_{own_thread_, 1};
  std::optional<ReadAhead> ahead_;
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
