#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"
#include "terminal/like_notes.hpp"

namespace headrace::recordtool {

/// Tells the user what convert leaves out or doubts as it goes, and sums up at the end.
class ConvertReport {
 public:
  explicit ConvertReport(const ConvertOptions& options) : options_(options) {}

  void found(const Listing& listing);
  void bad_file(const Remark& remark);
  void warn(const Remark& remark);
  void warn(const std::string& warning);
  void wrote(const std::string& part, std::int64_t records, std::int64_t shards,
             std::int64_t bytes);

  /// Remarks on single files wait for this, so that many of a kind can share a line.
  void print_notes() { notes_.print(); }

  void print_summary() const;

 private:
  struct Written {
    std::string folder;
    std::int64_t records;
    std::int64_t shards;
    std::int64_t bytes;
  };

  std::string path_of(const std::string& file) const;
  std::string describe(const Remark& remark) const;
  void print_words() const;
  void print_object() const;

  const ConvertOptions& options_;
  terminal::LikeNotes notes_;
  std::int64_t lines_without_text_ = 0;
  std::vector<Remark> unused_xml_;
  Layout layout_ = Layout::pairs;
  std::string description_;
  std::vector<std::string> splits_;
  std::vector<std::string> classes_;
  std::vector<std::string> images_without_label_;
  std::vector<std::string> labels_without_image_;
  std::vector<Remark> bad_files_;
  std::vector<std::string> warnings_;
  std::vector<Written> written_;
};

}  // namespace headrace::recordtool
