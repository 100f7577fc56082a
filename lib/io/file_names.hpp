#pragma once

// What a file's name tells.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headrace {

/// What follows the last slash.
std::string_view last_name_in(std::string_view path);

/// The side files that a folder or a glob leaves out.
enum class Sidecars {
  all,      ///< Those below, README, .json, .txt and .md.
  indexes,  ///< For when text is wanted: indexes, LICENSE, and names that start with "_".
};

bool is_side_file(std::string_view path, Sidecars sidecars);

bool is_named_as_image(std::string_view path);

/// Whether its extension is that of a compressed format in which even nothing takes some bytes.
bool is_named_as_compressed(std::string_view path);

/// The words in the name that stand for a split, as in "train" or "train test". Often none.
std::string splits_named_in(std::string_view path);

/// Takes the digits at the start of `text`.
std::optional<unsigned> take_number(std::string_view& text);

/// As in "data/train-00002-of-00004.tfrecord", from "data/train", 2, 4 and ".tfrecord".
std::string shard_path(std::string_view name, std::int64_t index, std::int64_t count,
                       std::string_view extension);

/// The parts of "data/train-00002-of-00004.tfrecord".
struct ShardName {
  /// Nothing unless the index has three digits or more.
  static std::optional<ShardName> parse(std::string_view path);

  /// The path of another shard of the set.
  std::string sibling(unsigned other_index) const;

  /// A glob for the set, as in "data/train-*-of-00004.tfrecord". Equal for all its shards.
  std::string set() const;

  std::string start;  ///< "data/train-"
  unsigned index;
  std::size_t digits;
  unsigned count;
  std::string of;         ///< "-of-00004"
  std::string tag;        ///< Mostly nothing, but some tools put each shard's hash here.
  std::string extension;  ///< ".tfrecord"
};

}  // namespace headrace
