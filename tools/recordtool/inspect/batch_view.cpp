#include "recordtool/inspect/batch_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "lib/image/codec.hpp"
#include "recordtool/message.hpp"

namespace headrace::recordtool {
namespace {

using Cell = BatchView::Cell;

Json bytes_value(std::string_view bytes) {
  if (reads_as_text(bytes)) return bytes;
  if (const auto format = image::format_of(bytes)) {
    return {{"bytes", bytes.size()}, {"format", image::name_of(*format)}};
  }
  std::string start;
  for (const unsigned char byte : bytes.substr(0, 16)) start += fmt::format("{:02x}", byte);
  return {{"bytes", bytes.size()}, {"start", start}};
}

template <class Real>
Json float_value(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  // The double with the float's shortest digits: 0.1, not 0.10000000149011612.
  return std::strtod(fmt::format("{}", value).c_str(), nullptr);
}

Cell list_cell(const proto::Feature& feature) {
  Cell cell{.type = std::string(type_of(feature)), .values = Json::array()};
  for (const auto& value : feature.bytes_list().value()) cell.values.push_back(bytes_value(value));
  for (const auto value : feature.float_list().value()) cell.values.push_back(float_value(value));
  for (const auto value : feature.int64_list().value()) cell.values.push_back(value);
  cell.count = std::ssize(cell.values);
  cell.shape = {cell.count};
  return cell;
}

Cell steps_cell(const proto::FeatureList& steps) {
  Cell cell{.type = std::string(type_of(steps)), .shape = {steps.feature_size(), 0}};
  cell.values = Json::array();
  for (const proto::Feature& feature : steps.feature()) {
    Cell step = list_cell(feature);
    cell.shape[1] = std::max(cell.shape[1], step.count);
    cell.count += step.count;
    cell.values.push_back(std::move(step.values));
  }
  return cell;
}

Json summary_of_pixels(const Tensor& pixels) {
  Tensor wide;
  convert_values(pixels, DType::float64, wide);
  const auto values = wide.values<double>();
  const auto [lowest, highest] = std::ranges::minmax(values);
  const auto level = [&](double value) {
    return is_floating(pixels.dtype()) ? float_value(static_cast<float>(value))
                                       : Json(std::llround(value));
  };
  return {{"shape", std::vector(pixels.shape().begin(), pixels.shape().end())},
          {"min", level(lowest)},
          {"max", level(highest)},
          {"mean", std::accumulate(values.begin(), values.end(), 0.0) /
                       static_cast<double>(values.size())}};
}

Json flat_values(const Tensor& tensor) {
  Json values = Json::array();
  with_type(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    for (const T& value : tensor.values<T>()) {
      if constexpr (std::same_as<T, std::string>) {
        values.push_back(bytes_value(value));
      } else if constexpr (Floating<T>) {
        values.push_back(float_value(+value));
      } else {
        values.push_back(value);
      }
    }
  });
  return values;
}

/// A scalar is a list of one, as it is in a record.
Cell tensor_cell(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const bool is_image = shape.rank() >= 3 && tensor.size() > 0 && shape[shape.rank() - 1] <= 4 &&
                        tensor.dtype() != DType::string;
  return {.type = fmt::format("{}", tensor.dtype()),
          .shape = shape.rank() == 0 ? std::vector<std::int64_t>{1}
                                     : std::vector(shape.begin(), shape.end()),
          .count = std::ssize(tensor),
          .values = is_image ? summary_of_pixels(tensor) : flat_values(tensor)};
}

Cell image_cell(std::string_view bytes, const std::string& name, const Origin& origin) {
  Tensor image;
  try {
    image::decode(bytes, {}, image);
  } catch (const Error& error) {
    throw Error("", fmt::format("feature {}: {}", in_quotes(name), error.reason()), origin);
  }
  return tensor_cell(image);
}

}  // namespace

void BatchView::add(std::string_view record, const Origin& origin) {
  proto::SequenceExample parsed;
  const Message message = parse_any(record, parsed);
  std::vector<std::pair<Key, Cell>> cells;
  for (const auto& [name, feature] : parsed.context().feature()) {
    Cell cell = decode_ && holds_one_image(feature)
                    ? image_cell(feature.bytes_list().value(0), name, origin)
                    : list_cell(feature);
    cells.emplace_back(Key(name, false, cell.type), std::move(cell));
  }
  for (const auto& [name, steps] : parsed.feature_lists().feature_list()) {
    Cell cell = steps_cell(steps);
    cells.emplace_back(Key(name, true, cell.type), std::move(cell));
  }
  for (auto& [key, cell] : cells) columns_[key].emplace(size(), std::move(cell));

  constexpr std::array names{"example", "sequence", "bytes"};
  add_origin(origin, names[static_cast<std::size_t>(message)]);
}

void BatchView::add(const Element& row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    Cell cell = tensor_cell(row[i]);
    const Key key(row.names()[i], false, cell.type);
    columns_[key].emplace(size(), std::move(cell));
  }
  add_origin(row.origin(), "example");
}

void BatchView::add_origin(const Origin& origin, std::string_view message) {
  records_.push_back({{"file", origin.file},
                      {"record", origin.record},
                      {"offset", origin.offset},
                      {"message", message}});
}

Json BatchView::describe_column(const Key& key, const Column& column) const {
  const auto& [name, has_steps, type] = key;
  std::vector<std::int64_t> shape = column.begin()->second.shape;
  std::vector<std::int64_t> lengths(size());
  Json values(lengths.size(), nullptr);
  double filled = 0;
  bool all_single = shape.size() == 1;
  for (const auto& [row, cell] : column) {
    std::ranges::transform(shape, cell.shape, shape.begin(), std::ranges::max);
    lengths[row] = cell.shape[0];
    values[row] = cell.values;
    filled += static_cast<double>(cell.count);
    all_single = all_single && cell.count == 1;
  }
  if (all_single) shape.clear();
  shape.insert(shape.begin(), size());
  const double room = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
  return {{"name", name},
          {"type", type},
          {"sequence", has_steps},
          {"shape", shape},
          {"lengths", lengths},
          {"missing", size() - std::ssize(column)},
          {"padding", room > 0 ? (room - filled) / room : 0},
          {"values", std::move(values)}};
}

Json BatchView::describe() const {
  Json features = Json::array();
  for (const auto& [key, column] : columns_) features.push_back(describe_column(key, column));
  return {{"records", records_}, {"features", std::move(features)}};
}

}  // namespace headrace::recordtool
