#include "ops/image/moved_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>

#include "lib/base/text.hpp"

namespace headrace {

void MovedFields::check(std::string_view op) const {
  if (images.empty()) throw Error(op, "it needs at least one image, but the list is empty.");
  if (boxes.empty() && !per_box.empty()) {
    throw Error(op, "per_box fields follow their boxes, so give boxes too.");
  }
  for (std::vector<std::string> names : {all(), per_box}) {
    std::ranges::sort(names);
    if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
      throw Error(op, fmt::format("{} is named twice. Only a mask may also be in per_box.",
                                  in_quotes(*twice)));
    }
  }
}

std::vector<std::string> MovedFields::all() const {
  std::vector<std::string> names = images;
  names.insert(names.end(), masks.begin(), masks.end());
  if (!boxes.empty()) names.push_back(boxes);
  std::ranges::copy_if(per_box, std::back_inserter(names), [this](const std::string& name) {
    return std::ranges::count(masks, name) == 0;
  });
  return names;
}

Arguments MovedFields::around(Arguments arguments) const {
  arguments.insert(arguments.begin(),
                   {"field", images.size() == 1 ? Setting(images[0]) : Setting(images)});
  arguments.insert(arguments.end(),
                   {option("masks", masks), option("boxes", boxes), option("per_box", per_box)});
  return arguments;
}

}  // namespace headrace
