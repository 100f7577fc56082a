#pragma once

// Writes Examples and SequenceExamples, byte for byte as libprotobuf's deterministic mode does, but
// straight from tensors.

#include <cstddef>
#include <headrace/tensor.hpp>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

/// Throws Error for a name or a value that an Example cannot hold.
void check_can_store(std::string_view name, const Tensor& values);

/// One feature, or one step of a feature list: a run of a tensor's values.
struct FeatureRun {
  static FeatureRun whole(const Tensor& values) { return {&values, 0, values.size()}; }

  const Tensor* values;
  std::size_t first;
  std::size_t count;
};

/// Give it features in name order, and then any feature lists likewise, all of them checked.
class ExampleEncoder {
 public:
  void add_feature(std::string_view name, const FeatureRun& run);
  void add_feature_list(std::string_view name, std::span<const FeatureRun> steps);

  /// Replaces `record` with what was added, and starts on the next. Throws Error past 2 GiB.
  void finish(std::string& record);

 private:
  std::string features_;
  std::string feature_lists_;
};

}  // namespace headrace
