#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/element.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "lib/core/stacker.hpp"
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
  /// One feature of all the records.
  struct Column {
    const ExampleParser::Wanted* wanted = nullptr;
    const Stacker::Column* plan = nullptr;  // Null if it is not in the batch.
    std::size_t position = 0;
    std::size_t length_position = 0;       // In the batch, if the plan has lengths.
    std::vector<std::string_view> runs{};  // With null data where the feature is absent.
    std::vector<std::int64_t> lengths{};
  };

  /// Records mostly have their keys in one order, so each is first compared with the last record's.
  struct Key {
    std::string_view name;
    Column* column;  // Null if it is not wanted.
  };

  bool locate(std::string_view record, std::size_t row);
  Column* find(std::string_view key);
  static bool is_sound(const Column& column);
  static bool write_fixed(const Column& column, Tensor& out);
  bool write_open(Column& column, Element& batch) const;

  const ExampleParser& parser_;
  const Stacker& stacker_;
  bool suits_ = true;
  std::vector<Column> columns_;  // In the order of the parser's features.
  std::vector<Key> last_keys_;
};

}  // namespace headrace
