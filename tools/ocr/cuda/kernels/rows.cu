#include "ocr/cuda/kernels/rows.hpp"
#include "ocr/cuda/kernels/warps.hpp"
#include "ocr/model/dropout.hpp"

namespace headrace::gpu {
namespace {

HEADRACE_DEVICE void copy_row(const float* from, int width, float* to) {
  for (int column = lane_index(); column < width; column += warp_size) to[column] = from[column];
}

HEADRACE_KERNEL(block_threads)
void remove_padding_kernel(Lines lines, const float* padded, int padded_frames, int width,
                           float* rows) {
  const Frame frame = this_frame(lines);
  if (!frame.exists()) return;
  const std::size_t from = static_cast<std::size_t>(frame.line_index) * padded_frames + frame.index;
  copy_row(padded + from * width, width, rows + frame.row() * width);
}

HEADRACE_KERNEL(block_threads)
void drop_out_kernel(Lines lines, Dropout job, const float* from, int width, float* to) {
  const Frame frame = this_frame(lines);
  if (!frame.exists()) return;
  const int global_line = job.first_line + frame.line_index * job.line_stride;
  const std::uint32_t key = dropout::line_key(job.step_key, global_line, job.layer);
  const std::uint32_t threshold = dropout::threshold(job.share);
  const float scale = 1 / (1 - job.share);
  for (int unit = lane_index(); unit < width; unit += warp_size) {
    const std::uint32_t index = static_cast<std::uint32_t>(frame.index) * width + unit;
    const std::size_t place = frame.row() * width + unit;
    to[place] = dropout::keeps(key, index, threshold) ? from[place] * scale : 0;
  }
}

HEADRACE_KERNEL(block_threads) void join_kernel(Lines lines, Join job, float* joined) {
  const Frame frame = this_frame(lines);
  if (!frame.exists()) return;
  float* row = joined + frame.row() * job.stride();
  copy_row(job.inputs + frame.row() * job.input_stride, job.width, row);

  const int previous = job.direction == 0 ? frame.index - job.lag : frame.index + job.lag;
  const bool first = previous < 0 || previous == frame.line.frames;
  const std::size_t slot = std::size_t{2} * (frame.line.first_row + previous) + job.direction;
  for (int unit = lane_index(); unit < job.hidden; unit += warp_size) {
    row[job.width + unit] = first ? 0 : job.outputs[slot * job.hidden + unit];
  }
  const int last = job.columns() - 1 + lane_index();
  if (last < job.stride()) row[last] = lane_index() == 0 ? 1 : 0;
}

}  // namespace

void remove_padding(StreamHandle stream, const Lines& lines, const float* padded, int padded_frames,
                    int width, float* rows) {
  launch(stream, warp_per_frame(lines), remove_padding_kernel, lines, padded, padded_frames, width,
         rows);
}

void drop_out(StreamHandle stream, const Lines& lines, const Dropout& dropout, const float* from,
              int width, float* to) {
  launch(stream, warp_per_frame(lines), drop_out_kernel, lines, dropout, from, width, to);
}

void join_rows(StreamHandle stream, const Lines& lines, const Join& join, float* joined) {
  launch(stream, warp_per_frame(lines), join_kernel, lines, join, joined);
}

}  // namespace headrace::gpu
