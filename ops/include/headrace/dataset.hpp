#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <headrace/augment.hpp>
#include <headrace/element.hpp>
#include <headrace/export.hpp>
#include <headrace/feature.hpp>
#include <headrace/image.hpp>
#include <headrace/options.hpp>
#include <headrace/pipeline.hpp>
#include <headrace/random.hpp>
#include <headrace/rank.hpp>
#include <headrace/schema.hpp>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace headrace {

struct Op;
struct Node;

/// A recipe for a sequence of elements. It is immutable, cheap to copy, and safe to share between
/// threads. Each op returns a new Dataset, and throws Error at once for what it can see is wrong.
///
/// Functions given to ops run on background threads, and may see a row again after a resume. They
/// should depend on their arguments alone.
class HEADRACE_API Dataset {
 public:
  /// Cardinalities that are not counts.
  static constexpr std::int64_t infinite = -1;
  static constexpr std::int64_t unknown = -2;

  /// Your own source or op; see <headrace/op.hpp>. The built-in sources are in sources.hpp.
  explicit Dataset(Op op);

  // A moved-from Dataset stays usable, because moving copies the handle.
  Dataset(const Dataset&) = default;
  Dataset& operator=(const Dataset&) = default;
  ~Dataset() = default;

  // Reading

  Pipeline iterate(const IterateOptions& options = {}) const;

  /// Each loop is a new pipeline with a fresh seed.
  Pipeline::iterator begin() const { return iterate().begin(); }
  static std::default_sentinel_t end() { return {}; }

  const Schema& schema() const;

  /// The number of elements, `infinite` or `unknown`, without reading anything.
  std::int64_t cardinality() const;

  /// What iterate() would run in place of these ops, and on how many threads. It reads nothing.
  std::string explain(const ExplainOptions& options = {}) const;

  // Random access. Tensors, ranges and uncompressed tfrecord files have it, and so has a cache().
  // It follows through every op that can tell where a row is without reading those before it.

  /// The number of elements. For files, the first call reads their indexes, or builds them.
  std::int64_t count() const;
  Element at(std::int64_t index) const;

  /// All elements in a uniformly random order, with no buffer, and nothing to replay on resuming.
  Dataset global_shuffle(const ShuffleOptions& options = {}) const;

  // Order and number

  /// Draws each row at random from a buffer of the next `buffer_size`. Shuffle before decoding:
  /// the buffer is smaller, and resuming replays about ln(buffer_size) + 2 buffers of the input.
  Dataset shuffle(std::int64_t buffer_size, const ShuffleOptions& options = {}) const;

  /// `count` passes, or endless ones for -1. An endless repeat of nothing is an error.
  Dataset repeat(std::int64_t count = -1) const;

  /// The first `count` rows, or those after them. -1 means all. skip() is refused after an order
  /// that may change, unless a repeat() lies between: use split().
  Dataset take(std::int64_t count) const;
  Dataset skip(std::int64_t count) const;

  /// Rows index, index + num_shards, and so on. After a random order it needs a given seed, since
  /// the shards would otherwise overlap.
  Dataset shard(std::int64_t num_shards, std::int64_t index) const;

  Dataset filter(std::function<bool(const Element&)> keep) const;

  /// The rest, and about `fraction` of the rows: `auto [train, valid] = rows.split(0.1)`. A hash of
  /// a row's content decides its side, so no order, seed, epoch or added row changes it. It is
  /// refused if that content may depend on chance. A split of a split is independent of the first.
  std::pair<Dataset, Dataset> split(double fraction, const SplitOptions& options = {}) const;

  Dataset concatenate(const Dataset& other) const;

  /// Skips rows that fail with a DataError, and reports each.
  Dataset ignore_errors(const IgnoreErrorsOptions& options = {}) const;

  // Jobs of several processes. All ranks need the same seed. Random ops after these two still draw
  // differently on each, and while only one-to-one ops, fixed batches, repeat and prefetch follow,
  // any rank's position resumes any rank of any world size.

  /// This rank's rows, dealt in turn. Unless the remainder is kept, all ranks get equally many.
  /// Right after global_shuffle(), or a repeat() of it, only those rows are read. Right after
  /// tfrecord() too, but there a rank gets one run of records, and has a position of its own.
  Dataset shard_by_rank(const Rank& rank, Remainder remainder,
                        const ShardByRankOptions& options = {}) const;

  /// This rank's rows of each batch. All ranks get equally many batches, whatever came before.
  Dataset slice_by_rank(const Rank& rank, Remainder remainder) const;

  // Changing rows

  /// Calls `change(Element&)` or `change(Element&, Random&)` on each row, in parallel, and keeps
  /// the order. The generator is the row's own: it depends on the seed, the epoch and the row's
  /// number.
  Dataset map(std::function<void(Element&)> change, const MapOptions& options = {}) const;
  Dataset map(std::function<void(Element&, Random&)> change, const MapOptions& options = {}) const;

  /// The same for a function that returns the new row.
  template <class Function>
    requires(std::convertible_to<std::invoke_result_t<Function, Element&>, Element>)
  Dataset map(Function change, const MapOptions& options = {}) const {
    return map([change](Element& row) mutable { row = change(row); }, options);
  }
  template <class Function>
    requires(std::convertible_to<std::invoke_result_t<Function, Element&, Random&>, Element>)
  Dataset map(Function change, const MapOptions& options = {}) const {
    return map([change](Element& row, Random& random) mutable { row = change(row, random); },
               options);
  }

  /// Keeps these fields, in this order.
  Dataset select(const std::vector<std::string>& fields) const;
  Dataset select(std::initializer_list<std::string> fields) const {
    return select(std::vector<std::string>(fields));
  }

  Dataset rename(std::string_view field, std::string_view new_name) const;

  /// Adds a copy of a field, as for a second view of an image that is decoded once.
  Dataset copy(std::string_view field, std::string_view new_name) const;

  /// Replaces fields of one type and shape with one that has them along a new last dimension.
  Dataset stack(const std::vector<std::string>& fields, std::string_view into) const;

  /// Gives the same values another shape. One dimension may be Shape::varies, for whatever fits.
  Dataset reshape(std::string_view field, const Shape& shape) const;

  /// Keeps at most the first `length` along the first dimension, of one field or each of several.
  Dataset truncate(const FieldNames& fields, std::int64_t length) const;

  /// Puts the int64 field "index" first, counting from `start`.
  Dataset enumerate(std::int64_t start = 0) const;

  /// Converts numbers. Fractions are cut towards zero, and a value that an integer type cannot
  /// hold is an error. So is a finite one that would become infinite.
  Dataset cast(const FieldNames& fields, DType dtype) const;

  // Records and text

  /// Replaces the field "record", or the only field, with features of the Example in it. On a batch
  /// of records it gives what padded_batch would.
  Dataset parse_example(const Features& features) const;

  /// The same for a SequenceExample. Each of `sequence` describes one step, and its field has the
  /// steps as a new first dimension.
  Dataset parse_sequence_example(const Features& context, const Features& sequence) const;

  /// Reads each string as little-endian values, along a new last dimension.
  Dataset decode_raw(std::string_view field, DType dtype,
                     const DecodeRawOptions& options = {}) const;

  /// Reads what tf.io.serialize_tensor wrote. The tensors of a list of strings are stacked.
  Dataset parse_tensor(std::string_view field, DType dtype,
                       const ParseTensorOptions& options = {}) const;

  /// Turns a UTF-8 string into its int32 code points.
  Dataset unicode_decode(std::string_view field, const UnicodeDecodeOptions& options = {}) const;

  /// Replaces each string or integer with its int64 position in `vocabulary`.
  Dataset lookup(std::string_view field, const Tensor& vocabulary,
                 const LookupOptions& options = {}) const;

  /// Replaces each string with an int64 below `num_buckets`, as tf.strings.to_hash_bucket_fast
  /// does. An integer counts as its decimal text.
  Dataset hash_bucket(const FieldNames& fields, std::int64_t num_buckets) const;

  // Images, of shape [height, width, channels], or stacks of them. An op that moves pixels takes
  // one field or several, and its options name the masks and boxes that move with them.

  /// Turns PNG, JPEG, WebP, GIF or BMP bytes, told apart by content, into pixels, and a list of
  /// them into a stack of frames. A cut or damaged file is an error.
  Dataset decode_image(std::string_view field, const DecodeImageOptions& options = {}) const;

  /// Scales an image, and keeps its type: uint8, uint16 or float32, or any by nearest neighbour.
  Dataset resize(const FieldNames& images, const ResizeOptions& options) const;

  /// Scales the shorter side and keeps the middle, as torchvision's Resize and CenterCrop do.
  Dataset resize_and_center_crop(const FieldNames& images,
                                 const ResizeAndCenterCropOptions& options) const;

  /// Scales a part of random area, aspect ratio and place to one size.
  Dataset random_resized_crop(const FieldNames& images,
                              const RandomResizedCropOptions& options) const;

  /// Scales by a random factor, and then crops at a random place or pads at the end, to one size.
  Dataset scale_jitter(const FieldNames& images, const ScaleJitterOptions& options) const;

  /// Turns, shifts, scales and shears about the centre, and keeps the size.
  Dataset random_affine(const FieldNames& images, const RandomAffineOptions& options) const;

  /// Keeps a rectangle, at a given or a random place. An image too small for it is an error.
  Dataset crop_to_bounding_box(const FieldNames& images, std::int64_t offset_height,
                               std::int64_t offset_width, std::int64_t target_height,
                               std::int64_t target_width,
                               const CropImageOptions& options = {}) const;
  Dataset random_crop(const FieldNames& images, std::int64_t height, std::int64_t width,
                      const CropImageOptions& options = {}) const;

  /// Puts the image at an offset in a larger one. An image that does not fit is an error.
  Dataset pad_to_bounding_box(const FieldNames& images, std::int64_t offset_height,
                              std::int64_t offset_width, std::int64_t target_height,
                              std::int64_t target_width, const PadImageOptions& options = {}) const;

  /// Crops or pads each dimension evenly at both ends, and scales nothing.
  Dataset resize_with_crop_or_pad(const FieldNames& images, std::int64_t target_height,
                                  std::int64_t target_width,
                                  const PadImageOptions& options = {}) const;

  /// Mirrors every row's images, or each row's by chance.
  Dataset flip_left_right(const FieldNames& images, const FlipOptions& options = {}) const;
  Dataset flip_up_down(const FieldNames& images, const FlipOptions& options = {}) const;
  Dataset random_flip_left_right(const FieldNames& images,
                                 const RandomFlipOptions& options = {}) const;
  Dataset random_flip_up_down(const FieldNames& images,
                              const RandomFlipOptions& options = {}) const;

  /// Turns uint8, uint16 or float32 of any rank into (value - mean) / stddev. Each list has one
  /// number, or one for each place along the last dimension.
  Dataset normalize(std::string_view field, const std::vector<float>& mean,
                    const std::vector<float>& stddev, const NormalizeOptions& options = {}) const;

  /// The same with each image's own mean and standard deviation, over all its channels.
  Dataset per_image_standardization(std::string_view field) const;

  /// Makes dimension perm[i] of a numeric field its dimension i: {2, 0, 1} puts channels first.
  Dataset transpose(std::string_view field, const std::vector<int>& perm) const;

  // Colours. Unless they say otherwise, these take uint8 images or stacks, of 1 or 3 channels.

  /// Changes brightness, contrast, saturation and hue by random amounts, in a random order.
  Dataset color_jitter(const FieldNames& images, const ColorJitterOptions& options) const;

  /// Applies ops drawn from the 14 of torchvision's RandAugment, five of which move pixels.
  Dataset rand_augment(const FieldNames& images, const RandAugmentOptions& options = {}) const;

  /// Applies one of those at a random magnitude, as torchvision's TrivialAugmentWide does.
  Dataset trivial_augment(const FieldNames& images,
                          const TrivialAugmentOptions& options = {}) const;

  /// Makes every image grey, or a row's by chance, and then with the channels that they have.
  Dataset rgb_to_grayscale(const FieldNames& images, const GrayscaleOptions& options = {}) const;
  Dataset random_grayscale(const FieldNames& images,
                           const RandomGrayscaleOptions& options = {}) const;

  /// Blurs uint8, uint16 or float32 with a random sigma.
  Dataset gaussian_blur(const FieldNames& images, const GaussianBlurOptions& options = {}) const;

  /// By chance, inverts the values from a threshold on.
  Dataset random_solarize(const FieldNames& images,
                          const RandomSolarizeOptions& options = {}) const;

  /// By chance, fills a random rectangle, in numbers of any type with their channels first or last.
  Dataset random_erasing(const FieldNames& images, const RandomErasingOptions& options = {}) const;

  // Mixing each row of a batch with the one before it. The labels, which are integers or shares,
  // become float32 [batch, num_classes], and are mixed alike.

  /// Blends them, pastes a rectangle, or does one of the two for each batch.
  Dataset mixup(const FieldNames& images, std::string_view labels, std::int64_t num_classes,
                const MixupOptions& options = {}) const;
  Dataset cutmix(const FieldNames& images, std::string_view labels, std::int64_t num_classes,
                 const CutmixOptions& options = {}) const;
  Dataset mixup_or_cutmix(const FieldNames& images, std::string_view labels,
                          std::int64_t num_classes, const MixupOrCutmixOptions& options = {}) const;

  // Batches

  /// Stacks rows along a new first dimension. Their shapes must be equal.
  Dataset batch(std::int64_t batch_size, const BatchOptions& options = {}) const;

  /// The same, padding each dimension at its end.
  Dataset padded_batch(std::int64_t batch_size, const PaddedBatchOptions& options = {}) const;

  /// The same with no padding. A field whose first dimension may vary has its rows end to end, and
  /// the int64 field NAME_offsets says where each starts, and then where the last one ends.
  Dataset ragged_batch(std::int64_t batch_size, const BatchOptions& options = {}) const;

  /// Padded batches of rows with similar lengths, a length being the first dimension of `field`.
  /// Bucket i takes lengths from boundaries[i - 1] to below boundaries[i], so there is one more
  /// batch size than boundaries.
  Dataset bucket_by_sequence_length(std::string_view field,
                                    const std::vector<std::int64_t>& bucket_boundaries,
                                    const std::vector<std::int64_t>& bucket_batch_sizes,
                                    const BucketOptions& options = {}) const;

  /// Joins rows along the first dimension of these fields, which must be equally long, into rows
  /// of `length`. For each it adds the int32 fields NAME_segment_ids, from 1 in each packed row,
  /// and NAME_positions, from 0 in each segment. Both are 0 in padding. Other fields are left out.
  Dataset pack(const FieldNames& fields, std::int64_t length,
               const PackOptions& options = {}) const;

  /// Splits each element along its first dimension, or a ragged batch into its rows.
  Dataset unbatch() const;

  /// Runs of `size` rows, stacked as by batch(). They overlap if the shift is smaller.
  Dataset window(std::int64_t size, const WindowOptions& options = {}) const;

  /// One row for each step of each episode. Fields under "steps/" lose that prefix and their first
  /// dimension, and the others are repeated. After tfds(), or parse_example() of tfrecord(), it has
  /// random access, through an index in the user's cache folder.
  Dataset steps(const StepsOptions& options = {}) const;

  // Datasets of datasets

  /// Collects rows of equal key into windows, and yields what `reduce` makes of each, as in
  /// `[](std::int64_t, const Dataset& window) { return window.batch(8); }`.
  Dataset group_by_window(std::function<std::int64_t(const Element&)> key,
                          std::function<Dataset(std::int64_t key, const Dataset& window)> reduce,
                          std::int64_t window_size, const FlatMapOptions& options = {}) const;

  /// The datasets that `expand` makes of the rows, one after another.
  Dataset flat_map(std::function<Dataset(const Element&)> expand,
                   const FlatMapOptions& options = {}) const;

  /// The same, but with `cycle_length` of them open, taking turns.
  Dataset interleave(std::function<Dataset(const Element&)> expand, std::int64_t cycle_length,
                     const InterleaveOptions& options = {}) const;

  // Speed. These never change the output of a single pass.

  /// Computes elements ahead on a background thread: up to `buffer_size`, or as many as prove
  /// useful.
  Dataset prefetch() const;
  Dataset prefetch(std::int64_t buffer_size) const;

  /// Keeps the first whole pass in memory for the later passes of the same pipeline. What is random
  /// before it is the same in every pass.
  Dataset cache(const CacheOptions& options = {}) const;

 private:
  friend struct Node;
  explicit Dataset(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

/// Prints the ops from the source on, the schema and the cardinality. It reads nothing.
HEADRACE_API std::ostream& operator<<(std::ostream& out, const Dataset& dataset);

}  // namespace headrace
