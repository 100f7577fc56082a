#pragma once

// Folders in TFDS's format, written without it.

#include <headrace/headrace.hpp>
#include <string>
#include <vector>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {

/// A Feature message in JSON. `content` is the members of its content, as in `"dtype": "int32"`.
inline std::string tfds_feature(const std::string& kind, const std::string& content = "") {
  return R"({"pythonClassName": "tensorflow_datasets.core.features.module.)" + kind +
         R"(", "content": {)" + content + "}}";
}

inline std::string tfds_tensor(const std::string& dtype, const std::string& dimensions = "",
                               const std::string& more = "") {
  return tfds_feature("Tensor", R"("dtype": ")" + dtype + R"(", "shape": {"dimensions": [)" +
                                    dimensions + "]}" + (more.empty() ? "" : ", " + more));
}

inline std::string tfds_sequence(const std::string& feature) {
  return tfds_feature("Sequence", R"("length": "-1", "feature": )" + feature);
}

inline std::string tfds_dictionary(
    const std::vector<std::pair<std::string, std::string>>& features) {
  std::string members;
  for (const auto& [name, feature] : features) {
    members.append(members.empty() ? "\"" : ", \"").append(name).append("\": ").append(feature);
  }
  return tfds_feature("FeaturesDict", R"("features": {)" + members + "}");
}

/// Of a shard of the split "train". There may be up to 9.
inline std::string tfds_shard(const std::string& folder, std::size_t number, std::size_t shards) {
  return folder + "/toy-train.tfrecord-0000" + std::to_string(number) + "-of-0000" +
         std::to_string(shards);
}

/// Returns the folder.
inline std::string write_tfds(const std::string& folder, const std::string& features,
                              const std::vector<Payloads>& shards) {
  write_file(folder + "/features.json", features);
  std::string lengths;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    lengths += (i == 0 ? "" : ", ") + std::to_string(shards[i].size());
    write_records(tfds_shard(folder, i, shards.size()), shards[i]);
  }
  write_file(
      folder + "/dataset_info.json",
      R"({"name": "toy", "version": "1.0.0", "splits": [{"name": "train", "shardLengths": [)" +
          lengths + "]}]}");
  return folder;
}

}  // namespace headrace::testing
