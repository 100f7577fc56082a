#include "record/example/column_reader.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "lib/core/values.hpp"
#include "record/example/usual.hpp"
#include "record/example/varints.hpp"

namespace headrace {
namespace {

/// Counting a run of integers does not notice this, as decoding it would.
bool has_overlong_varint(std::string_view run) {
  const auto goes_on = [](char byte, bool /*unused*/) { return !wire::ends_varint(byte); };
  return run.size() > 10 && std::search_n(run.begin(), run.end(), 10, true, goes_on) != run.end();
}

template <class T>
[[gnu::noinline]] void grow_to(std::vector<T>& values, std::size_t size) {
  values.resize(size + size / 2);
}

/// All of the vector after its first `used`, which is at least `wanted`.
template <class T>
std::span<T> room_in(std::vector<T>& values, std::size_t used, std::size_t wanted) {
  if (values.size() - used < wanted) grow_to(values, used + wanted);
  return std::span(values).subspan(used);
}

template <class Stored, class T>
T* copy_stored(const Stored* from, std::size_t count, T* to) {
  if constexpr (std::same_as<T, std::string>) {
    for (const Stored string : std::span(from, count)) refill(*to++, string);
    return to;
  } else {
    return std::copy_n(from, count, to);
  }
}

}  // namespace

ColumnReader::ColumnReader(const Feature& feature, std::size_t row_size)
    : dtype_(feature.dtype), row_size_(row_size), feature_(feature) {}

void ColumnReader::begin(std::size_t rows, Tensor* out) {
  rows_ = rows;
  out_ = out;
  next_row_ = rows_present_ = count_ = 0;
  if (out == nullptr) {
    kind_ = Kind::unused;
  } else if (has_open_length(feature_)) {
    kind_ = dtype_ == DType::int64 ? Kind::open_integers : Kind::open;
    lengths_.assign(rows, 0);
  } else {
    kind_ = Kind::fixed;
    out->reset(dtype_, with_first(static_cast<std::int64_t>(rows), feature_.shape));
    if (feature_.default_value) fill_with_default();
    if (row_size_ != 1 || dtype_ == DType::string) return;
    kind_ = dtype_ == DType::float32 ? Kind::one_float : Kind::one_integer;
    scalars_ = out->bytes().data();
  }
}

void ColumnReader::fill_with_default() const {
  const Tensor& value = *feature_.default_value;
  if (value.size() == 1) return fill_with(value, *out_, 0, out_->size());
  for (std::size_t row = 0; row < rows_; ++row) fill_with(value, *out_, row * row_size_, row_size_);
}

// All is inlined into a loop for each kind, in which branches are easy to guess.
[[gnu::flatten]] bool ColumnReader::read(std::span<std::string_view> messages) {
  const std::size_t first = std::exchange(next_row_, next_row_ + messages.size());
  const auto read_each = [&](auto read_row) {
    std::size_t present = 0;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      if (messages[i].empty()) continue;
      if (!read_row(first + i, messages[i])) return false;
      ++present;
    }
    rows_present_ += present;
    return true;
  };
  switch (kind_) {
    case Kind::one_float:
      return read_each([this](auto... feature) { return read_one_float(feature...); });
    case Kind::one_integer:
      return read_each([this](auto... feature) { return read_one_integer(feature...); });
    case Kind::fixed:
      return read_each([this](auto... feature) { return read_fixed(feature...); });
    case Kind::open:
      return read_each([this](auto... feature) { return read_list(feature...); });
    case Kind::open_integers:
      return read_integer_lists(first, messages);
    case Kind::unused:
      break;
  }
  return read_each(
      [this](std::size_t /*row*/, std::string_view message) { return is_sound(message); });
}

bool ColumnReader::read_one_float(std::size_t row, std::string_view message) {
  if (!unwrap_run(message, DType::float32) || message.size() != sizeof(float)) return false;
  std::memcpy(scalars_ + row * sizeof(float), message.data(), sizeof(float));
  return true;
}

bool ColumnReader::read_one_integer(std::size_t row, std::string_view message) {
  std::int64_t value = 0;
  if (!unwrap_run(message, DType::int64) || !wire::decode_only_varint(message, value)) return false;
  std::memcpy(scalars_ + row * sizeof value, &value, sizeof value);
  return true;
}

bool ColumnReader::read_list(std::size_t row, std::string_view message) {
  const std::size_t before = count_;
  if (!append(message)) return false;
  const auto count = static_cast<std::uint32_t>(count_ - before);
  lengths_[row] = row_size_ == 1 ? count : count / row_size_;
  return count == lengths_[row] * row_size_;
}

/// Lists of ids are short, so one call decodes those of all the rows.
bool ColumnReader::read_integer_lists(std::size_t first_row, std::span<std::string_view> messages) {
  std::size_t bytes = 0;
  for (std::string_view& run : messages) {
    if (run.empty()) continue;
    if (!unwrap_run(run, DType::int64)) return false;
    if (!run.empty() && !wire::ends_varint(run.back())) return false;
    bytes += run.size();
  }
  const std::span lengths = std::span(lengths_).subspan(first_row, messages.size());
  wire::decode_runs_of_features(messages, room_in(integers_, count_, bytes + 8).data(),
                                lengths.data());
  count_ = std::accumulate(lengths.begin(), lengths.end(), count_);
  if (row_size_ == 1) return true;
  for (std::uint32_t& length : lengths) {
    if (length % row_size_ != 0) return false;
    length /= row_size_;
  }
  return true;
}

bool ColumnReader::read_fixed(std::size_t row, std::string_view message) {
  if (count_usual_values(message, dtype_) != row_size_) return false;
  if (dtype_ == DType::int64) {
    // With no more room than its own, it leaves the next row's default alone.
    wire::decode_varints(message, out_->values<std::int64_t>().subspan(row * row_size_, row_size_));
  } else {
    decode_usual_values(message, *out_, row * row_size_);
  }
  return true;
}

bool ColumnReader::append(std::string_view message) {
  if (dtype_ == DType::string) {
    return for_each_usual_string(
        message, [this](std::string_view string) { room_in(strings_, count_++, 1)[0] = string; });
  }
  if (!unwrap_run(message, dtype_)) return false;
  if (message.empty()) return true;
  const std::size_t count = count_in_run(dtype_, message);
  std::memcpy(room_in(floats_, count_, count).data(), message.data(), message.size());
  count_ += count;
  return true;
}

bool ColumnReader::is_sound(std::string_view message) const {
  const std::optional<std::size_t> count = count_usual_values(message, dtype_);
  if (!count || (dtype_ == DType::int64 && has_overlong_varint(message))) return false;
  return *count == row_size_ ||
         (has_open_length(feature_) && (row_size_ == 1 || *count % row_size_ == 0));
}

bool ColumnReader::is_complete() const {
  return rows_present_ == rows_ || feature_.default_value || has_open_length(feature_);
}

template <class Visit>
void ColumnReader::with_values(Visit visit) const {
  if (dtype_ == DType::int64) return visit(integers_.data(), out_->values<std::int64_t>());
  if (dtype_ == DType::float32) return visit(floats_.data(), out_->values<float>());
  visit(strings_.data(), out_->values<std::string>());
}

void ColumnReader::write_ragged(Tensor& offsets) const {
  std::int64_t* offset = offsets.reset<std::int64_t>({rows_ + 1}).data();
  std::int64_t total = *offset++ = 0;
  for (const std::uint32_t length : lengths_) *offset++ = total += length;
  Shape shape = feature_.shape;
  shape[0] = total;
  out_->reset(dtype_, shape);
  with_values([this](const auto* from, auto to) { copy_stored(from, count_, to.data()); });
}

bool ColumnReader::write_padded(const Stacker::Column& plan, bool may_pad, Tensor* lengths) const {
  const auto [shortest, longest] = std::ranges::minmax(lengths_);
  const std::int64_t limit = plan.padded_shape[0];
  if ((limit != Shape::varies && longest > limit) || (!may_pad && shortest != longest))
    return false;
  Shape shape = feature_.shape;
  shape[0] = std::max<std::int64_t>(longest, limit);
  out_->reset(dtype_, with_first(static_cast<std::int64_t>(rows_), shape));
  with_values([&]<class T>(const auto* from, std::span<T> values) {
    const std::size_t width = values.size() / rows_;
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::size_t count = lengths_[row] * row_size_;
      T* const end = copy_stored(from, count, values.data() + row * width);
      if (count < width) std::fill_n(end, width - count, plan.padding_value.item<T>());
      from += count;
    }
  });
  if (lengths) std::ranges::copy(lengths_, lengths->reset<std::int64_t>({rows_}).begin());
  return true;
}

}  // namespace headrace
