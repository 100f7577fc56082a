#include "lib/image/colour.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "lib/image/colour_kernels.hpp"
#include "lib/image/image.hpp"
#include "lib/image/kernels.hpp"

namespace headrace::image {
namespace {

struct ColourFrame {
  std::int64_t pixels() const { return height * width; }

  std::span<std::uint8_t> values;
  std::int64_t height;
  std::int64_t width;
  int channels;
};

template <class Change>
void change_each_frame(Tensor& image, Change change) {
  const Size size = size_of_image(image.shape());
  const auto channels = static_cast<int>(channels_of_image(image.shape()));
  const std::size_t length = size.height * size.width * channels;
  for (auto rest = image.values<std::uint8_t>(); !rest.empty(); rest = rest.subspan(length)) {
    change(ColourFrame{rest.first(length), size.height, size.width, channels});
  }
}

/// Moves each frame by `factor` from a plainer form of it, which `make_plain` writes.
template <class MakePlain>
void enhance(Tensor& image, float factor, MakePlain make_plain) {
  change_each_frame(image, [&](const ColourFrame& frame) {
    thread_local Tensor memory;
    const std::span<std::uint8_t> plain = memory.reset<std::uint8_t>({frame.values.size()});
    make_plain(frame, plain);
    move_from(plain.data(), factor, frame.values);
  });
}

bool has_colour(const Tensor& image) { return channels_of_image(image.shape()) == 3; }

using ValueTable = std::array<std::uint8_t, 256>;
using ValueCounts = std::array<std::int32_t, 256>;

constexpr ValueTable unchanged_values = [] {
  ValueTable table{};
  std::iota(table.begin(), table.end(), 0);
  return table;
}();

/// Replaces each value by its entry in the table that `table_of(channel)` gives.
template <class TableOf>
void look_up_values(const ColourFrame& frame, TableOf table_of) {
  const std::array tables{table_of(0), table_of(1 % frame.channels), table_of(2 % frame.channels)};
  if (std::ranges::count(tables, unchanged_values) == 3) return;
  std::span<std::uint8_t> rest = frame.values;
  for (; rest.size() >= 3; rest = rest.subspan(3)) {
    for (std::size_t i = 0; i < 3; ++i) rest[i] = tables[i][rest[i]];
  }
  for (std::uint8_t& grey : rest) grey = tables[0][grey];
}

ValueTable stretching_table(int lowest, int highest) {
  if (lowest == highest) return unchanged_values;
  const double scale = 255.0 / (highest - lowest);
  ValueTable table{};
  for (int value = lowest; value <= highest; ++value) {
    table[value] = static_cast<std::uint8_t>(value * scale - lowest * scale);
  }
  return table;
}

// Neighbours are often equal, and one counter would make each wait for the last. So values are
// dealt to several histograms in turn, which for RGB also parts the channels.
std::array<ValueCounts, 3> count_values(const ColourFrame& frame) {
  constexpr std::size_t hands = 6;
  std::array<ValueCounts, hands> dealt{};
  std::span<const std::uint8_t> rest = frame.values;
  for (; rest.size() >= hands; rest = rest.subspan(hands)) {
    for (std::size_t i = 0; i < hands; ++i) ++dealt[i][rest[i]];
  }
  for (std::size_t i = 0; i < rest.size(); ++i) ++dealt[i][rest[i]];

  std::array<ValueCounts, 3> counts{};
  for (std::size_t i = 0; i < hands; ++i) {
    ValueCounts& sums = counts[i % frame.channels];
    std::ranges::transform(sums, dealt[i], sums.begin(), std::plus());
  }
  return counts;
}

ValueTable equalizing_table(const ValueCounts& counts, std::int64_t pixels) {
  const auto highest = std::find_if(counts.rbegin(), counts.rend(), std::identity());
  const std::int64_t step = (pixels - *highest) / 255;
  if (step == 0) return unchanged_values;
  ValueTable table{};
  std::int64_t below = step / 2;
  for (std::size_t value = 0; value < table.size(); ++value) {
    table[value] = static_cast<std::uint8_t>(std::min<std::int64_t>(below / step, 255));
    below += counts[value];
  }
  return table;
}

}  // namespace

void adjust_brightness(Tensor& image, float factor) {
  enhance(image, factor, [](const ColourFrame&, std::span<std::uint8_t> plain) {
    std::ranges::fill(plain, std::uint8_t{0});
  });
}

void adjust_contrast(Tensor& image, float factor) {
  enhance(image, factor, [](const ColourFrame& frame, std::span<std::uint8_t> plain) {
    const std::int64_t pixels = frame.pixels();
    if (frame.channels == 3) write_luma(frame.values.data(), pixels, plain.data(), 1);
    const std::int64_t sum = sum_of(frame.channels == 3 ? plain.first(pixels) : frame.values);
    std::ranges::fill(plain, static_cast<std::uint8_t>((2 * sum + pixels) / (2 * pixels)));
  });
}

void adjust_saturation(Tensor& image, float factor) {
  if (!has_colour(image)) return;
  enhance(image, factor, [](const ColourFrame& frame, std::span<std::uint8_t> plain) {
    write_luma(frame.values.data(), frame.pixels(), plain.data(), 3);
  });
}

void adjust_sharpness(Tensor& image, float factor) {
  enhance(image, factor, [](const ColourFrame& frame, std::span<std::uint8_t> plain) {
    std::ranges::copy(frame.values, plain.begin());  // The pixels at the edges stay.
    if (frame.width < 3) return;
    const std::int64_t pitch = frame.width * frame.channels;
    for (std::int64_t y = 1; y < frame.height - 1; ++y) {
      const std::int64_t start = y * pitch + frame.channels;
      smooth_row(&frame.values[start], pitch, frame.channels, (frame.width - 2) * frame.channels,
                 &plain[start]);
    }
  });
}

void adjust_hue(Tensor& image, float share) {
  const std::span<std::uint8_t> values = image.values<std::uint8_t>();
  if (has_colour(image)) turn_hue(values.data(), std::ssize(values) / 3, share);
}

void remove_colour(Tensor& image) {
  const std::span<std::uint8_t> values = image.values<std::uint8_t>();
  if (has_colour(image)) write_luma(values.data(), std::ssize(values) / 3, values.data(), 3);
}

void to_grey(const Tensor& image, int channels, Tensor& out) {
  Shape shape = image.shape();
  shape[shape.rank() - 1] = channels;
  const std::span<const std::uint8_t> from = image.values<std::uint8_t>();
  std::uint8_t* to = out.reset<std::uint8_t>(shape).data();
  if (has_colour(image)) {
    write_luma(from.data(), std::ssize(from) / 3, to, channels);
  } else if (channels == 3) {
    convert_channels(from.data(), 1, std::ssize(from), to, 3);
  } else {
    std::ranges::copy(from, to);
  }
}

void posterize(Tensor& image, int bits) {
  keep_bits(image.values<std::uint8_t>(), static_cast<std::uint8_t>(0xff00 >> bits));
}

void solarize(Tensor& image, double threshold) {
  if (threshold > 255) return;
  invert_from(image.values<std::uint8_t>(), static_cast<std::uint8_t>(std::ceil(threshold)));
}

void autocontrast(Tensor& image) {
  change_each_frame(image, [](const ColourFrame& frame) {
    const Extremes extremes = extremes_of(frame.values, frame.channels);
    look_up_values(frame, [&](int channel) {
      return stretching_table(extremes.lowest[channel], extremes.highest[channel]);
    });
  });
}

void equalize(Tensor& image) {
  change_each_frame(image, [](const ColourFrame& frame) {
    const std::array<ValueCounts, 3> counts = count_values(frame);
    look_up_values(frame,
                   [&](int channel) { return equalizing_table(counts[channel], frame.pixels()); });
  });
}

}  // namespace headrace::image
