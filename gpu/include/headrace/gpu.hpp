#pragma once

// Batches in GPU memory, for any CUDA consumer. Link with pkg-config's headrace-gpu.

#include <cstddef>
#include <headrace/element.hpp>
#include <headrace/export.hpp>
#include <headrace/pipeline.hpp>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct CUstream_st;  // NOLINT(readability-identifier-naming): what a cudaStream_t points to.

namespace headrace::gpu {

struct StageOptions {
  /// The cudaStream_t on which the consumer uses the batches. It must outlive the Stage. The
  /// default stream is that of the device which is current when the Stage is made.
  CUstream_st* stream = nullptr;

  /// How many batches are copied ahead of the one in use, from 1 to 64.
  int batches_ahead = 2;

  /// The fields to copy. By default, all but strings.
  std::optional<std::vector<std::string>> fields{};
};

/// One batch, with copies of its fields in device memory. Work that is queued on the consumer's
/// stream before the next fetch may read and overwrite the copies, however late it runs.
class HEADRACE_API StagedBatch {
 public:
  /// The batch as the pipeline made it: its shapes, its strings, and all values for host code.
  const Element& host() const { return host_; }

  /// A field's values on the device, dense and aligned to 256 bytes. Throws Error if there is no
  /// such field, if it was not copied, or if T is not its type.
  template <Value T>
  T* device(std::string_view field) const {
    host_[field].values<T>();
    return static_cast<T*>(device_bytes(field));
  }
  void* device_bytes(std::string_view field) const;

 private:
  friend class Stage;

  Element host_;
  std::vector<std::string> fields_;
  std::vector<void*> places_;
};

/// Runs a pipeline on a thread of its own, and copies its batches to the device of the consumer's
/// stream, whichever is current later, through pinned memory, on a stream of its own. Events order
/// the copies against the consumer's stream, so fetching never waits for the device. Use it from
/// one thread at a time, except for cancel() and stats().
class HEADRACE_API Stage {
 public:
  class iterator;  // NOLINT(readability-identifier-naming): the standard library's spelling.

  /// Throws Error, with what to do, if there is no GPU.
  explicit Stage(Pipeline pipeline, const StageOptions& options = {});
  Stage(Stage&& other) noexcept;
  Stage& operator=(Stage&& other) noexcept;
  ~Stage();

  /// The next batch, which lasts until the next fetch, or null at the end. An error arrives after
  /// all the batches before it, and every later call throws it again. It is refused while the
  /// consumer's stream captures a graph.
  const StagedBatch* next();

  /// A loop continues from the batch after the last one fetched.
  iterator begin();
  static std::default_sentinel_t end() { return {}; }

  /// The position just after the last batch fetched, however many more are on their way. Otherwise
  /// these three are as in Pipeline.
  std::string save() const;
  void cancel();
  Stats stats() const;

 private:
  class __attribute__((visibility("hidden"))) State;
  State& state() const;

  std::unique_ptr<State> state_;
};

class Stage::iterator {
 public:
  using value_type = StagedBatch;
  using difference_type = std::ptrdiff_t;

  const StagedBatch& operator*() const { return *batch_; }
  const StagedBatch* operator->() const { return batch_; }
  iterator& operator++() {
    batch_ = stage_->next();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return batch_ == nullptr; }

 private:
  friend class Stage;
  explicit iterator(Stage& stage) : stage_(&stage), batch_(stage.next()) {}

  Stage* stage_;
  const StagedBatch* batch_;
};

}  // namespace headrace::gpu
