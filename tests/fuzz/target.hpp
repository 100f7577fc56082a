#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::fuzz {

/// An input, taken apart from its start. Past its end, all numbers are 0.
class Choices {
 public:
  explicit Choices(std::string_view input) : rest_(input) {}

  bool empty() const { return rest_.empty(); }

  /// Takes one byte for a limit up to 256, two up to 65,536, and so on, the lowest first.
  std::size_t below(std::size_t limit) {
    std::size_t value = 0;
    for (unsigned shift = 0; shift < 64 && (limit - 1) >> shift > 0; shift += 8) {
      for (const char byte : take(1))
        value |= std::size_t{static_cast<std::uint8_t>(byte)} << shift;
    }
    return value % limit;
  }

  /// Takes up to `size` bytes.
  std::string_view take(std::size_t size = SIZE_MAX) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

 private:
  std::string_view rest_;
};

/// The byte of input that makes below() give this number's lowest 8 bits.
inline std::string choice(std::size_t number) { return {static_cast<char>(number)}; }

using Seeds = std::vector<std::string>;

/// A parser, with the promises that it must keep for every input.
struct Target {
  Seeds (*make_seeds)();

  /// Any exception that leaves it is a finding.
  void (*check)(Choices input);
};

Target example_target();
Target framing_target();
Target image_target();
Target index_target();
Target labels_target();
Target model_target();
Target pages_target();
Target png_target();
Target position_target();
Target storage_target();  // Only in a build that reads URLs.
Target step_index_target();
Target tensor_target();
Target tfds_target();

/// Unless the promise is kept, prints it and stops as a crash would, so that the input is saved.
void require(bool is_kept, std::string_view promise);

/// A path in a folder that lasts until the process exits.
std::string scratch_path(std::string_view name);

}  // namespace headrace::fuzz
