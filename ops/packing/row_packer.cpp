#include "ops/packing/row_packer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/stacker.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

Names packed_names(const std::vector<std::string>& fields) {
  std::vector<std::string> names = fields;
  for (const std::string& field : fields) {
    names.push_back(field + "_segment_ids");
    names.push_back(field + "_positions");
  }
  return make_names(std::move(names));
}

void number_tokens(std::span<const RowPacker::Segment> segments, std::span<std::int32_t> ids,
                   std::span<std::int32_t> positions) {
  std::int32_t id = 0;
  for (const RowPacker::Segment& segment : segments) {
    std::fill_n(ids.begin(), segment.size, ++id);
    std::iota(positions.begin(), positions.begin() + segment.size, 0);
    ids = ids.subspan(segment.size);
    positions = positions.subspan(segment.size);
  }
  std::ranges::fill(ids, 0);
  std::ranges::fill(positions, 0);
}

bool have_like_tokens(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() &&
         std::equal(a.shape().begin() + 1, a.shape().end(), b.shape().begin() + 1, b.shape().end());
}

}  // namespace

/// Shape::varies if no field's is known.
std::int64_t RowPacker::common_length(const auto& shape_of) const {
  std::int64_t common = Shape::varies;
  const std::string* measured = &fields_.front();
  for (const std::string& field : fields_) {
    const Shape& shape = shape_of(&field - fields_.data());
    if (shape.rank() == 0) {
      throw Error(fmt::format("{} is a scalar, so it has no length.", in_quotes(field)));
    }
    if (common == Shape::varies) {
      common = shape[0];
      measured = &field;
    } else if (shape[0] != common && shape[0] != Shape::varies) {
      throw Error(fmt::format("the fields need one length, but {} has {} and {} has {}.",
                              in_quotes(*measured), with_commas(common), in_quotes(field),
                              with_commas(shape[0])));
    }
  }
  if (common > length_ && options_.method == PackMethod::best_fit) {
    throw Error(fmt::format(
        "{0} has the length {1}, which does not fit in {2}. Put truncate({0}, {3}) first, or pack "
        "by the method concatenate.",
        in_quotes(*measured), with_commas(common), with_commas(length_), length_));
  }
  return common;
}

RowPacker::RowPacker(const Schema& documents, std::vector<std::string> fields, std::int64_t length,
                     PackOptions options)
    : fields_(std::move(fields)),
      length_(length),
      options_(std::move(options)),
      names_(packed_names(fields_)) {
  if (fields_.empty()) throw Error("it needs at least one field.");
  if (!documents.known()) return;
  positions_ = find_fields(*names_of(documents), fields_);
  common_length([&](std::size_t field) -> const Shape& {
    return documents.fields()[positions_[field]].shape;
  });
  plan(documents);
}

void RowPacker::plan(const Schema& documents) {
  std::vector<Field> packed;
  packed.reserve(names_->size());
  positions_ = find_fields(*names_of(documents), fields_);
  for (const std::size_t position : positions_) {
    packed.emplace_back(documents.fields()[position]).shape[0] = length_;
  }
  // A padding value means what it does to padded_batch.
  const Stacker stacker(pack_op, Schema(packed),
                        Padding{.values = options_.padding_values, .add_lengths = false});
  padding_.clear();
  for (const Stacker::Column& column : stacker.columns()) padding_.push_back(column.padding_value);
  for (const std::string& name : std::span(*names_).subspan(fields_.size())) {
    packed.push_back({name, DType::int32, {length_}});
  }
  schema_ = Schema(std::move(packed));
}

/// A field is nearly always where it was in the last document that was planned for.
const Tensor& RowPacker::tokens_of(const Element& document, std::size_t field) const {
  const std::size_t usual = positions_.empty() ? 0 : positions_[field];
  const bool is_there = usual < document.size() && document.names()[usual] == fields_[field];
  return is_there ? document[usual] : document[fields_[field]];
}

std::int64_t RowPacker::count_tokens(const Element& document) const {
  return common_length(
      [&](std::size_t field) -> const Shape& { return tokens_of(document, field).shape(); });
}

void RowPacker::write(std::span<const Segment> segments, Element& out) {
  const Element& first = *segments.front().document;
  const auto suits = [&](const std::string& field, const Tensor& padding) {
    return tokens_of(first, &field - fields_.data()).dtype() == padding.dtype();
  };
  if (!std::ranges::equal(fields_, padding_, suits)) {
    as_op(pack_op, [&] { plan(schema_of(first)); });
  }

  Internals::recycle(out, names_, first.origin());
  const std::size_t count = fields_.size();
  for (std::size_t field = 0; field < count; ++field) {
    write_values(segments, field, out[field]);
    number_tokens(segments, out[count + 2 * field].reset<std::int32_t>({length_}),
                  out[count + 2 * field + 1].reset<std::int32_t>({length_}));
  }
}

void RowPacker::write_values(std::span<const Segment> segments, std::size_t field,
                             Tensor& out) const {
  const std::string& name = fields_[field];
  const Tensor& first = tokens_of(*segments.front().document, field);
  const Shape token_shape = without_first(first.shape());
  const std::size_t width = size_of(token_shape);
  with_type(first.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::span<T> row = out.reset<T>(with_first(length_, token_shape));
    T* end = row.data();
    for (const Segment& segment : segments) {
      const Tensor& tokens = tokens_of(*segment.document, field);
      if (!have_like_tokens(tokens, first)) {
        throw Error(pack_op,
                    fmt::format("{} is {}{} here, but {}{} in another row. Only the first "
                                "dimension may differ.",
                                in_quotes(name), tokens.dtype(), tokens.shape(), first.dtype(),
                                first.shape()),
                    segment.document->origin());
      }
      end =
          std::copy_n(tokens.values<T>().data() + segment.first * width, segment.size * width, end);
    }
    std::fill(end, row.data() + row.size(), padding_[field].item<T>());
  });
}

}  // namespace headrace
