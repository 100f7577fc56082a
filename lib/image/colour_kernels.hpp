#pragma once

// The inner loops of the colour ops, in the widest vectors that the CPU has. They fuse no multiply
// with an add, so every instruction set gives the same bits.

#include <array>
#include <cstdint>
#include <span>

namespace headrace::image {

/// Makes each value `plain + factor * (value - plain)`, cut to a whole number from 0 to 255. The
/// factor is from 0 to 100, as Highway does not saturate past 16 bits.
void move_from(const std::uint8_t* plain, float factor, std::span<std::uint8_t> values);

/// Rec. 601 luma of RGB pixels as Pillow rounds it, in 1 or 3 channels. `grey` may be `rgb`.
void write_luma(const std::uint8_t* rgb, std::int64_t pixels, std::uint8_t* grey, int channels);

/// The rounded mean of the 3 by 3 pixels around each value, in which its own counts five times.
/// Rows are `pitch` values apart, and pixels `channels`. All those neighbours must exist.
void smooth_row(const std::uint8_t* row, std::int64_t pitch, std::int64_t channels,
                std::int64_t length, std::uint8_t* out);

/// Turns the hue of RGB pixels by a share of the colour wheel, from -0.5 to 0.5.
void turn_hue(std::uint8_t* rgb, std::int64_t pixels, float share);

/// Makes each value `own * kept + other * (1 - kept)`, for the bits of float16 or bfloat16 numbers.
/// It rounds as Float16 and BFloat16 do.
void blend_halves(std::span<std::uint16_t> own, const std::uint16_t* other, float kept,
                  bool is_bfloat);

void keep_bits(std::span<std::uint8_t> values, std::uint8_t mask);

/// Inverts the values that are at least `lowest`.
void invert_from(std::span<std::uint8_t> values, std::uint8_t lowest);

std::int64_t sum_of(std::span<const std::uint8_t> values);

/// Of each channel.
struct Extremes {
  std::array<std::uint8_t, 3> lowest{255, 255, 255};
  std::array<std::uint8_t, 3> highest{};
};

/// For pixels of 1 or 3 channels.
Extremes extremes_of(std::span<const std::uint8_t> values, int channels);

}  // namespace headrace::image
