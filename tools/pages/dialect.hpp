#pragma once

#include <vector>

#include "pages/page.hpp"
#include "pages/xml.hpp"

namespace headrace::pages {

/// What is particular to one format. Both functions take the Page element.
struct Dialect {
  Page (*read)(Node page);
  void (*write)(Node page, const std::vector<Reading>& readings);
};

extern const Dialect page_xml;
extern const Dialect alto;

}  // namespace headrace::pages
