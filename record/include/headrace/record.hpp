#pragma once

#include <concepts>
#include <cstdint>
#include <headrace/export.hpp>
#include <headrace/tensor.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace {

/// Builds a tf.train.Example.
class HEADRACE_API Example {
 public:
  /// Sets a feature from a number, a string, a container of either, or a Tensor. Values are stored
  /// flat, as Example has no shapes: integers as int64, and floating-point numbers as float32.
  /// Throws Error for an integer past int64, and for a finite value that would become infinite.
  template <class Values>
    requires std::constructible_from<Tensor, Values>
  Example& set(std::string_view name, Values&& values) {
    return set_tensor(name, Tensor(std::forward<Values>(values)));
  }

  /// For the integer types that no tensor has, such as long long.
  template <std::integral Integer>
    requires(!Value<Integer>)
  Example& set(std::string_view name, Integer value) {
    using Widest = std::conditional_t<std::is_signed_v<Integer>, std::int64_t, std::uint64_t>;
    return set_tensor(name, static_cast<Widest>(value));
  }

  /// The protobuf encoding, with features in name order, so equal examples give equal bytes.
  std::string serialize() const;

 private:
  Example& set_tensor(std::string_view name, Tensor values);

  std::map<std::string, Tensor> features_;
};

enum class Compression { none, gzip, zlib };

struct RecordWriterOptions {
  Compression compression = Compression::none;
  bool overwrite = false;  ///< Whether a file of that name may be replaced.
  bool index = false;      ///< Also write PATH.idx, for random access. Not for compressed files.
};

/// Writes a TFRecord file. It appears under its name only when close() succeeds, so a kill or a
/// full disk never leaves a part that passes for the whole. One thread at a time may call it.
class HEADRACE_API RecordWriter {
 public:
  /// Throws Error if the file exists and may not be replaced, or cannot be created.
  explicit RecordWriter(const std::string& path, const RecordWriterOptions& options = {});
  RecordWriter(RecordWriter&& other) noexcept;
  RecordWriter& operator=(RecordWriter&& other) noexcept;

  /// Closes the file if nobody has, and prints to standard error if that fails. While an exception
  /// is unwinding the stack, or after a failed write, it discards the file instead.
  ~RecordWriter();

  void write(std::string_view payload);
  void write(const Example& example) { write(example.serialize()); }

  /// Flushes to the disk, and gives the file its name. A second call does nothing.
  void close();

 private:
  class Output;
  std::unique_ptr<Output> output_;
};

/// Adds a record to a TFRecord file in memory, for a checkpoint, or a log that is read as it grows.
HEADRACE_API void append_record(std::string& bytes, std::string_view payload);

/// Takes the first record off `bytes` and returns its payload, if it is whole and passes its
/// checksums. Otherwise `bytes` stays as it is.
HEADRACE_API std::optional<std::string_view> take_record(std::string_view& bytes);

}  // namespace headrace
