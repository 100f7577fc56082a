#include "ops/engine/read_ahead.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <utility>

#include "lib/base/checks.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/engine/cursors.hpp"

namespace headrace {
namespace {

// Handing over a chunk can cost a wake-up, some microseconds. These bounds make that negligible,
// and keep the chunks in flight within the processor's cache.
constexpr double chunk_seconds = 400e-6;
constexpr std::int64_t most_chunk_rows = 128;
constexpr std::int64_t most_chunk_bytes = std::int64_t{256} << 10;

Scope producers_scope(Scope scope, Lane& lane, std::stop_token stop) {
  scope.lane = &lane;
  scope.stop = std::move(stop);
  return scope;
}

int count_producers(const ReadAheadOptions& options, const Run& run) {
  if (!options.make_transform) return 1;
  const int pool_and_consumer = run.executor.threads() + 1;
  return options.max_threads > 0 ? std::min(options.max_threads, pool_and_consumer)
                                 : pool_and_consumer;
}

}  // namespace

struct ReadAhead::Chunk {
  struct Slot {
    Element row;
    Element result;
    std::exception_ptr error;
  };

  template <Intent Purpose>
  [[gnu::always_inline]] void warm_after(std::size_t index, Element Slot::* part) const {
    Internals::warm_ahead<Purpose>([&](std::size_t turns) {
      return index + turns < slots.size() ? &(slots[index + turns].*part) : nullptr;
    });
  }

  Bookmark start;
  std::vector<Bookmark> ends;  // Of each row, while ranks are in step.
  std::int64_t first_turn = 0;
  std::vector<Slot> slots;  // Only the first `size` are in use. The rest are kept for their memory.
  std::size_t size = 0;
  std::int64_t rows_allowed = 0;
  std::int64_t bytes = 0;
  std::int64_t bytes_reserved = 0;
  std::exception_ptr input_error;  // Comes after the rows.
  bool has_results = false;
  bool is_last = false;
  bool is_ready = false;
  std::unique_ptr<Transform> transform;
};

/// Offered work may start after the stage has gone, so it holds only this.
struct ReadAhead::Gate {
  std::mutex mutex;
  std::condition_variable changed;
  ReadAhead* stage = nullptr;
  bool has_offer = false;
};

ReadAhead::ReadAhead(const Dataset& input, ReadAheadOptions options, const Context& context,
                     CursorReader& from)
    : options_(std::move(options)),
      scope_(Scope::of(context)),
      division_(Node::of(input).division),
      marks_every_row_(division_.is_in_step()),
      most_producers_(count_producers(options_, *scope_.run)),
      on_outer_stop_(scope_.stop, [this] { stop_.request_stop(); }),
      turn_(from.read()),
      lane_(scope_.run->monitor),
      input_(input, producers_scope(scope_, lane_, stop_.get_token()), from),
      turn_to_read_(turn_),
      gate_(std::make_shared<Gate>()),
      depth_(options_.max_rows.value_or(2 * most_producers_ + 2)) {
  position_ = input_.mark();
  input_may_wait_ = !Cursors::obstacle(position_.cursor).empty();
  gate_->stage = this;
}

ReadAhead::~ReadAhead() {
  stop_.request_stop();
  Lock lock(gate_->mutex);
  gate_->stage = nullptr;
  gate_->changed.wait(lock, [this] { return producers_ == 0; });
}

bool ReadAhead::next(Element& out) {
  while (!current_ || next_slot_ == current_->size) {
    if (current_ && current_->input_error) {
      turn_ = division_.turn_after(turn_);
      ++position_.errors;
      std::rethrow_exception(std::exchange(current_->input_error, nullptr));
    }
    if (current_ && current_->is_last) return false;
    take_chunk();
  }
  if (current_->has_results) current_->warm_after<Intent::read>(next_slot_, &Chunk::Slot::result);
  turn_ = division_.turn_after(turn_);
  ++position_.rows;
  if (marks_every_row_) std::swap(position_, current_->ends[next_slot_]);
  Chunk::Slot& slot = current_->slots[next_slot_++];
  if (slot.error) std::rethrow_exception(std::exchange(slot.error, nullptr));
  swap(out, current_->has_results ? slot.result : slot.row);
  return true;
}

void ReadAhead::save(Cursor& to) const {
  to.write(turn_);
  position_.save(to);
}

BookmarkedInput ReadAhead::input_at(const Dataset& input, const Context& context,
                                    CursorReader from) {
  from.read();  // The turn.
  return {input, context, from};
}

void ReadAhead::take_chunk() {
  const Lane::Visit not_our_time(*scope_.lane, nullptr);
  Lock lock(gate_->mutex);
  if (current_) {
    rows_ahead_ -= current_->rows_allowed - 1;
    spare_.push_back(std::move(current_));
  }
  const auto ready = static_cast<double>(std::ranges::count(queue_, true, &Chunk::is_ready));
  scope_.stage->note_fill(ready * static_cast<double>(options_.max_rows ? chunk_rows_ : 1) /
                          static_cast<double>(depth_));

  const auto has_next = [this] { return !queue_.empty() && queue_.front()->is_ready; };
  if (!has_next() && std::exchange(was_full_, false) && options_.may_deepen && !options_.max_rows) {
    // Producers were idle before, and now the consumer is: more depth would have helped both.
    depth_ = std::min<std::size_t>(2 * depth_, 4 * most_producers_ + 12);
  }
  while (!has_next()) {
    // Helping with a later chunk could mean waiting for a row that is not needed yet.
    if (can_produce() && (queue_.empty() || !input_may_wait_)) {
      produce(lock);
    } else {
      gate_->changed.wait(lock);
    }
  }
  current_ = std::move(queue_.front());
  queue_.pop_front();
  rows_ahead_ -= 1;
  bytes_ahead_ -= current_->bytes;
  offer_work();
  next_slot_ = 0;
  std::swap(position_, current_->start);
}

bool ReadAhead::can_produce() const {
  if (filling_ || input_ended_ || producers_ == most_producers_) return false;
  return queue_.empty() ||
         (queue_.size() < depth_ && rows_ahead_ < options_.max_rows.value_or(INT64_MAX) &&
          bytes_ahead_ + chunk_bytes_ <= scope_.run->read_ahead_bytes);
}

void ReadAhead::offer_work() {
  if (gate_->has_offer || !can_produce()) return;
  scope_.run->executor.offer([gate = gate_] {
    Lock lock(gate->mutex);
    gate->has_offer = false;
    // A producer never waits for room. It returns its thread, and the consumer offers again.
    while (gate->stage && gate->stage->can_produce()) gate->stage->produce(lock);
  });
  gate_->has_offer = true;
}

void ReadAhead::produce(Lock& lock) {
  const auto start = std::chrono::steady_clock::now();
  Chunk& chunk = start_chunk();
  lock.unlock();
  fill(chunk);
  lock.lock();
  filling_ = false;
  input_ended_ = chunk.is_last;
  input_may_wait_ = !Cursors::obstacle(chunk.start.cursor).empty();
  if (chunk.has_results) {
    offer_work();
    gate_->changed.notify_all();
    lock.unlock();
    transform(chunk);
    lock.lock();
  }
  finish_chunk(chunk,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  gate_->changed.notify_all();
}

ReadAhead::Chunk& ReadAhead::start_chunk() {
  if (spare_.empty()) {
    auto fresh = std::make_unique<Chunk>();
    if (options_.make_transform) fresh->transform = options_.make_transform();
    spare_.push_back(std::move(fresh));
  }
  Chunk& chunk = *queue_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  // A row must not sit in a chunk while the source waits for the next one.
  const std::int64_t room =
      input_may_wait_ ? 1 : options_.max_rows.value_or(INT64_MAX) - rows_ahead_;
  chunk.rows_allowed = std::clamp<std::int64_t>(room, 1, chunk_rows_);
  chunk.bytes_reserved = chunk_bytes_;
  chunk.is_ready = false;
  rows_ahead_ += chunk.rows_allowed;
  bytes_ahead_ += chunk.bytes_reserved;
  filling_ = true;
  ++producers_;
  return chunk;
}

void ReadAhead::fill(Chunk& chunk) {
  const Interruptible interruptible(stop_.get_token());
  const Lane::Visit visit(lane_, scope_.stage);
  const auto wanted = static_cast<std::size_t>(chunk.rows_allowed);
  const std::int64_t byte_limit = std::min(most_chunk_bytes, scope_.run->read_ahead_bytes / 4 + 1);
  chunk.first_turn = turn_to_read_;
  chunk.size = 0;
  chunk.bytes = 0;
  chunk.has_results = false;
  try {
    chunk.start = input_.mark();
    if (chunk.slots.size() < wanted) chunk.slots.resize(wanted);
    if (marks_every_row_) chunk.ends.resize(chunk.slots.size());
    while (chunk.size < wanted && chunk.bytes < byte_limit) {
      if (!chunk.transform) chunk.warm_after<Intent::write>(chunk.size, &Chunk::Slot::row);
      Element& row = chunk.slots[chunk.size].row;
      chunk.is_last = !input_.next(row);
      if (chunk.is_last) break;
      chunk.bytes += Internals::bytes(row);
      chunk.has_results = chunk.has_results || (chunk.transform && chunk.transform->changes(row));
      if (marks_every_row_) chunk.ends[chunk.size] = input_.mark();
      turn_to_read_ = division_.turn_after(turn_to_read_);
      ++chunk.size;
    }
  } catch (const DataError&) {
    chunk.input_error = std::current_exception();
    turn_to_read_ = division_.turn_after(turn_to_read_);
  } catch (...) {
    chunk.input_error = std::current_exception();
    chunk.is_last = true;
  }
}

void ReadAhead::transform(Chunk& chunk) const {
  const Interruptible interruptible(stop_.get_token());
  std::int64_t bytes = 0;
  std::int64_t turn = chunk.first_turn;
  for (std::size_t i = 0; i < chunk.size; ++i, turn = division_.turn_after(turn)) {
    chunk.warm_after<Intent::write>(i, &Chunk::Slot::result);
    Chunk::Slot& slot = chunk.slots[i];
    try {
      if (stop_.stop_requested()) throw_cancelled();
      chunk.transform->apply(turn + division_.rank.index, slot.row, slot.result);
      bytes += Internals::bytes(slot.result);
    } catch (const DataError&) {
      slot.error = std::current_exception();
    } catch (...) {
      slot.error = std::current_exception();
      break;  // Nobody reads past this.
    }
  }
  chunk.bytes = std::max(chunk.bytes, bytes);
}

void ReadAhead::finish_chunk(Chunk& chunk, double seconds) {
  chunk.is_ready = true;
  --producers_;
  bytes_ahead_ += chunk.bytes - chunk.bytes_reserved;
  chunk_bytes_ = chunk.bytes;
  was_full_ |= queue_.size() >= depth_ && queue_.front()->is_ready && producers_ == 0;

  // Growing by at most a factor of 2 limits the harm when rows turn slow or large.
  const auto byte_limit =
      static_cast<double>(std::min(most_chunk_bytes, scope_.run->read_ahead_bytes / 4));
  const double growth = std::min(
      {2.0, chunk_seconds / (seconds + 1e-9), byte_limit / static_cast<double>(chunk.bytes + 1)});
  const std::int64_t most =
      std::min(most_chunk_rows, (options_.max_rows.value_or(INT32_MAX) + 3) / 4);
  chunk_rows_ = std::clamp<std::int64_t>(
      static_cast<std::int64_t>(growth * static_cast<double>(chunk.size)), 1, most);
}

}  // namespace headrace
