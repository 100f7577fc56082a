#pragma once

// Reads images of single text lines with a model from `ocrtool train`. Link with pkg-config's
// headrace-ocr.

#include <cstdint>
#include <filesystem>
#include <headrace/error.hpp>
#include <headrace/export.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::ocr {

struct Character {
  std::string text{};     ///< UTF-8.
  double confidence = 0;  ///< Its probability, from 0 to 1, where the network was surest of it.

  /// Where the network saw it, in pixels from the upright image's left edge. This is a narrow strip
  /// in or beside the character, and not its outline.
  double left = 0;
  double right = 0;
};

struct Transcript {
  std::string text{};                   ///< UTF-8, in NFC.
  double confidence = 0;                ///< The network's probability for exactly this text.
  std::vector<Character> characters{};  ///< In reading order.
};

/// Rows of 8-bit grey pixels, from the top, in memory that the caller owns.
struct GreyImage {
  std::span<const std::uint8_t> pixels{};
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t stride = 0;  ///< Bytes from one row to the next, or 0 for `width`.
};

struct RecognizerOptions {
  int beam_width = 0;  ///< 1 decodes greedily, and 0 as the model was trained to be read.

  /// How far the training text sways a beam search, from 0 to 2. By default, as the model says.
  std::optional<float> language_weight{};
};

/// A model on the CPU. Any number of threads may read with one at once, each on its own core. All
/// failures throw Error, and a bad image throws DataError.
class HEADRACE_API Recognizer {
 public:
  /// Takes a model file, or a model directory for its best model, or else its last.
  explicit Recognizer(const std::filesystem::path& model, const RecognizerOptions& options = {});
  Recognizer(Recognizer&& other) noexcept;
  Recognizer& operator=(Recognizer&& other) noexcept;
  ~Recognizer();

  /// Takes the bytes of a PNG, JPEG or TIFF file.
  Transcript read(std::string_view encoded_image) const;
  Transcript read(const GreyImage& image) const;

 private:
  class __attribute__((visibility("hidden"))) State;

  std::unique_ptr<State> state_;
};

}  // namespace headrace::ocr
