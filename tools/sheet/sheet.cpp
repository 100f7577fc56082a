#include "sheet/sheet.hpp"

#include <fmt/format.h>

#include "lib/base/text.hpp"
#include "sheet/boxes.hpp"
#include "sheet/captions.hpp"
#include "sheet/masks.hpp"
#include "sheet/paint.hpp"
#include "sheet/pictures.hpp"

namespace headrace::sheet {

void Sheet::add(const Element& row, const Origin& origin) {
  try {
    Entry entry{.pictures = find_pictures(row, options_),
                .label = find_label(row, options_),
                .name = find_file_name(row)};
    if (entry.name.empty()) {
      entry.name = origin.record < 0 ? fmt::format("row {}", entries_.size())
                                     : fmt::format("record {}", with_commas(origin.record));
    }
    add_boxes(row, options_, entry);
    add_masks(row, options_, entry);
    entries_.push_back(std::move(entry));
  } catch (const Error& error) {
    throw Error("", error.reason(), origin);
  }
}

std::string Sheet::png() const { return paint(entries_); }

}  // namespace headrace::sheet
