#pragma once

// The commands that read records. Each prints its results, returns the exit status, and throws on
// failure.

#include <cstdint>
#include <headrace/record.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sheet/options.hpp"

namespace headrace::recordtool {

struct InspectOptions {
  std::vector<std::string> records{};
  std::string split{};  ///< Of a TFDS folder.
  std::int64_t batch = 4;
  std::int64_t batches = 2;
  std::int64_t shuffle = 0;  ///< The buffer's size, or 0 for the files' order.
  std::uint64_t seed = 0;
  std::int64_t start = 0;  ///< A record's number across the files. It excludes a shuffle.
  bool decode = false;
  std::string sheet{};  ///< A PNG file to write, or empty.
  sheet::Options sheet_options{};
  bool json = false;
};
int inspect(const InspectOptions& options);

enum class Message { example, sequence, bytes };

struct CatOptions {
  std::vector<std::string> records{};
  std::optional<Message> message{};  ///< Without one, the first record decides.
};
int cat(const CatOptions& options);

struct ReadOptions {
  std::vector<std::string> records{};
  std::string split{};
  bool json = false;
};
int count(const ReadOptions& options);
int verify(const ReadOptions& options);
int stats(const ReadOptions& options);

struct IndexOptions : ReadOptions {
  bool steps = false;
};
int index(const IndexOptions& options);

struct ProfileOptions {
  std::vector<std::string> records{};
  std::int64_t batch = 32;
  std::int64_t shuffle = 0;  ///< The buffer's size, or 0 for none.
  int threads = 0;           ///< 0 for one on each CPU.
  double seconds = 2;
  bool json = false;
};
int profile(const ProfileOptions& options);

struct RepairOptions {
  std::string input{};
  std::string output{};
  Compression compression = Compression::none;
  bool force = false;
  bool json = false;
};
int repair(const RepairOptions& options);

}  // namespace headrace::recordtool
