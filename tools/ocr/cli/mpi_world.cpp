// The one file that calls MPI. No status is checked, since MPI's default handler ends the job.

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <thread>

#include "ocr/cli/world.hpp"

namespace headrace::ocrtool {
namespace {

using namespace std::chrono_literals;

/// The tag of the only message that is not collective: "I have failed, and mean to say why."
constexpr int claim_tag = 1;

/// MPI counts in an int, so longer data goes in pieces.
template <typename Value, typename Send>
void in_pieces(std::span<Value> values, const Send& send) {
  constexpr std::size_t most_values = std::size_t{1} << 27U;
  for (std::size_t first = 0; first < values.size(); first += most_values) {
    send(&values[first], static_cast<int>(std::min(most_values, values.size() - first)));
  }
}

template <typename Value>
void sum_in_place(std::span<Value> values, MPI_Datatype type) {
  in_pieces(values, [type](Value* piece, int count) {
    MPI_Allreduce(MPI_IN_PLACE, piece, count, type, MPI_SUM, MPI_COMM_WORLD);
  });
}

/// Whether a rank below `limit` has made a claim by the end of that time.
bool hears_claim(int limit, std::chrono::milliseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
    int arrived = 0;
    MPI_Status status{};
    MPI_Iprobe(MPI_ANY_SOURCE, claim_tag, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) {
      std::this_thread::sleep_for(1ms);
      continue;
    }
    MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, claim_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (status.MPI_SOURCE < limit) return true;
  }
  return false;
}

class MpiWorld final : public World {
 public:
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &index_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }

  int index() const override { return index_; }
  int count() const override { return count_; }

  void sum(std::span<float> values) override { sum_in_place(values, MPI_FLOAT); }
  void sum(std::span<double> values) override { sum_in_place(values, MPI_DOUBLE); }

  std::string from_chief(std::string bytes) override {
    std::uint64_t size = bytes.size();
    MPI_Bcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    bytes.resize(size);
    in_pieces(std::span(bytes),
              [](char* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, 0, MPI_COMM_WORLD); });
    return bytes;
  }

  std::vector<std::string> from_each(const std::string& bytes) override {
    const auto size = static_cast<int>(bytes.size());
    std::vector<int> sizes(count_);
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> offsets(count_);
    std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
    std::string all(offsets.back() + sizes.back(), '\0');
    MPI_Allgatherv(bytes.data(), size, MPI_BYTE, all.data(), sizes.data(), offsets.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
    std::vector<std::string> parts(count_);
    for (int rank = 0; rank < count_; ++rank) parts[rank] = all.substr(offsets[rank], sizes[rank]);
    return parts;
  }

  // The others may be deep in their work or in a collective, so nothing here waits for an answer. A
  // rank that hears of no claim makes its own, and of claims that cross, the lowest rank's stands.
  void claim_last_word() override {
    const bool late = hears_claim(count_, is_chief() ? 20ms : 400ms);
    if (!late) send_claims();
    if (!late && !hears_claim(index_, 100ms)) return;
    std::this_thread::sleep_for(30s);  // The other ends the job long before, unless it is stuck.
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }
  void finish() override { MPI_Finalize(); }

 private:
  void send_claims() {
    claims_.resize(count_);
    for (int rank = 0; rank < count_; ++rank) {
      if (rank != index_)
        MPI_Isend(nullptr, 0, MPI_BYTE, rank, claim_tag, MPI_COMM_WORLD, &claims_[rank]);
    }
  }

  int index_ = 0;
  int count_ = 0;
  std::vector<MPI_Request> claims_;
};

}  // namespace

bool has_mpi() { return true; }

std::unique_ptr<World> join_world() { return std::make_unique<MpiWorld>(); }

}  // namespace headrace::ocrtool
