#pragma once

// What a folder's name tells of splits.

#include <optional>
#include <string_view>

namespace headrace::recordtool {

enum class Split { training, validation, test };

/// The one that a word of the name stands for, as in "val2017", "segTrain" or "train_station".
std::optional<Split> split_mentioned_in(std::string_view folder);

inline bool is_training_name(std::string_view folder) {
  return split_mentioned_in(folder) == Split::training;
}

/// Whether the name says no more than that, as "train", "Validation" and "test_set" do.
bool is_split_name(std::string_view folder);

/// As "images" or "unlabelled": it says that there are images in it, and nothing of their class.
bool is_container_name(std::string_view folder);

}  // namespace headrace::recordtool
