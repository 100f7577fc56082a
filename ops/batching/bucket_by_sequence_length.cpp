#include <fmt/ranges.h>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/stacker.hpp"
#include "lib/core/values.hpp"
#include "ops/batching/batch.hpp"
#include "ops/batching/grouper.hpp"
#include "ops/plan/offsets.hpp"

namespace headrace {
namespace {

constexpr const char* bucket_op = "bucket_by_sequence_length";

struct Buckets {
  std::string field;
  std::vector<std::int64_t> boundaries;
  std::vector<std::int64_t> batch_sizes;
  BucketOptions options;

  void check() const {
    if (batch_sizes.size() != boundaries.size() + 1) {
      throw Error(fmt::format("give one more batch size than boundaries: {}, not {}.",
                              boundaries.size() + 1, batch_sizes.size()));
    }
    if (std::ranges::adjacent_find(boundaries, std::greater_equal()) != boundaries.end()) {
      throw Error(fmt::format("the boundaries must rise, but they are {}.", boundaries));
    }
    for (const std::int64_t boundary : boundaries)
      check_argument(bucket_op, "a boundary", boundary, 1);
    for (const std::int64_t size : batch_sizes)
      check_argument(bucket_op, "a batch size", size, 1, INT32_MAX);
    check_argument(bucket_op, "max_padded_values", options.max_padded_values.value_or(1), 1);
    check_argument(bucket_op, "max_age", options.max_age.value_or(1), 1);
    if (options.max_age && options.drop_remainder) {
      throw Error("max_age gives short batches, which drop_remainder rules out. Choose one.");
    }
  }

  std::int64_t length_of(const Shape& shape) const {
    if (shape.rank() > 0) return shape[0];
    throw Error(fmt::format("{} is a scalar, so it has no length.", in_quotes(field)));
  }

  GroupingRule::Place place(const Element& row) const {
    Shape shape = row[field].shape();
    const std::int64_t length = length_of(shape);
    const std::int64_t bucket = std::ranges::upper_bound(boundaries, length) - boundaries.begin();
    if (const auto padded = options.padded_shapes.find(field);
        padded != options.padded_shapes.end()) {
      for (std::size_t axis = 0; axis < std::min(shape.rank(), padded->second.rank()); ++axis) {
        shape[axis] = std::max(shape[axis], padded->second[axis]);
      }
    }
    if (options.pad_to_bucket_boundary) {
      if (bucket == std::ssize(boundaries)) {
        throw Error(fmt::format("{} has the length {}, and no boundary above it to pad to.",
                                in_quotes(field), length));
      }
      shape[0] = boundaries[bucket] - 1;
    }
    return {.key = bucket, .capacity = batch_sizes[bucket], .shape = shape};
  }

  std::optional<std::int64_t> max_age() const {
    if (options.drop_remainder) return {};
    return options.max_age.value_or(64 * std::reduce(batch_sizes.begin(), batch_sizes.end()));
  }

  std::int64_t known_batch_size() const {
    const bool all_equal =
        std::ranges::count(batch_sizes, batch_sizes.front()) == std::ssize(batch_sizes);
    return options.drop_remainder && all_equal && !options.max_padded_values ? batch_sizes.front()
                                                                             : Shape::varies;
  }

  Arguments arguments(const Padding& padding) const {
    Arguments all{{"field", field},
                  {"bucket_boundaries", boundaries},
                  {"bucket_batch_sizes", batch_sizes},
                  option("drop_remainder", options.drop_remainder),
                  option("pad_to_bucket_boundary", options.pad_to_bucket_boundary),
                  option("max_age", options.max_age),
                  option("max_padded_values", options.max_padded_values)};
    add_padding_arguments(padding, all);
    return all;
  }
};

class BucketIterator final : public Iterator {
 public:
  BucketIterator(const Dataset& input, const Buckets& buckets, Stacker stacker, const Scope& scope,
                 CursorReader& from)
      : buckets_(buckets), stacker_(std::move(stacker)), groups_(input, rule(), scope, from) {}

  bool next(Element& out) override {
    if (!groups_.next()) return false;
    Grouper::Group& group = *groups_.current();
    if (buckets_.options.pad_to_bucket_boundary) {
      stacker_.pad_first_dimension(buckets_.field, buckets_.boundaries[group.key] - 1);
    }
    stacker_.stack(group.rows, out);
    groups_.release();
    return true;
  }

  void save(Cursor& to) const override { groups_.save(to); }

 private:
  GroupingRule rule() const {
    const auto place = [this](const Element& row) {
      return for_row(bucket_op, row.origin(), [&] { return buckets_.place(row); });
    };
    return {.place = place,
            .max_padded_values = buckets_.options.max_padded_values,
            .max_age = buckets_.max_age(),
            .drop_remainder = buckets_.options.drop_remainder};
  }

  const Buckets& buckets_;
  Stacker stacker_;
  Grouper groups_;
};

/// Padding to a boundary can change even a length that all rows share.
Schema rows_to_pad(const Schema& rows, const Buckets& buckets) {
  if (!rows.known()) return {};
  std::vector<Field> fields = rows.fields();
  Shape& shape = fields[&rows[buckets.field] - rows.fields().data()].shape;
  buckets.length_of(shape);
  if (buckets.options.pad_to_bucket_boundary) shape[0] = Shape::varies;
  return Schema(std::move(fields));
}

}  // namespace

Dataset Dataset::bucket_by_sequence_length(std::string_view field,
                                           const std::vector<std::int64_t>& bucket_boundaries,
                                           const std::vector<std::int64_t>& bucket_batch_sizes,
                                           const BucketOptions& options) const {
  demand_no_offsets(bucket_op, *this);
  return as_op(bucket_op, [&] {
    const Buckets buckets{std::string(field), bucket_boundaries, bucket_batch_sizes, options};
    buckets.check();
    const Padding padding{options.padded_shapes, options.padding_values, options.add_lengths};
    const Stacker stacker(bucket_op, rows_to_pad(schema(), buckets), padding);
    return Node::make({.name = bucket_op,
                       .arguments = buckets.arguments(padding),
                       .inputs = {*this},
                       .schema = stacker.schema(buckets.known_batch_size()),
                       .traits = {.order = node_->properties.order_by_values(),
                                  .trace = mixes_rows,
                                  .gives_batches = true,
                                  .holds_rows = true},
                       .open = opens<BucketIterator>(*this, buckets, stacker)});
  });
}

}  // namespace headrace
