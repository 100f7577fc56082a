#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lib/io/file_sequence.hpp"
#include "ops/engine/stage.hpp"
#include "ops/sources/file_format.hpp"

namespace headrace {

/// What one pass reads, in its order.
struct FilePass {
  const FileFormat& format;
  std::vector<FilePart> parts;
  std::shared_ptr<FileSequence> files;  ///< Of those parts.
  std::int64_t read_ahead_bytes;        ///< For each stream.
};

/// The rows of some consecutive parts, read ahead. A plain local TFRecord file is cut into ranges
/// of bytes, which threads read and verify side by side. Any other goes through its reader.
class FileStream {
 public:
  /// From `place` in part `first`, to before part `end`.
  FileStream(const FilePass& pass, std::size_t first, std::size_t end, FilePlace place,
             const Scope& scope);
  ~FileStream() { stage_.close(); }

  /// As RowIterator's.
  std::size_t read(std::span<Row> out);

  /// Gives a row only if that takes neither a wait nor an error.
  bool read_if_ready(Row& out);

  /// Where the next row is.
  std::size_t part() const { return part_; }
  FilePlace place() const { return place_; }

 private:
  class Block;

  /// How far the producers have come.
  struct Front {
    std::size_t part;
    FilePlace place;
    std::shared_ptr<const File> frames{};  // One of these two, while the part is open.
    std::unique_ptr<FileReader> reader{};
    bool is_at_a_record = true;
    std::int64_t block_bytes = 0;
  };

  void check_end_of_part() const;
  std::size_t read_range(Block& block, std::span<Row> out);
  std::size_t deliver(Block& block, std::span<Row> out);
  bool read_with_own_reader(Row& out);

  const FilePass& pass_;
  const std::size_t end_;
  Front front_;
  ParallelStage stage_;

  // The consumer's.
  alignas(64) std::size_t part_;
  FilePlace place_;
  Block* block_ = nullptr;
  std::unique_ptr<FileReader> own_reader_;
};

}  // namespace headrace
