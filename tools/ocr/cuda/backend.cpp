#include "ocr/cuda/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <headrace/gpu/transfer.hpp>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <utility>

#include "ocr/cuda/batch.hpp"
#include "ocr/cuda/kernels/ctc.hpp"
#include "ocr/cuda/kernels/optimizer.hpp"
#include "ocr/cuda/network.hpp"

namespace headrace::ocr {
namespace {

// How many batches the host may queue before it waits for the oldest one's copy.
constexpr int batches_in_flight = 3;

std::vector<gpu::Card> supported_cards() {
  const std::vector<gpu::Card> cards = gpu::cards();
  std::vector<gpu::Card> supported;
  std::ranges::copy_if(cards, std::back_inserter(supported),
                       [](const gpu::Card& card) { return card.major >= 8; });
  if (!supported.empty()) return supported;
  throw Error(fmt::format(
      "The {} has compute capability {}.{}, and the recogniser needs 8.0 or more, as in the A100, "
      "the RTX 30 series and later cards.",
      cards.front().name, cards.front().major, cards.front().minor));
}

gpu::Card card_for(const Seat& seat) {
  const std::vector<gpu::Card> cards = supported_cards();
  if (seat.count <= std::ssize(cards)) return cards[seat.index];
  throw Error(fmt::format(
      "Each rank needs a GPU of its own, but {0} ranks on one machine see only {1}. Start at most "
      "{1} there, as with `mpirun --map-by ppr:{1}:node`.",
      seat.count, cards.size()));
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(gpu::Card card, const Architecture& architecture, Precision precision)
      : card_(std::move(card)),
        architecture_(architecture),
        precision_(precision),
        size_(Layout(architecture).size),
        network_(stream(), architecture, precision) {
    for (int batch = 0; batch < batches_in_flight; ++batch) {
      transfers_.emplace_back(copies_.get(), stream());
    }
    for (auto* values : {&weights_, &gradient_, &first_moment_, &second_moment_}) {
      values->zeros(size_);
    }
    updates_.zeros(1);
    tally_.zeros(1);
  }

  std::string description() const override {
    if (network_.tuned()) return fmt::format("{}, tuned path in float16 and TF32", card_.name);
    return fmt::format("{}, general path in {}", card_.name,
                       precision_ == Precision::float32 ? "float32" : "TF32");
  }

  CUstream_st* stream() const override { return stream_.get(); }

  void differentiate(const Batch& batch, const Step& step) override {
    gpu::select_card(card_.index);
    const LineTable table(batch, architecture_, true);
    scored_lines_ = table.sizes.rows > 0 ? table.sizes.count : 0;
    if (scored_lines_ > 0) {
      queue_passes(batch, table, step);
    } else {
      gradient_.zeros(size_);
    }
    counted_.lines += table.sizes.count - table.infeasible_lines;
    counted_.infeasible_lines += table.infeasible_lines;
  }

  void update(const Step& step) override {
    gpu::select_card(card_.index);
    gpu::update_weights(stream(),
                        {.size = size_,
                         .gradient = gradient_.data(),
                         .weights = weights_.data(),
                         .first_moment = first_moment_.data(),
                         .second_moment = second_moment_.data(),
                         .updates = updates_.data(),
                         .losses = losses_.data(),
                         .lines = scored_lines_,
                         .tally = tally_.data(),
                         .adam = step.optimizer == Optimizer::adam,
                         .learning_rate = step.learning_rate,
                         .momentum = step.momentum,
                         .weight_decay = step.weight_decay,
                         .clip_norm = step.clip_norm},
                        update_scratch_);
  }

  void edit_gradient(const std::function<void(std::span<float>)>& edit) override {
    gpu::select_card(card_.index);
    const std::size_t bytes = size_ * sizeof(float);
    if (!host_gradient_) host_gradient_.emplace(bytes);
    auto* host = reinterpret_cast<float*>(host_gradient_->data());
    gpu::copy_to_host(stream(), host, gradient_.data(), bytes);
    gpu::finish(stream());
    edit({host, size_});
    gradient_.assign({host, size_});
  }

  Totals take_totals() override {
    const gpu::Tally tally = fetch(tally_.data(), 1).front();
    tally_.zeros(1);
    counted_.loss = tally.loss;
    counted_.skipped_updates = tally.skipped_updates;
    return std::exchange(counted_, {});
  }

  std::vector<float> gradient() override { return fetch(gradient_.data(), size_); }

  std::vector<float> logits(const Batch& batch) override {
    if (batch.lines() == 0) return {};
    gpu::select_card(card_.index);
    const LineTable table(batch, architecture_, false);
    const std::size_t classes = architecture_.classes;
    const std::size_t line_size = batch.max_frames(architecture_.features) * classes;
    std::vector<float> padded(batch.lines() * line_size);
    if (table.sizes.rows == 0) return padded;

    const auto scores = fetch(network_.forward(upload(batch, table)), table.sizes.rows * classes);
    for (std::size_t place = 0; place < batch.lines(); ++place) {
      const gpu::Line& line = table.lines[place];
      std::copy_n(scores.data() + line.first_row * classes, line.frames * classes,
                  padded.data() + place * line_size);
    }
    return padded;
  }

  std::vector<std::vector<std::int64_t>> read(const Batch& batch) override {
    gpu::select_card(card_.index);
    const LineTable table(batch, architecture_, false);
    std::vector<std::vector<std::int64_t>> readings(batch.lines());
    if (table.sizes.rows == 0) return readings;

    const CudaNetwork::Pass pass = upload(batch, table);
    gpu::decode_greedily(stream(), pass.lines, network_.forward(pass), architecture_.classes,
                         symbols_.reserve(pass.lines.rows));
    const std::vector<int> symbols = fetch(symbols_.data(), pass.lines.rows);
    for (std::size_t place = 0; place < batch.lines(); ++place) {
      const gpu::Line& line = table.lines[place];
      const auto own = std::span(symbols).subspan(line.first_row, line.frames);
      readings[place].assign(own.begin(), std::ranges::find(own, -1));
    }
    return readings;
  }

  State state() override {
    return {.weights = fetch(weights_.data(), size_),
            .first_moment = fetch(first_moment_.data(), size_),
            .second_moment = fetch(second_moment_.data(), size_),
            .updates = fetch(updates_.data(), 1).front()};
  }

  void set_state(const State& state) override {
    const auto fits = [this](const auto& moment) {
      return moment.empty() || moment.size() == size_;
    };
    if (state.weights.size() != size_ || !fits(state.first_moment) || !fits(state.second_moment)) {
      throw std::invalid_argument("The state belongs to another architecture.");
    }
    gpu::select_card(card_.index);
    first_moment_.zeros(size_);
    second_moment_.zeros(size_);
    weights_.assign(state.weights);
    first_moment_.assign(state.first_moment);
    second_moment_.assign(state.second_moment);
    updates_.assign({&state.updates, 1});
  }

 private:
  template <class T>
  std::vector<T> fetch(const T* device, std::size_t count) {
    gpu::select_card(card_.index);
    return gpu::download(stream(), device, count);
  }

  /// Sends what a gpu::Stage has not already sent. It lasts until the next upload.
  CudaNetwork::Pass upload(const Batch& batch, const LineTable& table) {
    transfers_[turn_].release();
    turn_ = (turn_ + 1) % transfers_.size();
    const bool staged = batch.device_frames != nullptr;
    const std::vector<void*> places = transfers_[turn_].send(
        std::array{std::as_bytes(std::span(table.lines)), std::as_bytes(std::span(table.letters)),
                   staged ? gpu::Transfer::Bytes() : std::as_bytes(batch.frames)});
    transfers_[turn_].receive();

    gpu::Lines lines = table.sizes;
    lines.table = static_cast<const gpu::Line*>(places[0]);
    lines.letters = static_cast<const gpu::Letter*>(places[1]);
    const int features = architecture_.features;
    gpu::remove_padding(stream(), lines,
                        staged ? batch.device_frames : static_cast<const float*>(places[2]),
                        static_cast<int>(batch.max_frames(features)), features,
                        frames_.reserve(static_cast<std::size_t>(lines.rows) * features));
    return {.lines = lines, .frames = frames_.data(), .weights = weights_.data()};
  }

  void queue_passes(const Batch& batch, const LineTable& table, const Step& step) {
    CudaNetwork::Pass pass = upload(batch, table);
    pass.dropout = step.dropout;
    pass.dropout_key = step.dropout_key;
    pass.part = step.part;
    const std::size_t scores = static_cast<std::size_t>(pass.lines.rows) * architecture_.classes;
    gpu::ctc_loss(stream(), {.lines = pass.lines,
                             .classes = architecture_.classes,
                             .scores = network_.forward(pass),
                             .paths = paths_.reserve(gpu::ctc_scratch_size(pass.lines)),
                             .losses = losses_.reserve(pass.lines.count),
                             .gradient = score_gradient_.reserve(scores)});
    // Dividing last keeps the gradients that pass through float16 the same size in any batch.
    network_.backward(pass, score_gradient_.data(), step.part.line_weight(batch), gradient_.data());
  }

  gpu::Card card_;
  Architecture architecture_;
  Precision precision_;
  std::size_t size_;
  Totals counted_;        // The part that the host knows.
  int scored_lines_ = 0;  // How many of losses_ the last step wrote.

  gpu::Stream stream_;
  gpu::Stream copies_;
  std::deque<gpu::Transfer> transfers_;
  std::size_t turn_ = 0;
  CudaNetwork network_;
  std::optional<gpu::PinnedMemory> host_gradient_;

  gpu::DeviceArray<float> weights_{stream()};
  gpu::DeviceArray<float> gradient_{stream()};
  gpu::DeviceArray<float> first_moment_{stream()};
  gpu::DeviceArray<float> second_moment_{stream()};
  gpu::DeviceArray<std::int64_t> updates_{stream()};
  gpu::DeviceArray<gpu::Tally> tally_{stream()};

  gpu::DeviceArray<float> frames_{stream()};
  gpu::DeviceArray<double> paths_{stream()};
  gpu::DeviceArray<double> losses_{stream()};
  gpu::DeviceArray<float> score_gradient_{stream()};
  gpu::DeviceArray<int> symbols_{stream()};
  gpu::DeviceMemory update_scratch_{stream()};
};

}  // namespace

std::unique_ptr<Backend> cuda_backend(const Architecture& architecture, Precision precision,
                                      const Seat& seat) {
  const gpu::Card card = card_for(seat);
  gpu::select_card(card.index);
  return std::make_unique<CudaBackend>(card, architecture, precision);
}

std::string visible_gpus() {
  try {
    std::string uuids;
    for (const gpu::Card& card : gpu::cards()) uuids += card.uuid;
    return uuids;
  } catch (const Error&) {
    return {};  // cuda_backend() says why.
  }
}

}  // namespace headrace::ocr
