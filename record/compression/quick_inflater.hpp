#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/record.hpp>
#include <memory>
#include <span>
#include <vector>

#include "lib/io/file.hpp"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's own name.

namespace headrace {

/// Decompresses a sound file with ISA-L, which is about twice as fast as zlib. At anything else it
/// just stops, perhaps early: it neither tells kinds of damage apart nor gives every byte before.
class QuickInflater {
 public:
  QuickInflater(const File& file, Compression compression);
  QuickInflater(const QuickInflater&) = delete;
  QuickInflater& operator=(const QuickInflater&) = delete;
  ~QuickInflater();

  /// Returns how many bytes it wrote, which is fewer than asked only once it has stopped.
  std::size_t read(std::span<char> into);

  /// Whether it stopped at the end of the file, with every checksum passed.
  bool is_done() const { return progress_ == Progress::done; }

  std::int64_t bytes_written() const { return bytes_written_; }

 private:
  enum class Progress { between_members, in_member, done, in_doubt };

  Progress start_member();
  Progress inflate_some();
  void read_input(std::int64_t offset);

  const File& file_;
  Compression compression_;
  std::vector<char> input_;
  std::int64_t input_end_ = 0;  // In the file.
  std::unique_ptr<inflate_state> state_;
  Progress progress_ = Progress::between_members;
  std::int64_t bytes_written_ = 0;
};

}  // namespace headrace
