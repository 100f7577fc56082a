#include "ops/engine/monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ostream>
#include <unordered_map>

#include "lib/base/text.hpp"

namespace headrace {

Activity::Activity(Monitor& monitor) : monitor_(monitor) {
  const std::lock_guard lock(monitor_.mutex_);
  entry_ = monitor_.activities_.insert(monitor_.activities_.end(), this);
}

Activity::~Activity() {
  const std::lock_guard lock(monitor_.mutex_);
  monitor_.activities_.erase(entry_);
}

Meter::Meter(Monitor& monitor, Stage& stage) : monitor_(monitor), stage_(stage) {
  const std::lock_guard lock(monitor_.mutex_);
  entry_ = monitor_.meters_.insert(monitor_.meters_.end(), this);
}

Meter::~Meter() {
  const std::lock_guard lock(monitor_.mutex_);
  stage_.rows += rows_;
  stage_.bytes += bytes();
  monitor_.meters_.erase(entry_);
}

void Meter::count_batch(const Element& batch, std::int64_t rows) {
  rows_ += rows;
  rows_measured_ += rows;
  bytes_ += Internals::bytes(batch);
}

/// Measuring a row touches its memory, which a stage that only passes it on would not. So once
/// there have been many, a small row stands for those since the last.
void Meter::measure(std::int64_t number, std::int64_t row_bytes) {
  constexpr auto relaxed = std::memory_order_relaxed;
  bytes_.store(bytes_ + (number - rows_measured_ - 1) * row_bytes_ + row_bytes, relaxed);
  rows_measured_.store(number, relaxed);
  row_bytes_.store(row_bytes, relaxed);
  next_to_measure_ = number + (number < 1024 || row_bytes > 4096 ? 1 : 31);
}

Stage& Monitor::input_of(Stage& consumer, std::size_t position, const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(consumer.inputs, [&](const Stage& stage) {
    return stage.position == position && stage.name == name;
  });
  return found == consumer.inputs.end() ? consumer.inputs.emplace_back(name, position) : *found;
}

void Monitor::sample_until(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  for (auto last = Clock::now(); !stop.stop_requested();) {
    timer.wait_for(lock, stop, std::chrono::milliseconds(4), [] { return false; });
    const auto now = Clock::now();
    for (const Activity* activity : activities_) {
      Stage* stage = activity->stage_.load(std::memory_order_acquire);
      if (stage) stage->seconds += std::chrono::duration<double>(now - last).count();
    }
    last = now;
  }
}

struct Monitor::Report {
  void add_inputs_of(const Stage& consumer, int depth) {
    for (const Stage& stage : consumer.inputs) {
      StageStats line = live[&stage];
      line.name = stage.name;
      line.depth = depth;
      line.rows += stage.rows;
      line.bytes += stage.bytes;
      line.errors = stage.errors;
      line.seconds = stage.seconds;
      if (const auto count = static_cast<double>(stage.fill_count); count > 0) {
        line.buffer_fill = std::min(stage.fill_sum / count, 1.0);
      }
      stats.stages.push_back(line);
      if (const double pressure = stage.seconds / stage.most_threads; pressure > highest_pressure) {
        highest_pressure = pressure;
        stats.bottleneck = stage.name;
      }
      add_inputs_of(stage, depth + 1);
    }
  }

  std::unordered_map<const Stage*, StageStats> live;
  Stats stats;
  double highest_pressure = 0;
};

Stats Monitor::stats() const {
  const std::lock_guard lock(mutex_);
  Report report;
  for (const Meter* meter : meters_) {
    report.live[&meter->stage_].rows += meter->rows_;
    report.live[&meter->stage_].bytes += meter->bytes();
  }
  for (const Activity* activity : activities_) report.live[activity->stage_].running = true;
  report.add_inputs_of(root_, 0);
  report.stats.parallel_seconds = parallel_seconds_;
  return report.stats;
}

std::ostream& operator<<(std::ostream& out, const Stats& stats) {
  const auto label = [](const StageStats& stage) {
    return std::string(stage.depth, ' ') + stage.name;
  };
  std::size_t width = 5;
  for (const StageStats& stage : stats.stages) width = std::max(width, label(stage).size());
  out << fmt::format("{:<{}} {:>13} {:>9} {:>7} {:>9} {:>7}\n", "stage", width, "rows", "bytes",
                     "errors", "own time", "buffer");
  for (const StageStats& stage : stats.stages) {
    out << fmt::format("{:<{}} {:>13} {:>9} {:>7} {:>7.2f} s {:>7}{}\n", label(stage), width,
                       with_commas(stage.rows), as_size(stage.bytes), with_commas(stage.errors),
                       stage.seconds,
                       stage.buffer_fill ? fmt::format("{:.0f}%", 100 * *stage.buffer_fill) : "-",
                       stage.running ? "  running" : "");
  }
  return out << "bottleneck: "
             << (stats.bottleneck.empty() ? "not measured yet" : stats.bottleneck);
}

}  // namespace headrace
