#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "ocr/model/read_file.hpp"

namespace headrace::ocr {

/// Adds a TensorBoard event file to a run's directory, once there is something to put in it. A
/// value is in the file when its call returns, so the run can be watched. Steps may not fall.
/// Failures throw std::runtime_error, naming the file.
class EventFile {
 public:
  /// Cuts from the run's earlier files what they hold from `first_step` on, which is about to
  /// happen again, and a last record that a kill has torn.
  EventFile(const std::filesystem::path& directory, std::int64_t first_step);

  void add_scalar(std::int64_t step, const std::string& tag, double value);

  /// `grey` is [height][width].
  void add_image(std::int64_t step, const std::string& tag, std::span<const std::uint8_t> grey,
                 int height);

  void add_text(std::int64_t step, const std::string& tag, const std::string& markdown);

 private:
  void append(std::string_view event);

  std::int64_t first_step_;
  std::filesystem::path path_;
  Stream file_{nullptr, std::fclose};
};

}  // namespace headrace::ocr
