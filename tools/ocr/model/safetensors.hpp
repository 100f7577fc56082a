#pragma once

// The safetensors format, for float32 tensors: a little-endian 64-bit size, a JSON header of that
// size, and the tensors' values end to end.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::ocr {

struct StoredTensor {
  std::vector<std::uint64_t> shape{};
  std::vector<float> values{};
};

struct Safetensors {
  std::map<std::string, std::string> metadata{};
  std::map<std::string, StoredTensor> tensors{};

  /// Equal contents give equal bytes.
  std::string serialize() const;

  /// Throws std::runtime_error with a reason that can follow a file's name.
  static Safetensors parse(std::string_view bytes);
};

}  // namespace headrace::ocr
