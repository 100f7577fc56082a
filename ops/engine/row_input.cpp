#include "ops/engine/row_input.hpp"

#include <fmt/format.h>

#include <climits>

#include "lib/base/checks.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

Dataset rewritten(const Dataset& dataset, Dataset (*rewrite)(const Dataset&)) {
  return rewrite ? rewrite(dataset) : dataset;
}

class PassingIterator final : public RowIterator {
 public:
  PassingIterator(const Dataset& input, const Scope& scope, CursorReader& from)
      : input_(input, scope, from) {}

  std::size_t read(std::span<Row> out) override { return input_.read(out); }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  RowInput input_;
};

}  // namespace

std::unique_ptr<Iterator> pass_on(const Dataset& dataset, const Scope& scope, CursorReader& from) {
  return std::make_unique<PassingIterator>(dataset, scope, from);
}

void throw_pairs_lost(const DataError& error, std::string_view cause) {
  std::throw_with_nested(Error(
      "zip",
      fmt::format("{}, so the rows after it would get the wrong partners. The error is from {}: {}",
                  cause, error.op(), error.reason()),
      error.origin()));
}

Iterator::~Iterator() = default;

bool RowIterator::next(Element& out) {
  if (read({&row_, 1}) == 0) return false;
  row_.move_to(out);
  return true;
}

RowInput::RowInput(const Dataset& dataset, const Scope& consumer, CursorReader& from,
                   std::optional<std::int64_t> branch)
    : dataset_(rewritten(dataset, consumer.run->rewriter.simplified)),
      running_(rewritten(dataset_, consumer.run->rewriter.parallelized)),
      scope_(consumer.enter(Node::of(dataset), branch)),
      digest_(scope_.is_top_of_made_dataset
                  ? scope_.run->opened_files.open(Node::of(dataset), scope_.branches_and_epochs)
                  : 0) {
  const Node& node = Node::of(dataset_);
  scope_.node = &node;
  scope_.upstream = &upstream_;
  if (const std::string& op = node.properties.unreplayable_op; !op.empty())
    scope_.run->note_unreplayable(op);
  if (scope_.has_own_stage) meter_.emplace(scope_.run->monitor, *scope_.stage);

  upstream_.consumer = consumer.upstream;
  upstream_.is_stateless = node.traits.is_stateless;
  const int needed = node.traits.endless_inputs_needed;
  const bool is_endless_already = node.cardinality == Dataset::infinite;
  upstream_.endless_inputs_needed = is_endless_already ? 1 : (needed == 0 ? INT_MAX : needed);
  if (is_endless_already) upstream_.note_endless_input();

  const Rehearsal* rehearsal = scope_.run->rehearsal;
  const std::int64_t bad_rows =
      rehearsal && rehearsal->translate ? rehearsal->translate(consumer, scope_, from) : 0;
  if (scope_.is_top_of_made_dataset) from.read(digest_, digest_);
  open(from, bad_rows);
}

RowInput::~RowInput() = default;

void RowInput::open(CursorReader& from, std::int64_t bad_rows_in_replay) {
  const Node& node = *scope_.node;
  EntryHeader header;
  if (!node.traits.is_stateless) take_header(header = EntryHeader::read(node, from));
  if (header.state == EntryHeader::ended) {
    header.write(node, last_entry_);
    return;
  }
  const Interruptible interruptible(scope_.stop);
  iterator_ = Node::of(running_).open(scope_, from);
  if (!iterator_) throw Error(node.name, "its open function returned no iterator.");
  row_iterator_ = dynamic_cast<RowIterator*>(iterator_.get());
  replay(header.replay, bad_rows_in_replay);
}

void RowInput::take_header(const EntryHeader& header) {
  if (header.state != EntryHeader::open) scope_.note_end_of(*scope_.node);
  Upstream* op = &upstream_;
  do {
    op->first_sequence = header.sequence;
    op->has_ended = header.state != EntryHeader::open;
    op = op->consumer;
  } while (op != nullptr && op->is_stateless);
}

/// The header's sequence number is that after these rows.
void RowInput::replay(std::int64_t rows, std::int64_t bad_rows) {
  for (Row row; rows > 0; --rows) {
    try {
      if (read({&row, 1}) == 0) throw_position_misfit();
    } catch (const DataError&) {
      if (bad_rows-- == 0) throw;
    }
  }
  items_ = 0;
}

template <class Read>
std::size_t RowInput::guarded(const Read& read) {
  if (!iterator_) [[unlikely]]
    return 0;
  if (scope_.stop.stop_requested()) throw_cancelled();
  const Activity::Visit visit(*scope_.activity, scope_.stage);
  std::size_t count = 0;
  try {
    count = read();
  } catch (const DataError& error) {
    meet_error(error);
    throw;
  }
  items_ += static_cast<std::int64_t>(count);
  upstream_.has_ended = count == 0;
  if (count == 0) meet_end();
  return count;
}

bool RowInput::next(Element& out) {
  if (guarded([&] { return iterator_->next(out) ? 1 : 0; }) == 0) return false;
  if (meter_) meter_->count(1, [&](std::size_t /*row*/) { return Internals::bytes(out); });
  return true;
}

std::size_t RowInput::read(std::span<Row> out) {
  if (row_iterator_ == nullptr) return next(out.front().blank()) ? 1 : 0;
  const std::size_t count = guarded([&] { return row_iterator_->read(out); });
  if (meter_) meter_->count(count, [&](std::size_t row) { return out[row].size(); });
  if (scope_.is_top_of_made_dataset) {
    // Its rows may outlast it, and with it whatever they refer to.
    for (Row& row : out.first(count)) {
      if (row.source() != nullptr && !row.source()->is_static) row.element();
    }
  }
  return count;
}

void RowInput::meet_error(const DataError& error) {
  ++items_;
  if (meter_) ++scope_.stage->errors;
  if (!scope_.demands.is_paired || scope_.node->traits.errors_keep_places) return;
  throw_pairs_lost(error, fmt::format("a bad row has lost its place in {}, which is better put "
                                      "after the zip",
                                      scope_.node->description));
}

void RowInput::meet_end() {
  const Node& node = *scope_.node;
  scope_.note_end_of(node);
  if (node.properties.may_grow) {
    save_entry(last_entry_);
    Cursors::forget_files_opened(last_entry_);
  } else {
    EntryHeader{.state = EntryHeader::ended}.write(node, last_entry_);
  }
  iterator_.reset();
}

void RowInput::save(Cursor& to) const {
  Cursors::note_unreplayable(to, scope_.node->properties.unreplayable_op);
  if (scope_.is_top_of_made_dataset) to.write(digest_);
  iterator_ ? save_entry(to) : Cursors::append(last_entry_, to);
}

void RowInput::save_entry(Cursor& to) const {
  if (!upstream_.is_stateless) {
    const Rehearsal* rehearsal = scope_.run->rehearsal;
    const bool goes_on = rehearsal != nullptr && rehearsal->longer.contains(scope_.node);
    const auto state =
        upstream_.has_ended && !goes_on ? EntryHeader::ended_whole : EntryHeader::open;
    EntryHeader{.state = state, .sequence = sequence()}.write(*scope_.node, to);
  }
  Cursors::note_files_opened(to, scope_.run->opened_files.count());
  iterator_->save(to);
}

}  // namespace headrace
