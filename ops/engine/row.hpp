#pragma once

#include <cstdint>
#include <exception>
#include <headrace/element.hpp>
#include <memory>
#include <span>
#include <string_view>

#include "lib/core/internals.hpp"
#include "ops/engine/bytes.hpp"

namespace headrace {

class Row;

/// What turns references into elements. It cannot fail, and any thread may call it.
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual void make(const Row& row, Element& out) const = 0;

  /// Writes what stacking rows that are all its own would, if it has a quicker way to.
  virtual bool gather(std::span<const Row> /*rows*/, Element& /*batch*/) const { return false; }

  /// The size of each row's values, besides any bytes that the row carries.
  std::int64_t row_bytes = 0;

  /// It lasts as long as the process, and not only as long as its dataset.
  bool is_static = false;
};

/// A row on its way through a pipeline, in one cache line. It is an element, or else a reference
/// that costs little to move and that any thread can make one of: an index into tensors, or a
/// record's bytes. Ops that only decide order never look inside. Rows are swapped, not copied, so
/// their memory circulates.
class alignas(64) Row {
 public:
  Row() = default;
  Row(Row&& other) noexcept { swap(*this, other); }

  Row& operator=(Row&& other) noexcept {
    swap(*this, other);
    return *this;
  }

  ~Row() = default;

  /// Makes it a reference. A row from memory has no file, and its identity as its offset.
  void refer(const RowSource& source, std::string_view file, std::int64_t index,
             std::int64_t offset) {
    source_ = &source;
    file_ = file;
    index_ = index;
    offset_ = offset;
    box_.reset();
  }

  /// Null for an element.
  const RowSource* source() const { return source_; }
  std::int64_t index() const { return index_; }
  std::int64_t offset() const { return offset_; }
  Bytes& bytes() { return bytes_; }
  const Bytes& bytes() const { return bytes_; }

  /// For a reader that learns the record's number only later, or makes elements.
  void set_place(std::int64_t index, std::int64_t offset) {
    index_ = index;
    offset_ = offset;
  }

  Origin origin() const {
    if (source_ == nullptr) return box_->element.origin();
    if (file_.empty()) return {.identity = static_cast<std::uint64_t>(offset_)};
    return {.file = file_, .record = index_, .offset = offset_};
  }

  /// Makes it an element to be written, which may hold stale values.
  Element& blank() {
    if (!box_) box_ = std::make_unique<Box>();
    source_ = nullptr;
    return box_->element;
  }

  /// Makes it an element with its own values.
  Element& element() {
    if (const RowSource* source = source_) {
      if (!box_) box_ = std::make_unique<Box>();
      source->make(*this, box_->element);
    }
    return blank();
  }

  /// Its values, made in `spare` if need be. The row stays as it is.
  const Element& view(Element& spare) const {
    if (source_ == nullptr) return box_->element;
    source_->make(*this, spare);
    return spare;
  }

  void move_to(Element& out) { source_ ? source_->make(*this, out) : swap(out, box_->element); }

  /// Within a job, an error stands in the place of the row that it is about.
  void fail(std::exception_ptr error) {
    blank();
    box_->error = std::move(error);
    source_ = &failure_mark;
  }

  bool has_failed() const { return source_ == &failure_mark; }

  std::exception_ptr take_error() {
    source_ = nullptr;
    return std::exchange(box_->error, nullptr);
  }

  /// The size of its values.
  std::int64_t size() const {
    if (source_ == nullptr) return Internals::bytes(box_->element);
    return source_->row_bytes + std::ssize(bytes_.view());
  }

  friend void swap(Row& a, Row& b) noexcept {
    std::swap(a.source_, b.source_);
    std::swap(a.file_, b.file_);
    std::swap(a.index_, b.index_);
    std::swap(a.offset_, b.offset_);
    swap(a.bytes_, b.bytes_);
    a.box_.swap(b.box_);
  }

 private:
  struct Box {
    Element element;
    std::exception_ptr error;
  };

  struct FailureMark final : RowSource {
    void make(const Row& row, Element& /*out*/) const override {
      std::rethrow_exception(row.box_->error);
    }
  };

  static const FailureMark failure_mark;

  const RowSource* source_ = nullptr;
  std::string_view file_;
  std::int64_t index_ = 0;
  std::int64_t offset_ = 0;
  Bytes bytes_;
  std::unique_ptr<Box> box_;
};

inline const Row::FailureMark Row::failure_mark;

}  // namespace headrace
