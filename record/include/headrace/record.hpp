#pragma once

#include <concepts>
#include <cstdint>
#include <headrace/element.hpp>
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

  /// All the features of a record, in name order, each with one dimension. One that holds no list
  /// of any type is left out. Throws Error for other bytes, and for a SequenceExample's.
  static Element parse(std::string_view record);

 private:
  friend class SequenceExample;

  Example& set_tensor(std::string_view name, Tensor values);

  std::map<std::string, Tensor> features_;
};

/// Builds a tf.train.SequenceExample: an Example's features as its context, and lists of steps.
class HEADRACE_API SequenceExample {
 public:
  using FeatureLists = std::map<std::string, std::vector<Tensor>>;

  explicit SequenceExample(Example context = {}) : context_(std::move(context)) {}

  /// Sets a feature list, whose steps lie along a tensor's first dimension, or are each a tensor.
  /// They are stored as Example stores values, and must all come to one type.
  SequenceExample& set_steps(std::string_view name, const Tensor& steps);
  SequenceExample& set_steps(std::string_view name, std::vector<Tensor> steps);

  std::string serialize() const;

  /// A record's context, as Example::parse() gives features, and its feature lists.
  static std::pair<Element, FeatureLists> parse(std::string_view record);

 private:
  Example context_;
  FeatureLists feature_lists_;
};

enum class Compression { none, gzip, zlib };

struct RecordWriterOptions {
  Compression compression = Compression::none;
  bool overwrite = false;  ///< Whether a file of that name may be replaced.

  /// Also write PATH.idx, for random access. Not for compressed files. By default shards have one.
  std::optional<bool> index{};
};

/// Writes a TFRecord file. It appears under its name only when close() succeeds, so a kill or a
/// full disk never leaves a part that passes for the whole. One thread at a time may call it.
///
/// The path NAME@N or NAME@N.EXTENSION gives the N shards that tfrecord() finds by it, from
/// NAME-00000-of-0000N on. Records are dealt to them in turn, and all of them appear or none does.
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
  void write(const SequenceExample& example) { write(example.serialize()); }

  /// Writes an Example for each row of the columns. As from ragged_batch(), one whose rows vary in
  /// length is NAME, flat, with NAME_offsets, which rises from 0 to its length. If the columns
  /// disagree, or have a value that an Example cannot hold, it throws Error and writes nothing.
  void write_batch(const Element& columns);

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
