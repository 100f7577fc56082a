#pragma once

#include <memory>

#include "record/example/absence_watch.hpp"
#include "record/example/parser.hpp"

namespace headrace {

/// The details of a step that parses rows which are a record and nothing else.
struct ParsesRecords {
  std::shared_ptr<const ExampleParser> parser;
  std::shared_ptr<AbsenceWatch> watch;
};

}  // namespace headrace
