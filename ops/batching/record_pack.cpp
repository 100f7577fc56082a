#include "ops/batching/record_pack.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "lib/core/internals.hpp"
#include "ops/engine/node.hpp"
#include "ops/engine/replay.hpp"

namespace headrace {
namespace {

// The small records' bytes, the large records, and each record's size.
enum PackField : std::size_t { small_field, large_field, sizes_field };
constexpr std::size_t smallest_large_record = 4096;

class PackIterator final : public Iterator {
 public:
  PackIterator(const Dataset& records, std::int64_t size, const Context& context,
               CursorReader& from)
      : size_(size),
        packed_(from.read(size - 1)),
        input_(records, context, from),
        position_(input_.mark()) {}

  bool next(Element& out) override {
    if (!error_) gather(out);
    if (sizes_.empty() && error_) {
      position_ = input_.mark();
      std::rethrow_exception(std::exchange(error_, nullptr));
    }
    if (sizes_.empty()) return false;
    finish(out);
    return true;
  }

  void save(Cursor& to) const override {
    to.write(packed_);
    position_.save(to);
  }

 private:
  /// An error waits for the next call, so that the records before it come first.
  void gather(Element& out) {
    Internals::recycle(out, names_);
    std::string& small = out[small_field].reset<std::string>({})[0];
    small.clear();
    try {
      while (packed_ + std::ssize(sizes_) < size_ && input_.next(row_)) {
        add(row_[0].values<std::string>()[0], small);
        Internals::row_origins(out).push_back(row_.origin());
      }
      position_ = input_.mark();
    } catch (...) {
      error_ = std::current_exception();
      position_.rows += std::ssize(sizes_);
    }
  }

  void add(std::string& record, std::string& small) {
    const std::size_t size = record.size();
    if (size < smallest_large_record) {
      small += record;
    } else {
      if (large_count_ == large_.size()) large_.emplace_back();
      record.swap(large_[large_count_++]);
    }
    sizes_.push_back(static_cast<std::int64_t>(size));
  }

  void finish(Element& out) {
    std::ranges::copy(sizes_, out[sizes_field].reset<std::int64_t>({sizes_.size()}).begin());
    std::ranges::swap_ranges(large_, out[large_field].reset<std::string>({large_count_}));
    Internals::origin(out) = Internals::row_origins(out).front();
    packed_ = (packed_ + std::ssize(sizes_)) % size_;
    sizes_.clear();
    large_count_ = 0;
  }

  Names names_ = make_names({"small", "large", "sizes"});
  std::int64_t size_;
  std::int64_t packed_;  // Of the current `size_` rows, those in earlier packs.
  BookmarkedInput input_;
  Bookmark position_;  // After the last pack or error that went out.
  Element row_;
  std::vector<std::int64_t> sizes_;
  std::vector<std::string> large_;
  std::size_t large_count_ = 0;
  std::exception_ptr error_;
};

}  // namespace

Dataset pack_records(const Dataset& records, std::int64_t size) {
  return Node::make(
      {.name = "pack_records", .inputs = {records}, .open = opens<PackIterator>(records, size)},
      {.keeps_ranks_in_step = true, .is_hidden = true});
}

void unpack_records(const Element& pack, std::vector<std::string_view>& records) {
  const char* small = pack[small_field].item<std::string>().data();
  const std::string* large = pack[large_field].values<std::string>().data();
  records.clear();
  for (const std::size_t size : pack[sizes_field].values<std::int64_t>()) {
    if (size < smallest_large_record) {
      records.emplace_back(std::exchange(small, small + size), size);
    } else {
      records.emplace_back(*large++);
    }
  }
}

}  // namespace headrace
