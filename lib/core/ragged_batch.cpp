#include "lib/core/ragged_batch.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

/// The values at each place along the first dimension.
std::size_t item_size_of(const Tensor& tensor) { return size_of(without_first(tensor.shape())); }

void reset_to_items(Tensor& out, const Tensor& like, std::int64_t items) {
  Shape shape = like.shape();
  shape[0] = items;
  out.reset(like.dtype(), shape);
}

void copy_items(const Tensor& from, std::int64_t first, std::int64_t count, Tensor& to,
                std::int64_t at) {
  const std::size_t size = item_size_of(from);
  copy_values(from, first * size, count * size, to, at * size);
}

}  // namespace

std::vector<RaggedField> find_ragged_fields(std::span<const std::string> names) {
  std::unordered_map<std::string_view, std::size_t> offsets_of;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string_view name = names[i];
    if (name.ends_with(offsets_suffix))
      offsets_of[name.substr(0, name.size() - offsets_suffix.size())] = i;
  }
  std::vector<RaggedField> fields;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto found = offsets_of.find(names[i]);
    if (found != offsets_of.end()) fields.push_back({i, found->second});
  }
  return fields;
}

Schema as_if_stacked(const Schema& ragged) {
  if (!ragged.known()) return {};
  std::vector<Field> fields = ragged.fields();
  std::vector<bool> is_offsets(fields.size());
  for (const auto [values, offsets] : find_ragged_fields(*names_of(ragged))) {
    const std::int64_t rows = std::max(fields[offsets].shape[0] - 1, Shape::varies);
    fields[values].shape[0] = Shape::varies;
    fields[values].shape = with_first(rows, fields[values].shape);
    is_offsets[offsets] = true;
  }
  std::vector<Field> stacked;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!is_offsets[i]) stacked.push_back(std::move(fields[i]));
  }
  return Schema(std::move(stacked));
}

void truncate_rows(Tensor& values, Tensor& offsets, std::int64_t length, Tensor& spare) {
  const std::span<std::int64_t> ends = offsets.values<std::int64_t>();
  std::int64_t kept = 0;
  for (std::size_t i = 1; i < ends.size(); ++i) kept += std::min(ends[i] - ends[i - 1], length);
  if (kept == ends.back()) return;
  reset_to_items(spare, values, kept);
  const std::size_t size = item_size_of(values);
  with_type(values.dtype(), [&]<class T>(std::type_identity<T>) {
    T* const from = values.values<T>().data();
    T* const to = spare.values<T>().data();
    std::int64_t start = 0;
    for (std::size_t i = 1; i < ends.size(); ++i) {
      const std::int64_t count = std::min(ends[i] - start, length);
      std::move(from + start * size, from + (start + count) * size, to + ends[i - 1] * size);
      start = std::exchange(ends[i], ends[i - 1] + count);
    }
  });
  swap(values, spare);
}

std::int64_t BatchRows::begin(const Element& batch) {
  if (is_ragged_ && names_ != Internals::names(batch)) learn_names(batch);
  if (ragged_.empty()) return rows_ = row_count(batch);
  for (std::size_t list = 0; list < ragged_.size(); ++list) read_offsets(batch, list);
  rows_ = offsets_[0].shape()[0] - 1;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Shape& shape = batch[i].shape();
    const std::int64_t expected = parts_[i].kind == Part::offsets ? rows_ + 1 : start_of(i, rows_);
    if (shape.rank() > 0 && shape[0] == expected) continue;
    const std::size_t offsets =
        ragged_[parts_[i].kind == Part::values ? parts_[i].list : 0].offsets;
    throw Error(fmt::format("{} has the shape {}, but {} needs its first dimension to be {}.",
                            in_quotes(batch.names()[i]), shape, in_quotes(batch.names()[offsets]),
                            with_commas(expected)));
  }
  return rows_;
}

void BatchRows::learn_names(const Element& batch) {
  names_ = Internals::names(batch);
  ragged_ = find_ragged_fields(batch.names());
  offsets_.resize(ragged_.size());
  parts_.assign(batch.size(), {});
  for (std::size_t list = 0; list < ragged_.size(); ++list) {
    parts_[ragged_[list].values] = {Part::values, list};
    parts_[ragged_[list].offsets] = {Part::offsets, list};
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (parts_[i].kind != Part::offsets) names.push_back(batch.names()[i]);
  }
  row_names_ = make_names(std::move(names));
}

/// A user's function may have changed them.
void BatchRows::read_offsets(const Element& batch, std::size_t list) {
  const Tensor& given = batch[ragged_[list].offsets];
  const bool has_count = list == 0 ? given.size() > 0 : given.size() == offsets_[0].size();
  if (is_integer(given.dtype()) && given.shape().rank() == 1 && has_count) {
    convert_values(given, DType::int64, offsets_[list]);
    const std::span offsets = offsets_[list].values<std::int64_t>();
    if (offsets.front() == 0 && std::ranges::is_sorted(offsets)) return;
  }
  throw Error(
      fmt::format("{} must be integers that rise from 0, one more than the rows, but is {}.",
                  in_quotes(batch.names()[ragged_[list].offsets]), given));
}

/// Along the field's first dimension.
std::int64_t BatchRows::start_of(std::size_t field, std::int64_t row) const {
  if (ragged_.empty() || parts_[field].kind == Part::stacked) return row;
  return offsets_[parts_[field].list].values<std::int64_t>()[row];
}

void BatchRows::cut(const Element& batch, std::int64_t row, Element& out) const {
  if (ragged_.empty()) return slice_row(batch, row, out);
  Internals::recycle(out, row_names_, origin_of_slice(batch, row));
  for (std::size_t from = 0, to = 0; from < batch.size(); ++from) {
    const Tensor& whole = batch[from];
    if (parts_[from].kind == Part::stacked) {
      out[to].reset(whole.dtype(), without_first(whole.shape()));
      copy_row(whole, row, out[to++]);
    } else if (parts_[from].kind == Part::values) {
      const std::int64_t count = start_of(from, row + 1) - start_of(from, row);
      reset_to_items(out[to], whole, count);
      copy_items(whole, start_of(from, row), count, out[to++], 0);
    }
  }
}

void BatchRows::slice(const Element& batch, std::int64_t first, std::int64_t count, bool adds_last,
                      Element& out) const {
  Internals::recycle(out, Internals::names(batch), Internals::origin_of_row(batch, first));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const std::int64_t start = start_of(i, first);
    const std::int64_t items = start_of(i, first + count) - start;
    const std::int64_t last_start = start_of(i, adds_last ? rows_ - 1 : rows_);
    const std::int64_t last_items = start_of(i, rows_) - last_start;
    if (ragged_.empty() || parts_[i].kind != Part::offsets) {
      reset_to_items(out[i], batch[i], items + last_items);
      copy_items(batch[i], start, items, out[i], 0);
      copy_items(batch[i], last_start, last_items, out[i], items);
      continue;
    }
    Tensor shifted;
    const std::span offsets = shifted.reset<std::int64_t>({count + (adds_last ? 2 : 1)});
    offsets.back() = items + last_items;
    for (std::int64_t row = 0; row <= count; ++row) offsets[row] = start_of(i, first + row) - start;
    convert_values(shifted, batch[i].dtype(), out[i]);
  }
  const std::vector<Origin>& origins = Internals::row_origins(batch);
  for (std::int64_t i = 0; i < count + (adds_last ? 1 : 0) && !origins.empty(); ++i) {
    Internals::row_origins(out).push_back(
        Internals::origin_of_row(batch, i < count ? first + i : rows_ - 1));
  }
}

}  // namespace headrace
