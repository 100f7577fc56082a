#pragma once

#include <cstdint>
#include <headrace/record.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/file.hpp"
#include "record/compression/compression.hpp"

namespace headrace {

/// One TFRecord file that is being written, and its index if it has one.
class NewRecordFile {
 public:
  NewRecordFile(const std::string& path, const RecordWriterOptions& options, bool has_index,
                NewFile::Company company);

  void write(std::string_view payload);

  /// Gives it its name.
  void commit();

  /// Or else: puts it on the disk, and adds the files that are still to be given their names.
  void finish(std::vector<Renaming>& files);

  /// Removes the file that has its name now, and that one's index.
  void remove_earlier() const;

 private:
  void put(std::string_view bytes) { deflater_ ? deflater_->write(bytes) : file_.write(bytes); }

  std::string path_;
  bool overwrite_;
  NewFile file_;
  std::optional<Deflater> deflater_;
  std::optional<NewFile> index_;
  std::int64_t offset_ = 0;
};

}  // namespace headrace
