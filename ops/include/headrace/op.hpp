#pragma once

// For writing a source or an op.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <headrace/dataset.hpp>
#include <headrace/element.hpp>
#include <headrace/export.hpp>
#include <headrace/random.hpp>
#include <headrace/schema.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace headrace {

/// The integers that say how far a chain of iterators has come.
class Cursor {
 public:
  void write(std::int64_t value) { values_.push_back(value); }

 private:
  friend class CursorReader;
  friend struct Cursors;

  std::vector<std::int64_t> values_;
  std::string unreplayable_;  // The name of an op that cannot replay, if one was met.

  // How many datasets of files the run's functions had made when its oldest part was written.
  std::int64_t files_opened_ = std::numeric_limits<std::int64_t>::max();
};

/// Reads a Cursor back in the order that it was written.
class HEADRACE_API CursorReader {
 public:
  /// The start of a dataset, where every value is 0. That makes opening a case of resuming.
  CursorReader() = default;

  /// The cursor must outlive this reader.
  explicit CursorReader(const Cursor& cursor) : cursor_(&cursor) {}

  /// Throws Error if there is no value left, or it is outside [lowest, highest].
  std::int64_t read(std::int64_t lowest, std::int64_t highest);

  /// The same for a count.
  std::int64_t read(std::int64_t highest = std::numeric_limits<std::int64_t>::max() / 2) {
    return read(0, highest);
  }

 private:
  friend struct Cursors;

  const Cursor* cursor_ = nullptr;
  std::size_t next_ = 0;
};

/// One pass over an op's rows. It has one caller at a time, so it needs no lock.
class HEADRACE_API Iterator {
 public:
  Iterator() = default;
  Iterator(const Iterator&) = delete;
  Iterator& operator=(const Iterator&) = delete;
  virtual ~Iterator();

  /// Writes the next row, or returns false, after which it is not called again. `out` holds some
  /// earlier row, for its memory: assign to it, clear() it, or pass it to an Input.
  ///
  /// After a DataError, its own or an input's, it may be called again. It must then go on with the
  /// row after the bad one, from the same input.
  virtual bool next(Element& out) = 0;

  /// Writes what the constructor reads, inputs included, in the same order. It is called before the
  /// first row and after good ones, often, so it should be quick.
  virtual void save(Cursor& to) const = 0;
};

/// An iterator's place in its pipeline. It outlives the iterator.
class HEADRACE_API Context {
 public:
  /// The op's generator for this seed and epoch. Its child(n) makes a draw for row n that resuming
  /// repeats. The op must declare itself `random`.
  virtual Random random() const = 0;

  /// An iterator that waits should wake when this is stopped, and throw Cancelled.
  virtual std::stop_token stop_token() const = 0;

 protected:
  ~Context() = default;
};

/// An open dataset that an iterator reads from.
class HEADRACE_API Input {
 public:
  /// An op that opens several inputs, or one several times, gives each a `branch` number of its
  /// own, so that their random draws differ.
  Input(const Dataset& dataset, const Context& context, CursorReader& from,
        std::optional<std::int64_t> branch = {});
  Input(Input&& other) noexcept;
  Input& operator=(Input&& other) noexcept;
  ~Input();

  /// As Iterator's, but it may be called past the end. Throws Cancelled once the pipeline stops.
  bool next(Element& out);
  void save(Cursor& to) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// An input for an op that keeps rows from one call to the next, such as the rest of a document.
/// It holds each row that it fetches until that is erased, and has the same rows again after a
/// resume: a position holds none, so they are read anew. That is why they cannot be changed. Keep
/// how far you have come in a row as a number, and save that.
class HEADRACE_API BufferedInput {
 public:
  BufferedInput(const Dataset& dataset, const Context& context, CursorReader& from);
  BufferedInput(const BufferedInput&) = delete;
  BufferedInput& operator=(const BufferedInput&) = delete;
  ~BufferedInput();

  /// Adds the input's next row after those that it holds, or returns false at the end. If it
  /// throws, it holds what it held.
  bool fetch();

  std::size_t size() const;
  bool empty() const { return size() == 0; }

  /// These count from the oldest row, and throw std::out_of_range past the newest.
  const Element& operator[](std::size_t index) const;
  void erase(std::size_t index);

  void save(Cursor& to) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// All that Dataset(Op) needs to know.
struct Op {
  std::string name{};

  /// All that decides the rows and their order, as text. Resuming compares it.
  std::string arguments{};

  std::vector<Dataset> inputs{};
  Schema schema{};
  std::int64_t cardinality = Dataset::unknown;

  bool random = false;  ///< Whether it uses Context::random().

  /// False for a source whose rows cannot be had again. Pipeline::save() then throws, and its rows
  /// are handed between threads one at a time, in case it waits for each.
  bool replayable = true;

  /// Starts a pass at the position in `from`. Several threads may call it at once.
  std::function<std::unique_ptr<Iterator>(const Context& context, CursorReader& from)> open{};
};

}  // namespace headrace
