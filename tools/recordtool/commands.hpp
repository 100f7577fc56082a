#pragma once

// recordtool's commands. Each prints its results, returns the exit status, and throws on failure.

#include <cstdint>
#include <headrace/record.hpp>
#include <optional>
#include <string>
#include <vector>

#include "recordtool/convert/sample.hpp"
#include "recordtool/labels/format.hpp"

namespace headrace::recordtool {

struct ConvertOptions {
  std::string input{};
  std::string output{};
  std::optional<Layout> layout{};  ///< Without one or a label file, the files' names decide.
  std::string labels{};            ///< A label file's path, or empty.
  LabelFormat label_format{};
  std::optional<bool> labels_are_classes{};
  std::string classes{};                     ///< A class list's path, or empty.
  std::optional<bool> folders_are_splits{};  ///< Without it, their names decide.
  std::int64_t shards = 0;                   ///< 0 to go by the size of the images.
  Compression compression = Compression::none;
  std::int64_t height = 0;  ///< 0 to keep each file's bytes.
  double valid_fraction = 0;
  std::uint64_t seed = 0;
  std::string encoding = "UTF-8";
  bool skip_bad = false;
  bool force = false;
  bool json = false;

  bool has_class_labels() const { return labels_are_classes.value_or(!classes.empty()); }
};
int convert(const ConvertOptions& options);

struct InspectOptions {
  std::vector<std::string> records{};
  std::int64_t batch = 4;
  std::int64_t batches = 2;
  std::int64_t shuffle = 0;  ///< The buffer's size, or 0 for the files' order.
  std::uint64_t seed = 0;
  std::int64_t start = 0;  ///< A record's number across the files. It excludes a shuffle.
  bool decode = false;
  std::string sheet{};      ///< A PNG file to write, or empty.
  std::string image_key{};  ///< For the sheet, like the next. Empty to look for one.
  std::string text_key{};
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
  bool json = false;
};
int count(const ReadOptions& options);
int verify(const ReadOptions& options);
int index(const ReadOptions& options);
int stats(const ReadOptions& options);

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
