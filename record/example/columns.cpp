// Writes a batch of columns as Examples.

#include <algorithm>
#include <headrace/record.hpp>
#include <map>
#include <vector>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "record/example/encoder.hpp"

namespace headrace {
namespace {

constexpr std::string_view offsets_ending = "_offsets";

struct BatchColumn {
  std::int64_t rows() const {
    return offsets.empty() ? values->shape()[0] : std::ssize(offsets) - 1;
  }

  FeatureRun run_of(std::size_t row) const {
    if (offsets.empty()) return {values, row * width, width};
    return {values, offsets[row] * width, (offsets[row + 1] - offsets[row]) * width};
  }

  const Tensor* values;
  std::size_t width;  // The values at one place of the first dimension.
  std::vector<std::size_t> offsets{};
};

using BatchColumns = std::map<std::string_view, BatchColumn>;

/// Empty unless the tensor is a list of integers that rises from 0 to `end`.
std::vector<std::size_t> offsets_up_to(const Tensor& tensor, std::int64_t end) {
  std::vector<std::size_t> offsets;
  with_type(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      const std::span<const T> values = tensor.values<T>();
      if (tensor.shape().rank() == 1 && !values.empty() && values.front() == 0 &&
          std::cmp_equal(values.back(), end) && std::ranges::is_sorted(values)) {
        offsets.assign(values.begin(), values.end());
      }
    }
  });
  return offsets;
}

BatchColumns columns_of(const Element& batch) {
  BatchColumns columns;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const std::string& name = batch.names()[i];
    check_can_store(name, batch[i]);
    if (batch[i].shape().rank() == 0) {
      throw Error(fmt::format("{} is a scalar, but a column has a value for each record.",
                              in_quotes(name)));
    }
    columns.emplace(name, BatchColumn{&batch[i], size_of(without_first(batch[i].shape()))});
  }
  for (auto& [name, column] : columns) {
    const auto partner = columns.find(fmt::format("{}{}", name, offsets_ending));
    if (partner == columns.end()) continue;
    column.offsets = offsets_up_to(*partner->second.values, column.values->shape()[0]);
    if (column.offsets.empty()) {
      throw Error(fmt::format(
          "{} must rise from 0 to {}, the length of {}. If it is a feature of its own, use "
          "write().",
          in_quotes(partner->first), with_commas(column.values->shape()[0]), in_quotes(name)));
    }
    columns.erase(partner);
  }
  return columns;
}

std::int64_t common_rows(const BatchColumns& columns) {
  if (columns.empty()) throw Error("a batch needs at least one column.");
  const auto& [first_name, first] = *columns.begin();
  for (const auto& [name, column] : columns) {
    if (column.rows() == first.rows()) continue;
    throw Error(fmt::format(
        "{} has {}, but {} has {}. A column whose rows vary in length is NAME, flat, with "
        "NAME_offsets, which rises from 0 to its length.",
        in_quotes(first_name), counted(first.rows(), "row"), in_quotes(name),
        with_commas(column.rows())));
  }
  return first.rows();
}

}  // namespace

void RecordWriter::write_batch(const Element& columns) {
  const BatchColumns by_name = as_op("RecordWriter", [&] { return columns_of(columns); });
  const std::int64_t rows = as_op("RecordWriter", [&] { return common_rows(by_name); });
  const std::vector<BatchColumns::value_type> in_order(by_name.begin(), by_name.end());
  ExampleEncoder encoder;
  std::string record;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const auto& [name, column] : in_order) encoder.add_feature(name, column.run_of(row));
    encoder.finish(record);
    write(record);
  }
}

}  // namespace headrace
