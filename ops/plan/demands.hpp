#pragma once

// What some ops need of all that comes before them, so that rows neither leak nor mispair. Each is
// checked when the op is added. The datasets that flat_map and its kin make cannot be seen then, so
// the demands also travel down a running pipeline, and are checked on each such dataset.

#include <string>

#include "ops/plan/properties.hpp"
#include "ops/plan/traits.hpp"

namespace headrace {

/// These throw Error if the op may not follow such rows.
void check_can_skip(const Properties& rows);
void check_can_split(const Properties& rows, const std::string& key);

struct Demands {
  /// Turns the demands on an op into those on its input.
  void pass_through(const Traits& op);

  /// Throws Error if a dataset that was made at run time does not meet them.
  void check(const Properties& rows) const;

  bool is_skipped = false;
  bool is_split = false;
  bool is_split_by_place = false;  ///< What is split depends on where these rows stand.
  bool is_sharded = false;         ///< Each process takes a part, so all must see one order.
  bool is_expanded = false;        ///< A function makes datasets of these rows.
  bool is_paired = false;          ///< zip pairs these rows with others, by their places.
  bool is_annotated = false;       ///< Boxes or masks are taken to lie on these rows' images.
};

}  // namespace headrace
