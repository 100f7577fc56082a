#include "tests/gpu/emulator/simt.hpp"

#include <algorithm>
#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "ocr/cuda/kernels/launch.hpp"

namespace headrace::gpu::emulator {
namespace {

// Boost's bare contexts, unlike its fibers, can be dropped half-way without an exception unwinding
// their stacks, and cost next to nothing to start. Kernels own nothing that needs destroying.
namespace context = boost::context::detail;

constexpr int warp_lanes = 32;
constexpr int most_threads = 1024;
constexpr std::size_t stack_bytes = 65'536 + 320;  // Odd, so that stacks differ in cache set.

/// Where a thread has stopped.
struct Stop {
  enum class Kind { warp, block, end, trap };

  Kind kind = Kind::end;
  int site = 0;
  void (*operation)(WarpOperands) = nullptr;

  bool operator==(const Stop&) const = default;
};

struct Block {
  const std::function<void()>* kernel = nullptr;
  int index = 0;
  int running = 0;
  const char* trap_reason = nullptr;
  context::fcontext_t scheduler = nullptr;
  std::array<context::fcontext_t, most_threads> threads{};
  std::array<Stop, most_threads> stops{};
  std::array<void*, most_threads> operands{};
  std::map<const void*, std::vector<std::byte>> shared;
};

// One kernel runs at a time, under the device's lock.
Block block;

void stop_at(const Stop& stop) {
  block.stops[block.running] = stop;
  block.scheduler = context::jump_fcontext(block.scheduler, nullptr).fctx;
}

void start_thread(context::transfer_t from) {
  block.scheduler = from.fctx;
  (*block.kernel)();
  stop_at({Stop::Kind::end});
}

std::byte* stack_top(int thread) {
  using Stacks = std::array<std::byte, stack_bytes * most_threads>;
  static const auto stacks = std::make_unique_for_overwrite<Stacks>();
  return stacks->data() + stack_bytes * (thread + 1);
}

class Scheduler {
 public:
  explicit Scheduler(Schedule schedule) : schedule_(schedule), lanes_(ordered(warp_lanes)) {}

  std::vector<int> ordered(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (schedule_ == Schedule::early) std::ranges::reverse(order);
    if (schedule_ == Schedule::shuffled) std::ranges::shuffle(order, random_);
    return order;
  }

  void run_block(int threads) {
    for (int thread = 0; thread < threads; ++thread) {
      block.threads[thread] = context::make_fcontext(stack_top(thread), stack_bytes, start_thread);
    }
    do {
      run_to_barrier(threads / warp_lanes);
      require_agreement(0, threads, "block");
    } while (block.stops[0].kind != Stop::Kind::end);
  }

 private:
  void run_to_barrier(int warps) {
    std::vector<int> ready = ordered(warps);
    std::size_t turn = 0;
    while (!ready.empty()) {
      if (schedule_ == Schedule::shuffled && random_() % 4 == 0) turn = random_() % ready.size();
      if (advance_warp(ready[turn] * warp_lanes)) continue;
      ready.erase(ready.begin() + static_cast<std::ptrdiff_t>(turn));
      turn = 0;
    }
  }

  /// Runs each lane to its next stop, and returns whether the warp can go on by itself.
  bool advance_warp(int first) const {
    for (const int lane : lanes_) {
      const int thread = block.running = first + lane;
      block.threads[thread] = context::jump_fcontext(block.threads[thread], nullptr).fctx;
      if (block.stops[thread].kind == Stop::Kind::trap) throw std::logic_error(block.trap_reason);
    }
    require_agreement(first, warp_lanes, "warp");
    const Stop& stop = block.stops[first];
    if (stop.operation != nullptr) stop.operation(WarpOperands(&block.operands[first], warp_lanes));
    return stop.kind == Stop::Kind::warp;
  }

  static void require_agreement(int first, int count, const char* group) {
    const auto stops = std::span(block.stops).subspan(first, count);
    const auto odd = std::ranges::adjacent_find(stops, std::not_equal_to());
    if (odd == stops.end()) return;
    const auto place = [](const Stop& stop) {
      return stop.kind == Stop::Kind::end ? "the end" : "line " + std::to_string(stop.site);
    };
    throw std::logic_error(std::string("threads of one ") + group + " diverge, to " +
                           place(odd[0]) + " and " + place(odd[1]));
  }

  Schedule schedule_;
  std::minstd_rand random_;
  std::vector<int> lanes_;
};

}  // namespace

void run_kernel(Grid grid, Schedule schedule, const std::function<void()>& kernel) {
  Scheduler scheduler(schedule);
  block.kernel = &kernel;
  for (const int index : scheduler.ordered(grid.blocks)) {
    block.index = index;
    block.shared.clear();
    scheduler.run_block(grid.threads);
  }
}

int thread_index() { return block.running; }
int block_index() { return block.index; }

void* shared_memory(const void* identity, std::size_t bytes) {
  // All ones is a NaN in float16, float32 and float64.
  return block.shared.try_emplace(identity, bytes, std::byte{0xff}).first->second.data();
}

void meet_warp(void (*operation)(WarpOperands), void* operands, int site) {
  block.operands[block.running] = operands;
  stop_at({Stop::Kind::warp, site, operation});
}

void sync_warp(int site) { stop_at({Stop::Kind::warp, site}); }
void sync_block(int site) { stop_at({Stop::Kind::block, site}); }

void trap(const char* reason) {
  block.trap_reason = reason;
  stop_at({Stop::Kind::trap});
}

}  // namespace headrace::gpu::emulator
