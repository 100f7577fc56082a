#pragma once

#include <cstdint>
#include <functional>
#include <headrace/op.hpp>
#include <string>
#include <string_view>

namespace headrace {

/// The most datasets or files that may be open at once.
constexpr std::int64_t longest_cycle = 4096;

/// For ops that make datasets of rows: a watch for a run of empty ones that will never end.
class EmptyDatasetWatch {
 public:
  EmptyDatasetWatch(std::string_view op, const Dataset& input);

  void saw_row() { opened_since_row_ = 0; }

  /// Throws Error when patience runs out.
  void saw_new_dataset();

 private:
  std::string_view op_;
  bool is_endless_;
  std::int64_t opened_since_row_ = 0;
};

/// Reads a row of such a dataset, and checks it against the declared schema.
bool next_conforming(Input& input, Element& out, std::string_view op, const Schema& schema);

}  // namespace headrace
