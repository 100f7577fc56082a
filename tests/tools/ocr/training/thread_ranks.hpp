#pragma once

// Ranks that are threads of the test, so that all but MPI itself is tested without a launcher.

#include <algorithm>
#include <barrier>
#include <cstring>
#include <functional>
#include <thread>

#include "ocr/training/ranks.hpp"

namespace headrace::ocr {

class ThreadRank final : public Ranks {
 public:
  ThreadRank(int index, std::vector<std::string>& board, std::barrier<>& meeting)
      : index_(index), board_(board), meeting_(meeting) {}

  int index() const override { return index_; }
  int count() const override { return static_cast<int>(board_.size()); }
  void sum(std::span<float> values) override { sum_of(values); }
  void sum(std::span<double> values) override { sum_of(values); }
  std::string from_chief(std::string bytes) override { return from_each(bytes).front(); }

  std::vector<std::string> from_each(const std::string& bytes) override {
    board_[index_] = bytes;
    meeting_.arrive_and_wait();
    std::vector<std::string> all = board_;
    meeting_.arrive_and_wait();
    return all;
  }

 private:
  template <typename Value>
  void sum_of(std::span<Value> values) {
    const auto parts = from_each({reinterpret_cast<char*>(values.data()), values.size_bytes()});
    std::ranges::fill(values, 0);
    std::vector<Value> terms(values.size());
    for (const std::string& part : parts) {
      std::memcpy(terms.data(), part.data(), part.size());
      std::ranges::transform(values, terms, values.begin(), std::plus());
    }
  }

  int index_;
  std::vector<std::string>& board_;
  std::barrier<>& meeting_;
};

/// What `work` returns on each of so many ranks.
template <typename Work>
auto on_ranks(int count, const Work& work) {
  std::vector<std::invoke_result_t<Work, Ranks&>> results(count);
  std::vector<std::string> board(count);
  std::barrier<> meeting(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      ThreadRank rank(index, board, meeting);
      results[index] = work(rank);
    });
  }
  threads.clear();
  return results;
}

}  // namespace headrace::ocr
