// CTC in three kernels: log-softmax for all frames at once, the alpha and beta sweeps side by side,
// and the gradient for all frames at once.
//
// Log probabilities of paths reach the thousands, where a float32 has three good decimals. So they
// are kept and added as doubles, and only their differences, which are small where they matter, go
// through float32 exp and log. That is as exact as renormalising each frame, without the reduction
// that would lengthen every step.

#include "ocr/cuda/kernels/ctc.hpp"
#include "ocr/cuda/kernels/warps.hpp"

namespace headrace::gpu {
namespace {

// The logarithm of zero. It is finite so that the difference of two is not NaN.
constexpr double impossible = -1e30;

// A sweep loads its probabilities this many frames before their use.
constexpr int sweep_lookahead = 4;

HEADRACE_DEVICE float exp_of(double x) { return fast_exp(static_cast<float>(x)); }

HEADRACE_DEVICE double log_sum(double a, double b, double c) {
  const double most = std::max({a, b, c});
  return most + fast_log(exp_of(a - most) + exp_of(b - most) + exp_of(c - most));
}

/// For one frame and sweep, the log probability of the paths that arrive in each state, without
/// that frame's own factor. Blank n comes before letter n.
struct Arrivals {
  double* blanks;
  double* letters;
};

HEADRACE_DEVICE Arrivals arrivals(const Ctc& job, std::size_t row, int direction) {
  const std::size_t places = job.lines.most_letters + 1;
  double* blanks = job.paths + (2 * row + direction) * 2 * places;
  return {blanks, blanks + places};
}

HEADRACE_KERNEL(block_threads) void log_softmax_kernel(Ctc job) {
  const Frame frame = this_frame(job.lines);
  if (!frame.exists()) return;
  float* scores = job.scores + frame.row() * job.classes;
  float most = -INFINITY;
  for (int symbol = lane_index(); symbol < job.classes; symbol += warp_size) {
    most = fmaxf(most, scores[symbol]);
  }
  most = warp_max(most);
  float sum = 0;
  for (int symbol = lane_index(); symbol < job.classes; symbol += warp_size) {
    sum += fast_exp(scores[symbol] - most);
  }
  const float log_total = logf(warp_sum(sum));
  for (int symbol = lane_index(); symbol < job.classes; symbol += warp_size) {
    scores[symbol] = scores[symbol] - most - log_total;
  }
}

/// One thread's two states in a sweep: a letter, and the blank before it. Beta is alpha with both
/// the frames and the label reversed, so "before" is in the sweep's own direction.
class States {
 public:
  HEADRACE_DEVICE States(const Ctc& job, const Line& line, int direction)
      : job_(job),
        line_(line),
        direction_(direction),
        blank_place_(direction == 0 ? thread_index() : line.letters - thread_index()),
        letter_place_(blank_place_ - direction),
        blank_(thread_index() == 0 ? 0 : impossible) {
    if (!has_letter()) return;
    const Letter* label = job.lines.letters + line.first_letter;
    const int before = direction == 0 ? letter_place_ - 1 : letter_place_ + 1;
    symbol_ = label[letter_place_].symbol;
    may_skip_blank_ = thread_index() > 0 && label[before].symbol != symbol_;
  }

  HEADRACE_DEVICE double letter() const { return letter_; }

  HEADRACE_DEVICE double arriving_at_blank(double letter_before) const {
    return log_sum(blank_, letter_before, impossible);
  }

  /// The log probabilities of the blank and of the letter.
  HEADRACE_DEVICE Pair emissions(int step) const {
    if (step >= line_.frames) return {};
    const float* scores = job_.scores + row(step) * job_.classes;
    return {scores[job_.classes - 1], scores[symbol_]};
  }

  HEADRACE_DEVICE void advance(int step, double letter_before, Pair emissions) {
    const double blank = arriving_at_blank(letter_before);
    const double letter = log_sum(letter_, blank_, may_skip_blank_ ? letter_before : impossible);
    const Arrivals saved = arrivals(job_, row(step), direction_);
    if (thread_index() <= line_.letters) saved.blanks[blank_place_] = blank;
    if (has_letter()) saved.letters[letter_place_] = letter;
    blank_ = blank + emissions[0];
    letter_ = letter + emissions[1];
  }

 private:
  HEADRACE_DEVICE bool has_letter() const { return thread_index() < line_.letters; }

  HEADRACE_DEVICE std::size_t row(int step) const {
    return line_.first_row + (direction_ == 0 ? step : line_.frames - 1 - step);
  }

  const Ctc& job_;
  Line line_;
  int direction_;
  int blank_place_;
  int letter_place_;
  int symbol_ = 0;
  bool may_skip_blank_ = false;
  double blank_;
  double letter_ = impossible;
};

/// Passes each thread's value to the next one. Successive calls take turns, so one barrier will do.
HEADRACE_DEVICE double pass_on(double value, int turn) {
  auto& values = shared<std::array<std::array<double, longest_label + 1>, 2>>()[turn % 2];
  values[thread_index()] = value;
  sync_block();
  return thread_index() == 0 ? impossible : values[thread_index() - 1];
}

HEADRACE_KERNEL(longest_label + 1) void sweep_kernel(Ctc job) {
  const int direction = block_index() % 2;
  const Line line = job.lines.table[block_index() / 2];
  States states(job, line, direction);
  std::array<Pair, sweep_lookahead> emissions{};
#pragma unroll
  for (int turn = 0; turn < sweep_lookahead; ++turn) emissions[turn] = states.emissions(turn);
  for (int first = 0; first < line.frames; first += sweep_lookahead) {
#pragma unroll
    for (int turn = 0; turn < sweep_lookahead; ++turn) {
      const int step = first + turn;
      if (step == line.frames) break;
      states.advance(step, pass_on(states.letter(), turn), emissions[turn]);
      emissions[turn] = states.emissions(step + sweep_lookahead);
    }
  }
  // A path ends in the last blank or the last letter, just as if it went on to that blank.
  const double likelihood = states.arriving_at_blank(pass_on(states.letter(), line.frames));
  if (direction == 0 && thread_index() == line.letters) job.losses[block_index() / 2] = -likelihood;
}

HEADRACE_KERNEL(block_threads) void gradient_kernel(Ctc job) {
  const Frame frame = this_frame(job.lines);
  if (!frame.exists()) return;
  const float* scores = job.scores + frame.row() * job.classes;
  float* gradient = job.gradient + frame.row() * job.classes;
  for (int symbol = lane_index(); symbol < job.classes; symbol += warp_size) {
    gradient[symbol] = fast_exp(scores[symbol]);
  }

  // The share of all paths that pass through a state in this frame.
  const Letter* label = job.lines.letters + frame.line.first_letter;
  const Arrivals alpha = arrivals(job, frame.row(), 0);
  const Arrivals beta = arrivals(job, frame.row(), 1);
  const double loss = job.losses[frame.line_index];
  const int blank = job.classes - 1;
  const auto letter_share = [&](int place) {
    return exp_of(alpha.letters[place] + beta.letters[place] + scores[label[place].symbol] + loss);
  };
  float blanks = 0;
  float letters = 0;
  for (int place = lane_index(); place <= frame.line.letters; place += warp_size) {
    blanks += exp_of(alpha.blanks[place] + beta.blanks[place] + scores[blank] + loss);
    if (place < frame.line.letters) letters += letter_share(place);
  }
  blanks = warp_sum(blanks);
  // This is 1 but for the rounding that the sweeps have gathered, which dividing by it cancels.
  const float total = blanks + warp_sum(letters);

  sync_warp();
  if (lane_index() == 0) gradient[blank] -= blanks / total;
  for (int first = lane_index(); first < frame.line.letters; first += warp_size) {
    if (!label[first].first_of_class) continue;
    float share = 0;
    for (int place = first; place >= 0; place = label[place].next_of_class) {
      share += letter_share(place);
    }
    gradient[label[first].symbol] -= share / total;
  }
}

/// The first of the highest scores.
HEADRACE_DEVICE int best_symbol(const float* scores, int classes) {
  float most = -INFINITY;
  int best = 0;
  for (int symbol = lane_index(); symbol < classes; symbol += warp_size) {
    if (scores[symbol] > most) {
      most = scores[symbol];
      best = symbol;
    }
  }
  if (most != warp_max(most)) best = classes;
  for (int mask = warp_size / 2; mask > 0; mask /= 2) {
    best = std::min(best, shuffle_xor(best, mask));
  }
  return best;
}

HEADRACE_KERNEL(block_threads)
void best_path_kernel(Lines lines, const float* scores, int classes, int* symbols) {
  const Frame frame = this_frame(lines);
  if (!frame.exists()) return;
  const int best = best_symbol(scores + frame.row() * classes, classes);
  if (lane_index() == 0) symbols[frame.row()] = best;
}

HEADRACE_KERNEL(block_threads) void collapse_kernel(Lines lines, int blank, int* symbols) {
  if (this_item() >= static_cast<std::size_t>(lines.count)) return;
  const Line line = lines.table[this_item()];
  int* path = symbols + line.first_row;
  int kept = 0;
  int previous = blank;
  for (int frame = 0; frame < line.frames; ++frame) {
    const int symbol = path[frame];
    path[frame] = -1;
    if (symbol != blank && symbol != previous) path[kept++] = symbol;
    previous = symbol;
  }
}

}  // namespace

std::size_t ctc_scratch_size(const Lines& lines) {
  return std::size_t{4} * lines.rows * (lines.most_letters + 1);
}

void ctc_loss(StreamHandle stream, const Ctc& job) {
  const int sweep_threads = groups_of(warp_size, job.lines.most_letters + 1) * warp_size;
  launch(stream, warp_per_frame(job.lines), log_softmax_kernel, job);
  launch(stream, {2 * job.lines.count, sweep_threads}, sweep_kernel, job);
  launch(stream, warp_per_frame(job.lines), gradient_kernel, job);
}

void decode_greedily(StreamHandle stream, const Lines& lines, const float* scores, int classes,
                     int* symbols) {
  launch(stream, warp_per_frame(lines), best_path_kernel, lines, scores, classes, symbols);
  launch(stream, thread_per_item(lines.count), collapse_kernel, lines, classes - 1, symbols);
}

}  // namespace headrace::gpu
