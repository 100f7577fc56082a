#include "ops/engine/bytes.hpp"

#include <array>
#include <vector>

namespace headrace {
namespace {

/// Small pieces of memory that one thread has to spare, by size. Rows come back in about the sizes
/// that new ones need, so this is seldom empty or full, and it takes no lock as the allocator may.
class SparePieces {
 public:
  SparePieces() = default;
  SparePieces(const SparePieces&) = delete;
  SparePieces& operator=(const SparePieces&) = delete;

  ~SparePieces() {
    for (const std::vector<char*>& bin : bins_) {
      for (char* piece : bin) ::operator delete(piece);
    }
  }

  char* take(std::uint32_t capacity) {
    std::vector<char*>* bin = bin_for(capacity);
    if (bin == nullptr || bin->empty()) return static_cast<char*>(::operator new(capacity));
    char* piece = bin->back();
    bin->pop_back();
    return piece;
  }

  void put(char* piece, std::uint32_t capacity) {
    constexpr std::size_t most_bytes_in_bin = std::size_t{16} << 10U;
    std::vector<char*>* bin = bin_for(capacity);
    if (bin == nullptr || bin->size() * capacity >= most_bytes_in_bin) {
      ::operator delete(piece);
    } else {
      bin->push_back(piece);
    }
  }

 private:
  std::vector<char*>* bin_for(std::uint32_t capacity) {
    return capacity / 16 < bins_.size() ? &bins_[capacity / 16] : nullptr;
  }

  std::array<std::vector<char*>, 128> bins_;
};

}  // namespace

void Bytes::exchange_memory(std::uint32_t capacity) {
  thread_local SparePieces spare_pieces;
  SparePieces& spare = spare_pieces;
  char* const old = std::exchange(data_, spare.take(capacity));
  const std::uint32_t old_capacity = std::exchange(capacity_, capacity);
  if (old != nullptr) spare.put(old, old_capacity);
}

}  // namespace headrace
