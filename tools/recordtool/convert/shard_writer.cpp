#include "recordtool/convert/shard_writer.hpp"

#include <utility>

namespace headrace::recordtool {

ShardWriter::ShardWriter(const std::string& path, Compression compression)
    : writer_(path, {.compression = compression, .index = compression == Compression::none}) {}

void ShardWriter::write(std::string record) {
  constexpr std::size_t full_block = 1 << 19;
  block_bytes_ += record.size();
  block_.push_back(std::move(record));
  if (block_bytes_ >= full_block) flush();
}

void ShardWriter::flush() {
  if (block_.empty()) return;
  if (writing_.valid()) writing_.get();
  writing_ = std::async(std::launch::async, [this, block = std::exchange(block_, {})] {
    for (const std::string& record : block) writer_.write(record);
  });
  block_bytes_ = 0;
}

void ShardWriter::close() {
  flush();
  if (writing_.valid()) writing_.get();
  writer_.close();
}

}  // namespace headrace::recordtool
