#include "record/framing/record_file.hpp"

#include <cstdio>

#include "record/framing/frame.hpp"
#include "record/framing/index.hpp"

namespace headrace {

NewRecordFile::NewRecordFile(const std::string& path, const RecordWriterOptions& options,
                             bool has_index, NewFile::Company company)
    : path_(path), overwrite_(options.overwrite), file_(path, overwrite_, company) {
  if (options.compression != Compression::none) deflater_.emplace(file_, options.compression);
  if (has_index) index_.emplace(index_path(path), true, company);
}

void NewRecordFile::write(std::string_view payload) {
  put({make_header(payload.size()).data(), header_size});
  put(payload);
  put({make_footer(payload).data(), footer_size});
  const auto frame_size = static_cast<std::int64_t>(header_size + payload.size() + footer_size);
  if (index_) index_->write(index_line(offset_, frame_size));
  offset_ += frame_size;
}

void NewRecordFile::commit() {
  if (deflater_) deflater_->finish();
  file_.commit();
  if (index_) {
    index_->commit();
  } else {
    std::remove(index_path(path_).c_str());  // If there is one, it describes an earlier file.
  }
}

void NewRecordFile::finish(std::vector<Renaming>& files) {
  if (deflater_) deflater_->finish();
  files.push_back(file_.finish());
  if (index_) files.push_back(index_->finish());
}

void NewRecordFile::remove_earlier() const {
  if (overwrite_) std::remove(path_.c_str());
  // A file that stays is another writer's, and so is its index.
  if (!file_exists(path_)) std::remove(index_path(path_).c_str());
}

}  // namespace headrace
