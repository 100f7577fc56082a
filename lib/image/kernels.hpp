#pragma once

// The inner loops of the image code, in the widest vectors that the CPU has. They fuse no multiply
// with an add and keep one order of summing, so every instruction set gives the same bits.

#include <cstdint>
#include <span>

namespace headrace::image {

/// Between grey, grey and alpha, RGB and RGBA. Grey is Rec. 601 luma, alpha that is dropped is
/// composited on white, and alpha that is added is opaque. The two counts must differ.
void convert_channels(const std::uint8_t* from, int from_channels, std::int64_t pixels,
                      std::uint8_t* to, int to_channels);

/// Writes a row of pixels of three bytes from its last to its first.
void mirror_rgb(const std::uint8_t* row, std::int64_t width, std::uint8_t* out);

/// Writes the first bytes of such pixels, then the second, and then the third.
void split_rgb(const std::uint8_t* pixels, std::int64_t count, std::uint8_t* out);

/// PNG's filter types, by their numbers.
enum class PngFilter : std::uint8_t { none, sub, up, average, paeth };

/// Undoes a filter on a row of pixels of 1 to 4 bytes. `above` is the row before, unfiltered.
void unfilter_row(PngFilter filter, const std::uint8_t* row, const std::uint8_t* above,
                  std::int64_t length, int pixel_bytes, std::uint8_t* out);

/// The inputs of one output.
struct FilterSpan {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Output i is the sum over k of weights[i * stride + k] * input[spans[i].first + k]. The stride
/// and the number of spans are rounded up to multiples of 4, with zeros.
struct Filter {
  const FilterSpan* spans = nullptr;
  const float* weights = nullptr;
  std::int64_t stride = 0;
};

/// The filter_ functions may read and write this many values past the last pixel that they use.
constexpr std::int64_t kernel_slack = 4;

/// The weighted sum of rows of `length` values that start `pitch` apart.
void mix_rows(const std::uint8_t* rows, std::int64_t pitch, std::span<const float> weights,
              std::int64_t length, float* out);
void mix_rows(const std::uint16_t* rows, std::int64_t pitch, std::span<const float> weights,
              std::int64_t length, float* out);
void mix_rows(const float* rows, std::int64_t pitch, std::span<const float> weights,
              std::int64_t length, float* out);

/// Filters a row of pixels into `width` pixels.
void filter_row(const float* row, std::int64_t channels, const Filter& filter, std::int64_t width,
                float* out);

/// The same for one channel, but faster. Every output reads a whole stride of inputs.
void filter_grey_row(const float* row, const Filter& filter, std::int64_t width, float* out);

/// To the nearest that the type holds.
void round_to_bytes(const float* values, std::int64_t count, std::uint8_t* out);
void round_to_uint16(const float* values, std::int64_t count, std::uint16_t* out);

}  // namespace headrace::image
