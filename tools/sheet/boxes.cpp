#include "sheet/boxes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "sheet/captions.hpp"
#include "sheet/fields.hpp"

namespace headrace::sheet {
namespace {

using Corners = std::array<float, 4>;

// A record holds them flat.
bool holds_boxes(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  return is_floating(tensor.dtype()) && tensor.size() % 4 == 0 &&
         (shape.rank() == 1 || (shape.rank() == 2 && shape[1] == 4));
}

std::vector<Corners> corners_in(const Tensor& boxes) {
  const Tensor floats = converted(boxes, DType::float32);
  std::vector<Corners> all;
  for (auto rest = floats.values<float>(); !rest.empty(); rest = rest.subspan(4)) {
    all.push_back({rest[0], rest[1], rest[2], rest[3]});
  }
  return all;
}

// TensorFlow Object Detection keeps a list for each side, such as image/object/bbox/ymin.
std::vector<Corners> corners_by_side(const Element& row, const std::string& prefix, Entry& entry) {
  constexpr std::array sides{"ymin", "xmin", "ymax", "xmax"};
  std::vector<Corners> all(row[prefix + sides[0]].size());
  for (std::size_t side = 0; side < sides.size(); ++side) {
    const std::string name = prefix + sides[side];
    if (!row.contains(name) || row[name].dtype() == DType::string ||
        row[name].size() != all.size()) {
      entry.fault = fmt::format("{} and ymin do not pair up", sides[side]);
      return {};
    }
    const Tensor floats = converted(row[name], DType::float32);
    for (std::size_t i = 0; i < all.size(); ++i) all[i][side] = floats.values<float>()[i];
  }
  return all;
}

struct FoundBoxes {
  std::string field{};
  std::vector<Corners> corners{};
};

FoundBoxes find_boxes(const Element& row, const Options& options, Entry& entry) {
  if (const std::string& name = options.boxes; !name.empty()) {
    if (!holds_boxes(named_field(row, name))) refuse_field(row, name, "boxes, float32[n, 4]");
    return {name, corners_in(row[name])};
  }
  const std::string top =
      find_field(row, {"image/object/bbox/ymin", "ymin"},
                 [](const std::string& name, const Tensor&) { return name.ends_with("ymin"); });
  if (!top.empty()) return {top, corners_by_side(row, top.substr(0, top.size() - 4), entry)};
  const std::string name = find_field(
      row, {"boxes", "objects/bbox", "box"},
      [](const std::string& candidate, const Tensor& tensor) {
        return (candidate.ends_with("box") || candidate.ends_with("boxes")) && holds_boxes(tensor);
      });
  return name.empty() ? FoundBoxes() : FoundBoxes{name, corners_in(row[name])};
}

// A label lies beside its boxes, as objects/label does beside objects/bbox.
std::string find_box_labels(const Element& row, const FoundBoxes& boxes, const Options& options) {
  if (const std::string& name = options.box_labels; !name.empty()) {
    if (named_field(row, name).size() == boxes.corners.size()) return name;
    refuse_field(row, name, fmt::format("one label for each of {} boxes", boxes.corners.size()));
  }
  const std::string folder = boxes.field.substr(0, boxes.field.find('/') + 1);
  return find_field(row, {"object/class/text", "object/class/label", "label", "class", "type"},
                    [&](const std::string& name, const Tensor& tensor) {
                      return name.starts_with(folder) && tensor.size() == boxes.corners.size() &&
                             !is_floating(tensor.dtype()) && !holds_image_files(tensor);
                    });
}

bool is_sound(const Corners& box) {
  constexpr float rounding = 1e-3F;
  const auto is_span = [](float from, float to) {
    return from >= -rounding && from <= to && to <= 1 + rounding;
  };
  return is_span(box[0], box[2]) && is_span(box[1], box[3]);
}

// Not a number becomes 0.
float within_image(float fraction) { return fraction > 0 ? std::min(fraction, 1.0F) : 0; }

}  // namespace

void add_boxes(const Element& row, const Options& options, Entry& entry) {
  const FoundBoxes found = find_boxes(row, options, entry);
  if (found.corners.empty()) return;
  const std::string labels = find_box_labels(row, found, options);
  for (std::size_t i = 0; i < found.corners.size(); ++i) {
    const Corners& box = found.corners[i];
    if (std::ranges::count(box, box[0]) == 4 && box[0] <= 0) continue;
    if (!is_sound(box))
      entry.fault =
          fmt::format("box {} is out of range", with_commas(static_cast<std::int64_t>(i)));
    entry.boxes.push_back({within_image(box[0]), within_image(box[1]), within_image(box[2]),
                           within_image(box[3]),
                           labels.empty() ? "" : word_for(row, labels, i, options),
                           static_cast<std::int32_t>(i + 1)});
  }
}

}  // namespace headrace::sheet
