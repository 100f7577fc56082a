#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headrace::terminal {

/// How far a job has come.
struct Progress {
  std::int64_t done = 0;             ///< Units so far.
  std::optional<double> fraction{};  ///< Of the whole job, where that is known.
  std::string_view status{};         ///< The caller's own words, such as "loss 0.31".
};

/// One line on standard error with a bar, the count, the rate, the time left and a status. It shows
/// nothing unless standard error is a terminal. One thread at a time may call it. Print messages
/// meanwhile with print_note(), and call clear() before print_line().
class ProgressBar {
 public:
  /// `units` is a plural such as "lines". "bytes" are shown as sizes.
  explicit ProgressBar(std::string units);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// Redraws at most ten times a second. The rate and the time left are measured from the first
  /// call, so a resumed job may start anywhere.
  void update(const Progress& progress);

  /// The same for a job of `total` units.
  void update(std::int64_t done, std::int64_t total, std::string_view status = {});

  /// Erases the line until a later update.
  void clear() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string units_;
  bool visible_;
  std::optional<Progress> first_;
  Clock::time_point started_;
  Clock::time_point drawn_;
};

/// The line that ProgressBar draws `seconds` after `first`, in fewer than `width` columns.
std::string progress_line(const Progress& first, const Progress& now, double seconds,
                          std::string_view units, int width);

/// As in "0:07" and "1:02:03".
std::string as_duration(double seconds);

}  // namespace headrace::terminal
