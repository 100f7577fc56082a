#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <headrace/op.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "ops/engine/replay.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// Turns one row into its result, or throws. One thread at a time calls each instance.
class Transform {
 public:
  virtual ~Transform() = default;

  /// `number` counts the input's rows and errors before this row, on all ranks. `row` may be
  /// ruined.
  virtual void apply(std::int64_t number, Element& row, Element& result) = 0;

  /// False if the result would be the row itself. A chunk of such rows passes as it is.
  virtual bool changes(const Element& /*row*/) const { return true; }
};

struct ReadAheadOptions {
  /// Without it, rows pass unchanged.
  std::function<std::unique_ptr<Transform>()> make_transform{};

  int max_threads = 0;                     ///< 0 for all that the pipeline has.
  std::optional<std::int64_t> max_rows{};  ///< Without it, the depth chooses itself.
  bool may_deepen = true;                  ///< Whether a consumer that reads in bursts gets more.
};

/// All the concurrency of the engine: prefetch, parallel map and the file readers are this.
///
/// Rows cross threads in chunks. A producer fills a chunk from the input, which only one can do at
/// a time, and then transforms it, which all can. The consumer takes chunks in order, and is a
/// producer itself whenever it would otherwise wait for work that nobody has started. Chunk sizes
/// follow the clock, and have no effect on the output.
class ReadAhead final : public Iterator {
 public:
  ReadAhead(const Dataset& input, ReadAheadOptions options, const Context& context,
            CursorReader& from);
  ~ReadAhead() override;

  bool next(Element& out) override;
  void save(Cursor& to) const override;

  /// Another pass over `input`, from the row at which a ReadAhead opened with `from` would begin.
  static BookmarkedInput input_at(const Dataset& input, const Context& context, CursorReader from);

 private:
  struct Chunk;
  struct Gate;
  using Lock = std::unique_lock<std::mutex>;

  void take_chunk();
  bool can_produce() const;
  void offer_work();
  void produce(Lock& lock);
  Chunk& start_chunk();
  void fill(Chunk& chunk);
  void transform(Chunk& chunk) const;
  void finish_chunk(Chunk& chunk, double seconds);

  const ReadAheadOptions options_;
  const Scope scope_;
  const Division division_;
  const bool marks_every_row_;
  const int most_producers_;
  std::stop_source stop_;  // Lets the destructor interrupt producers without stopping the pipeline.
  std::stop_callback<std::function<void()>> on_outer_stop_;

  // The consumer's. It writes these for every row, so they keep clear of the producers' lines.
  alignas(64) std::int64_t turn_;
  std::unique_ptr<Chunk> current_;
  std::size_t next_slot_ = 0;
  Bookmark position_;

  // The filling producer's.
  Lane lane_;
  BookmarkedInput input_;
  std::int64_t turn_to_read_;

  // Under the gate's mutex.
  alignas(64) const std::shared_ptr<Gate> gate_;
  std::deque<std::unique_ptr<Chunk>> queue_;
  std::vector<std::unique_ptr<Chunk>> spare_;
  std::size_t depth_;
  std::int64_t chunk_rows_ = 1;
  std::int64_t chunk_bytes_ = 0;
  std::int64_t rows_ahead_ = 0;
  std::int64_t bytes_ahead_ = 0;
  int producers_ = 0;
  bool filling_ = false;
  bool input_ended_ = false;
  bool input_may_wait_ = false;
  bool was_full_ = false;
};

}  // namespace headrace
