#pragma once

#include <span>
#include <string>
#include <vector>

#include "ocr/model/backend.hpp"

namespace headrace::ocr {

/// The processes that train one model together, as one of them sees them. Rank 0 is the chief.
///
/// All but the first three functions are collective: every rank makes the same calls in the same
/// order, from one thread, and a call may wait for the others.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int index() const = 0;
  virtual int count() const = 0;
  bool is_chief() const { return index() == 0; }

  /// Replaces each value with its sum over the ranks, which has the same bits on all of them.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;

  /// The bytes that the chief gave.
  virtual std::string from_chief(std::string bytes) = 0;

  /// The bytes that each rank gave, in order.
  virtual std::vector<std::string> from_each(const std::string& bytes) = 0;

  /// Whether any rank says so.
  bool any(bool own);

  void wait_for_all() { any(false); }

  /// This rank's place among those that name the same thing.
  Seat seat_at(const std::string& thing);
};

/// A process that trains alone.
Ranks& lone_rank();

}  // namespace headrace::ocr
