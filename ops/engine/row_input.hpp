#pragma once

#include <cstdint>
#include <headrace/op.hpp>
#include <memory>
#include <optional>
#include <span>

#include "ops/engine/cursors.hpp"
#include "ops/engine/row.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// An iterator that passes on rows as they are, several at a call, without making elements of them.
class RowIterator : public Iterator {
 public:
  /// Writes at least one row to the start of `out` and returns how many, or returns 0 at the end.
  /// It throws only in place of a first row. Otherwise it is as next().
  virtual std::size_t read(std::span<Row> out) = 0;

  bool next(Element& out) final;

 private:
  Row row_;
};

/// An open dataset, and what the public Input is a handle on. Every row of every op passes through
/// one, so this is where rewriting, stopping, statistics and each cursor entry's header live, and
/// no op has code for any of them.
class RowInput {
 public:
  RowInput(const Dataset& dataset, const Scope& consumer, CursorReader& from,
           std::optional<std::int64_t> branch = {});
  RowInput(const RowInput&) = delete;
  RowInput& operator=(const RowInput&) = delete;
  ~RowInput();

  /// As Iterator's and RowIterator's, but they may be called past the end.
  bool next(Element& out);
  std::size_t read(std::span<Row> out);

  void save(Cursor& to) const;

  /// Of the next row. See Division.
  std::int64_t sequence() const {
    return division().sequence_after(upstream_.first_sequence, items_);
  }
  const Division& division() const { return scope_.node->properties.division; }

  bool has_ended() const { return upstream_.has_ended; }

  /// Whether it is known by now never to end.
  bool is_endless() const { return upstream_.endless_inputs_needed <= 0; }

 private:
  template <class Read>
  std::size_t guarded(const Read& read);

  void open(CursorReader& from, std::int64_t bad_rows_in_replay);
  void take_header(const EntryHeader& header);
  void replay(std::int64_t rows, std::int64_t bad_rows);
  void meet_error(const DataError& error);
  void meet_end();
  void save_entry(Cursor& to) const;

  Dataset dataset_;
  Dataset running_;  // What runs in its place.
  Scope scope_;
  Upstream upstream_;
  std::uint32_t digest_;
  std::optional<Meter> meter_;
  std::int64_t items_ = 0;  // Rows and errors since it was opened.

  std::unique_ptr<Iterator> iterator_;  // Released at the end, with its files and buffers.
  RowIterator* row_iterator_ = nullptr;
  Cursor last_entry_;  // What is saved once it has been released.
};

/// An iterator that gives the rows of `dataset` as they are.
std::unique_ptr<Iterator> pass_on(const Dataset& dataset, const Scope& scope, CursorReader& from);

/// In a catch block, for an error after which zip could not tell which rows belong together.
[[noreturn]] void throw_pairs_lost(const DataError& error, std::string_view cause);

}  // namespace headrace
