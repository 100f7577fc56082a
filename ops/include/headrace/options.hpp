#pragma once

// The options of Dataset's ops. Name those that you need: `batch(32, {.drop_remainder = true})`.

#include <cstdint>
#include <functional>
#include <headrace/error.hpp>
#include <headrace/padding.hpp>
#include <headrace/record.hpp>
#include <headrace/schema.hpp>
#include <headrace/shape.hpp>
#include <headrace/tensor.hpp>
#include <map>
#include <optional>
#include <string>

namespace headrace {

struct MapOptions {
  /// The fields that the function leaves, checked on every row. With it, later ops are checked when
  /// they are built, and padding knows which lengths vary.
  Schema schema{};

  /// The most calls at once, or 0 for no limit. With 1, calls come one at a time, in row order.
  int num_parallel_calls = 0;
};

struct ShuffleOptions {
  /// Used for this op in place of the pipeline's seed.
  std::optional<std::uint64_t> seed{};

  /// Whether each pass of a later repeat() has an order of its own.
  bool reshuffle_each_iteration = true;
};

struct BatchOptions {
  bool drop_remainder = false;  ///< Leave out a last batch that is short.
};

struct PaddedBatchOptions {
  /// Row shapes to pad to, by field. Shape::varies, or no entry, means the largest in the batch. A
  /// row that does not fit is an error.
  std::map<std::string, Shape> padded_shapes{};

  /// A scalar to pad with, or scalars by field. The default is zero, or the empty string.
  PaddingValues padding_values{};

  bool drop_remainder = false;

  /// Add the int64 field NAME_length for each field whose first dimension may vary.
  bool add_lengths = true;
};

struct BucketOptions {
  std::map<std::string, Shape> padded_shapes{};  ///< As in PaddedBatchOptions, like the next three.
  PaddingValues padding_values{};
  bool drop_remainder = false;
  bool add_lengths = true;

  /// Pad the measured field to its bucket's boundary less 1. A row at or past the last boundary is
  /// then an error.
  bool pad_to_bucket_boundary = false;

  /// End a batch early rather than let the measured field pass this many values, padding included.
  /// A row that passes it alone is a batch of one.
  std::optional<std::int64_t> max_padded_values{};

  /// End a batch early once this many rows have been read since its first, which bounds the rows
  /// that resuming replays. The default is 64 times the sum of the batch sizes, or no limit with
  /// drop_remainder.
  std::optional<std::int64_t> max_age{};
};

/// Steps by their offsets from the present one, both included: {-1, 0} adds the one before.
struct StepWindow {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

struct StepsOptions {
  /// By the fields' names without the prefix. A window's steps make a new first dimension. Past
  /// either end of the episode it repeats the nearest, and the boolean NAME_is_padding marks those.
  std::map<std::string, StepWindow> windows{};

  std::string prefix = "steps";  ///< Or empty, if all fields are the steps'.
};

enum class PackMethod : std::uint8_t {
  best_fit,     ///< Keeps each row whole, and chooses rows that go well together.
  concatenate,  ///< Keeps their order, cuts them where a packed row is full, and pads only the
                ///< last.
};

struct PackOptions {
  PackMethod method = PackMethod::best_fit;

  /// Best fit reads enough for this many packed rows, and chooses among that. More gives fuller
  /// rows, but takes more memory, and is replayed on resuming.
  std::int64_t buffer_size = 256;

  PaddingValues padding_values{};  ///< As in PaddedBatchOptions.
};

struct WindowOptions {
  std::optional<std::int64_t>
      shift{};                  ///< Rows from one window's start to the next; else its size.
  std::int64_t stride = 1;      ///< Rows from one member of a window to the next.
  bool drop_remainder = false;  ///< Leave out the short windows at the end.
};

struct FlatMapOptions {
  Schema schema{};  ///< The fields of the function's datasets, checked on every row.
};

struct InterleaveOptions {
  std::int64_t block_length = 1;  ///< Rows taken from each dataset in its turn.
  bool parallel = true;           ///< Read the open datasets ahead. It never changes the order.
  Schema schema{};                ///< As in FlatMapOptions.
};

struct CacheOptions {
  std::int64_t max_bytes = std::int64_t{4} << 30;  ///< More than this is an error.
};

struct SplitOptions {
  /// The field whose value decides a row's side, such as a name or a group's id. Without one, the
  /// whole row decides.
  std::string key{};
};

struct IgnoreErrorsOptions {
  /// The most records that may be lost before the pipeline stops. A damaged place counts for all
  /// that it cost, and a bad record counts once however many epochs meet it.
  std::int64_t max_errors = 100;

  /// Called for each skipped error, possibly on a background thread, and again if it is replayed.
  /// The default prints each bad place to standard error, once.
  std::function<void(const DataError&)> on_error{};
};

struct DecodeRawOptions {
  Compression compression = Compression::none;  ///< Of each string.

  /// The most that a field's strings may inflate to, together. More is an error.
  std::int64_t max_bytes = std::int64_t{256} << 20;
};

struct ParseTensorOptions {
  /// What every tensor's shape must be, with Shape::varies for any size. Without it not even the
  /// rank is known, and so the rows' schema is unknown.
  std::optional<Shape> shape{};
};

struct UnicodeDecodeOptions {
  bool nfc = false;  ///< Compose accents first, by Unicode's Normalization Form C.
};

struct LookupOptions {
  /// The id of all that is not in the vocabulary. Without one, that is an error.
  std::optional<std::int64_t> default_value{};
};

}  // namespace headrace
