#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <headrace/dataset.hpp>
#include <headrace/element.hpp>
#include <headrace/export.hpp>
#include <headrace/queue.hpp>
#include <headrace/schema.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

/// One pattern or a list of them, as strings or std::filesystem::paths. Each is
/// - a file;
/// - a folder: the files directly in it. Several splits or sets of shards there are an error;
/// - a glob, such as "data/train-*"; or
/// - NAME@N: NAME-00000-of-0000N and its siblings, with any extension.
/// Folders and globs pass over side files, unless the glob asks for such: hidden ones, names that
/// start with "_", LICENSE, README, .idx, .index, .tfindex, .json, .txt and .md.
///
/// Each pattern's files come in name order. It is an error if a pattern matches nothing, or lacks a
/// shard that it would match. All these may be s3:// or gs:// URLs, and a file or NAME@N.EXTENSION
/// may be an http:// or https:// URL. For private ones, see <headrace/credentials.hpp>. A dataset
/// reads its files as they were when it was made, or fails.
class Paths {
 public:
  template <class Pattern>
    requires std::constructible_from<std::string, const Pattern&>
  Paths(const Pattern& pattern) : patterns_{std::string(pattern)} {}
  template <class Pattern>
  Paths(const std::vector<Pattern>& patterns) : patterns_(patterns.begin(), patterns.end()) {}
  Paths(std::initializer_list<std::string> patterns) : patterns_(patterns) {}

  const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  std::vector<std::string> patterns_;
};

struct FileOptions {
  /// Files open at once, which take turns to give one row each. It decides the order, so it never
  /// follows the number of CPUs.
  std::int64_t num_parallel_reads = 1;

  /// Read the files in a new random order in each pass. With num_parallel_reads and a shuffle(), it
  /// mixes what global_shuffle() cannot reach or would be slow on: compressed and remote files.
  bool shuffle_files = false;
};

/// The records of TFRecord files, plain, gzip or zlib, as the string field "record". Both checksums
/// of every record are verified.
HEADRACE_API Dataset tfrecord(const Paths& paths, const FileOptions& options = {});

struct InferFeaturesOptions {
  std::int64_t sample_size = 10'000;  ///< So many first records, and about as many from the rest.

  /// Of more than this, only some whole files are read, evenly spaced from the first to the last.
  std::int64_t max_bytes = std::int64_t{2} << 30;
};

/// Proposes features for parse_example(), from a sample of the Examples in TFRecord files. One is
/// fixed if all those have it, with one number of values, and otherwise varlen. Throws Error for a
/// feature whose type differs between records.
HEADRACE_API Features infer_features(const Paths& paths, const InferFeaturesOptions& options = {});

/// The same for parse_sequence_example(): the context, and the sequence.
HEADRACE_API std::pair<Features, Features> infer_sequence_features(
    const Paths& paths, const InferFeaturesOptions& options = {});

/// The lines of text files, plain, gzip or zlib, as the string field "line", without line ends or a
/// byte-order mark. README, .txt, .json and .md are no side files here.
HEADRACE_API Dataset text_lines(const Paths& paths, const FileOptions& options = {});

/// File names, as the string field "path".
HEADRACE_API Dataset list_files(const Paths& paths);

/// Integers from `start` to before `stop`, as the int64 field "0".
HEADRACE_API Dataset range(std::int64_t start, std::int64_t stop, std::int64_t step = 1);
inline Dataset range(std::int64_t stop) { return range(0, stop); }

/// One element.
HEADRACE_API Dataset from_tensors(Element element);

/// The rows of named tensors, whose first dimensions must be equal.
HEADRACE_API Dataset from_tensor_slices(Element tensors);

/// The same for a tuple: the fields are "0", "1" and so on.
template <std::same_as<Tensor>... More>
Dataset from_tensor_slices(Tensor first, More... more) {
  return from_tensor_slices(Element::tuple(std::move(first), std::move(more)...));
}

/// Rows from a function that returns std::nullopt at the end. Each pass calls a fresh copy of it,
/// so state captured by value starts again. It cannot be saved; an op of your own can.
HEADRACE_API Dataset from_generator(std::function<std::optional<Element>()> next,
                                    const Schema& schema = {});

/// The rows of a queue, until it is closed and empty. It cannot be saved, and rows that a pipeline
/// has read ahead do not go back to the queue.
HEADRACE_API Dataset from_queue(const Queue& queue);

/// One row of each dataset side by side, until one ends. Tuple fields are numbered anew, and other
/// names must differ.
HEADRACE_API Dataset zip(const std::vector<Dataset>& datasets);

struct SampleOptions {
  std::vector<double> weights{};  ///< One for each dataset, in any scale. The default is equal.
  std::optional<std::uint64_t> seed{};  ///< Used for this op in place of the pipeline's seed.
  bool stop_on_empty_dataset = false;   ///< End with the first dataset that ends, not the last.

  /// The weights are then shares of this field's lengths, as of tokens, and not of rows.
  std::string weight_by{};
};

/// Takes each row from a dataset chosen at random.
HEADRACE_API Dataset sample_from_datasets(const std::vector<Dataset>& datasets,
                                          const SampleOptions& options = {});

}  // namespace headrace
