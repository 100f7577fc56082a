#pragma once

#include <cstddef>
#include <headrace/element.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "lib/core/stacker.hpp"
#include "record/example/column_reader.hpp"
#include "record/example/parser.hpp"

namespace headrace {

/// Parses records straight into their places in a batch, with no row between. It takes only records
/// in the usual encoding that have nothing wrong, so it needs no messages of its own. One thread at
/// a time may call it.
class BatchParser {
 public:
  /// The stacker is for the parser's schema. Both must outlive this.
  BatchParser(const ExampleParser& parser, const Stacker& stacker);

  /// The stacker is for the parser's fields at these positions. The others are only checked.
  BatchParser(const ExampleParser& parser, const Stacker& stacker,
              std::span<const std::size_t> picked);

  /// Writes what the parser and the stacker would, but for origins. If it returns false, `batch`
  /// holds anything, and it is their turn.
  bool parse(std::span<const std::string_view> records, Element& batch);

 private:
  /// Where a feature goes in the batch.
  struct Place {
    const Stacker::Column* plan = nullptr;  // Null if it is not in the batch.
    std::size_t position = 0;
  };

  bool read_block(std::span<const std::string_view> rest);
  bool finish(const ColumnReader& reader, const Place& place, Element& batch) const;

  const ExampleParser& parser_;
  const Stacker& stacker_;
  bool suits_ = true;

  // Both are in the order of the parser's features.
  std::vector<ColumnReader> readers_;
  std::vector<Place> places_;
};

}  // namespace headrace
