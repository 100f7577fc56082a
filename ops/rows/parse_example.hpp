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

/// The details of any other step that makes a field of each of some features of an Example.
struct ParsesStoredFields {
  std::vector<StoredField> fields;
};

}  // namespace headrace
