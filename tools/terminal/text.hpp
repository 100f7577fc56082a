#pragma once

// The tools word their messages as the library does: users' text made safe, counts, sizes, and
// URLs without their secrets. These functions are linked into each tool, and are not installed.

#include "lib/base/text.hpp"  // IWYU pragma: export
#include "lib/base/url.hpp"   // IWYU pragma: export
