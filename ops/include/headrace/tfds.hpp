#pragma once

// Folders that TensorFlow Datasets has prepared, read without TensorFlow.

#include <cstdint>
#include <headrace/dataset.hpp>
#include <headrace/export.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

struct TfdsOptions {
  /// The features to read, in this order, or all. "steps/observation" stands for all within it.
  std::vector<std::string> fields{};

  bool decode_images = true;  ///< If not, each image or frame stays the bytes of its file.

  std::int64_t num_parallel_reads = 1;  ///< These two as in FileOptions.
  bool shuffle_files = false;
};

/// The rows of a split such as "train", "train[:90%]" or "train+test", in the order of its shards.
/// `folder` is one version of a dataset, or the folder of all versions, for the newest.
///
/// Nested names are joined by "/". A nested sequence is NAME, flat, with NAME_row_lengths_0, _1 and
/// so on. Images are decoded after any ops that only choose or order rows, and after steps().
HEADRACE_API Dataset tfds(const std::string& folder, std::string_view split,
                          const TfdsOptions& options = {});

struct TfdsInfo {
  std::string folder{};  ///< Of the version that tfds() would read.
  std::string name{};
  std::string version{};
  std::map<std::string, std::int64_t> splits{};  ///< Each one's number of rows.

  /// For each field of class numbers: how many classes there are and, if they have any, their
  /// names.
  std::map<std::string, std::int64_t> num_classes{};
  std::map<std::string, std::vector<std::string>> class_names{};
};

HEADRACE_API TfdsInfo tfds_info(const std::string& folder);

}  // namespace headrace
