#pragma once

// The part of the CUDA runtime that Headrace uses, as owning objects. Every call is checked, and a
// failure throws an Error that says what to do. Nothing here waits for the whole device, except
// freeing a PinnedMemory or, on a card without memory pools, a DeviceMemory. Allocating and waiting
// leave another stream's graph capture alone. This header needs no CUDA. Link with pkg-config's
// headrace-gpu.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <headrace/error.hpp>
#include <headrace/export.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): CUDA's own names.
struct CUstream_st;
struct CUevent_st;
struct CUgraphExec_st;
// NOLINTEND(readability-identifier-naming)

namespace headrace::gpu {

/// A cudaStream_t that belongs to someone else.
using StreamHandle = CUstream_st*;

/// There is no driver or no card, as opposed to one that fails.
class HEADRACE_API NoCard : public Error {
 public:
  using Error::Error;
};

/// Throws unless `status`, a cudaError_t, is success. `action` is as in "launching a kernel".
HEADRACE_API void check_cuda(int status, std::string_view action);

struct Card {
  int index = 0;
  std::string name{};
  int major = 0;  ///< Of the compute capability.
  int minor = 0;
  std::string uuid{};  ///< As bytes. Unlike the index, it is the same in every process.
};

/// The cards that this process may use. Never empty: it throws instead.
HEADRACE_API std::vector<Card> cards();

/// The card that this thread's calls go to.
HEADRACE_API int current_card();
HEADRACE_API void select_card(int index);

/// For the default stream, that is the current card. Before CUDA 12.8, which cannot tell, it is the
/// current one for any stream.
HEADRACE_API int card_of(StreamHandle stream);

/// Selects a card for this thread, and at the end of the scope the one from before.
class HEADRACE_API OnCard {
 public:
  explicit OnCard(int index);
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard();

 private:
  int index_;
  int before_;
};

/// A stream that does not synchronise with the default one.
class HEADRACE_API Stream {
 public:
  Stream();

  StreamHandle get() const { return handle_.get(); }

 private:
  std::unique_ptr<CUstream_st, void (*)(CUstream_st*)> handle_;
};

/// Blocks until the stream's work is done.
HEADRACE_API void finish(StreamHandle stream);

/// Whether its work goes into a graph, and does not run.
HEADRACE_API bool is_capturing(StreamHandle stream);

/// A point in a stream of the card that was current when this was made. Until it is first recorded
/// it counts as reached.
class HEADRACE_API Event {
 public:
  Event();

  void record(StreamHandle stream);

  /// Holds back later work on `stream`, but not the caller, until the point is reached.
  void hold(StreamHandle stream) const;

  /// Blocks the caller until the point is reached.
  void wait() const;

 private:
  std::unique_ptr<CUevent_st, void (*)(CUevent_st*)> handle_;
};

/// Page-locked host memory, from which copies run in the background.
class HEADRACE_API PinnedMemory {
 public:
  explicit PinnedMemory(std::size_t bytes);

  std::byte* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

 private:
  std::unique_ptr<std::byte, void (*)(std::byte*)> data_;
  std::size_t size_;
};

/// Device memory that is allocated and freed in the order of a stream, which must outlive it. A
/// card without memory pools, as some virtual ones are, cannot do that, so there freeing waits for
/// it.
class HEADRACE_API DeviceMemory {
 public:
  explicit DeviceMemory(StreamHandle stream) : stream_(stream) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  /// Makes room for at least `bytes`, aligned to 256. Growing discards the contents.
  void reserve(std::size_t bytes);
  void* data() const { return data_; }

 private:
  int release();  // Returns a cudaError_t.

  StreamHandle stream_;
  bool is_pooled_ = false;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// These three queue their work and may return before it is done.
HEADRACE_API void copy_to_device(StreamHandle stream, void* to, const void* from,
                                 std::size_t bytes);
HEADRACE_API void copy_to_host(StreamHandle stream, void* to, const void* from, std::size_t bytes);
HEADRACE_API void fill_with_zeros(StreamHandle stream, void* device, std::size_t bytes);

/// Waits for the stream, and returns `count` values from the device.
template <class T>
std::vector<T> download(StreamHandle stream, const T* device, std::size_t count) {
  std::vector<T> values(count);
  copy_to_host(stream, values.data(), device, count * sizeof(T));
  finish(stream);
  return values;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(StreamHandle stream) : stream_(stream), memory_(stream) {}

  T* data() const { return static_cast<T*>(memory_.data()); }

  /// Makes room for `count` values, which hold anything.
  T* reserve(std::size_t count) {
    memory_.reserve(count * sizeof(T));
    return data();
  }

  T* zeros(std::size_t count) {
    fill_with_zeros(stream_, reserve(count), count * sizeof(T));
    return data();
  }

  /// Waits for the stream, unlike a Transfer.
  T* assign(std::span<const T> values) {
    copy_to_device(stream_, reserve(values.size()), values.data(), values.size_bytes());
    finish(stream_);
    return data();
  }

 private:
  StreamHandle stream_;
  DeviceMemory memory_;
};

/// Work that is recorded once, and then launched as a whole for about the cost of one kernel.
class HEADRACE_API Graph {
 public:
  /// Records what `work` queues on `stream`, without running it. It must not allocate or wait.
  Graph(StreamHandle stream, const std::function<void()>& work);

  void launch(StreamHandle stream) const;

 private:
  std::unique_ptr<CUgraphExec_st, void (*)(CUgraphExec_st*)> handle_;
};

}  // namespace headrace::gpu
