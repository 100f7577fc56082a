#pragma once

// Parsing and then batching, as one op. Records are packed a batch at a time, and each pack is
// parsed straight into a batch, on any thread. Whatever is out of the ordinary, such as a bad
// record or the last few, goes row by row instead, and so gives just what the two ops would.

#include <cstdint>
#include <headrace/op.hpp>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/core/stacker.hpp"
#include "ops/engine/replay.hpp"
#include "ops/engine/scope.hpp"
#include "record/example/parser.hpp"

namespace headrace {

/// The details of a step that parses rows which are a record and nothing else.
struct ParsesRecords {
  std::shared_ptr<const ExampleParser> parser;
};

/// Stands in for the Input of a batching op.
class ParsedPacks {
 public:
  struct Plan {
    Dataset parsed;  ///< The batching op's input.
    Dataset packs;
    std::shared_ptr<const ExampleParser> parser;
    Names batch_names;
  };

  /// Nothing, unless `input` is a parser that can be fused with batches of this size.
  static std::optional<Plan> plan(const Dataset& input, const Stacker& stacker, std::int64_t size);

  ParsedPacks(const Plan& plan, const Context& context, CursorReader& from);

  /// Takes the next rows as a whole batch, if they have been made into one.
  bool next_batch(Element& out);

  bool next(Element& out);
  void save(Cursor& to) const;

 private:
  bool find_pack();
  void begin_pack();
  void advance(std::size_t rows);

  const Plan& plan_;
  const Scope scope_;  // The parser's.
  std::optional<Meter> meter_;
  std::size_t next_row_;
  RetainingInput input_;
  Element pack_;
  std::vector<std::string_view> records_;
};

}  // namespace headrace
