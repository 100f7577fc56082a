#include "ops/order/reservoir.hpp"

#include <algorithm>
#include <cstring>

#include "lib/base/bytes.hpp"

namespace headrace {
namespace {

// Below the first, elements stay in the processor's cache. Above the second, copying one would cost
// more than its overhead is worth.
constexpr std::int64_t fewest_rows_to_pack = 256;
constexpr std::int64_t largest_packed_row = std::int64_t{32} << 10;
constexpr std::size_t most_layouts = 16;

using PackedSize = std::uint32_t;

void put_size(std::size_t size, char*& to) {
  const auto packed = static_cast<PackedSize>(size);
  std::memcpy(std::exchange(to, to + sizeof packed), &packed, sizeof packed);
}

PackedSize take_size(const char*& from) {
  return load<PackedSize>(std::exchange(from, from + sizeof(PackedSize)));
}

bool can_be_packed(const Element& element) {
  const auto is_small = [](const Tensor& tensor) {
    return std::ranges::all_of(tensor.shape(),
                               [](auto size) { return size <= largest_packed_row; }) &&
           tensor.size() <= largest_packed_row;
  };
  return Internals::bytes(element) <= largest_packed_row &&
         Internals::row_origins(element).empty() &&
         std::ranges::all_of(Internals::tensors(element), is_small);
}

}  // namespace

/// What elements with the same names, types and ranks have in common. A packed one is its
/// origin's identity, a byte that says whether its shapes differ from the first one's, and then
/// each field's shape if they do, and its values. Each string has its size before it.
class Reservoir::Layout final : public RowSource {
 public:
  explicit Layout(const Element& first) : names_(Internals::names(first)) {
    for (const Tensor& tensor : Internals::tensors(first)) {
      fields_.push_back({tensor.dtype(), tensor.shape()});
    }
  }

  bool fits(const Element& element) const {
    const auto is_alike = [](const Tensor& tensor, const Kind& kind) {
      return tensor.dtype() == kind.dtype && tensor.shape().rank() == kind.shape.rank();
    };
    return std::ranges::equal(Internals::tensors(element), fields_, is_alike) &&
           (Internals::names(element) == names_ || fields_.empty() ||
            std::ranges::equal(element.names(), *names_));
  }

  void pack(const Element& element, Row& row) const {
    const std::span<const Tensor> tensors = Internals::tensors(element);
    const bool has_shapes = !std::ranges::equal(tensors, fields_, {}, &Tensor::shape, &Kind::shape);
    std::size_t sizes = 0;
    for (const Tensor& tensor : tensors) {
      sizes += has_shapes ? tensor.shape().rank() : 0;
      sizes += tensor.dtype() == DType::string ? tensor.size() : 0;
    }
    const Origin& origin = element.origin();
    const std::size_t extra = sizeof origin.identity + 1 + sizes * sizeof(PackedSize);
    char* to = row.bytes().reset(extra + Internals::bytes(element)).data();
    std::memcpy(std::exchange(to, to + sizeof origin.identity), &origin.identity,
                sizeof origin.identity);
    *to++ = has_shapes ? 1 : 0;
    for (const Tensor& tensor : tensors) pack_tensor(tensor, has_shapes, to);
    row.refer(*this, origin.file, origin.record, origin.offset);
  }

  void make(const Row& row, Element& out) const override {
    const char* from = row.bytes().view().data();
    Origin origin = row.origin();
    origin.identity = load<std::uint64_t>(std::exchange(from, from + sizeof origin.identity));
    Internals::recycle(out, names_, origin);
    const bool has_shapes = *from++ != 0;
    Tensor* tensor = Internals::tensors(out).data();
    for (const Kind& kind : fields_) {
      Shape shape = kind.shape;
      for (std::size_t axis = 0; has_shapes && axis < shape.rank(); ++axis)
        shape[axis] = take_size(from);
      tensor->reset(kind.dtype, shape);
      unpack_values(from, *tensor++);
    }
  }

 private:
  struct Kind {
    DType dtype;
    Shape shape;
  };

  static void pack_tensor(const Tensor& tensor, bool with_shape, char*& to) {
    if (with_shape) {
      for (const std::int64_t size : tensor.shape()) put_size(size, to);
    }
    if (tensor.dtype() != DType::string) {
      copy_bytes(tensor.bytes().data(), tensor.bytes().size(), reinterpret_cast<std::byte*>(to));
      to += tensor.bytes().size();
      return;
    }
    for (const std::string& string : tensor.values<std::string>()) {
      put_size(string.size(), to);
      to = std::copy(string.begin(), string.end(), to);
    }
  }

  static void unpack_values(const char*& from, Tensor& tensor) {
    if (tensor.dtype() != DType::string) {
      copy_bytes(reinterpret_cast<const std::byte*>(from), tensor.bytes().size(),
                 tensor.bytes().data());
      from += tensor.bytes().size();
      return;
    }
    for (std::string& string : tensor.values<std::string>()) {
      const std::size_t size = take_size(from);
      refill(string, {std::exchange(from, from + size), size});
    }
  }

  Names names_;
  std::vector<Kind> fields_;
};

Reservoir::Reservoir(std::int64_t most_rows) : packs_(most_rows >= fewest_rows_to_pack) {}

Reservoir::~Reservoir() = default;

void Reservoir::remove(std::int64_t slot, Row& out) {
  give(slots_[slot], out);
  swap(slots_[slot], slots_.back());
  slots_.pop_back();
}

void Reservoir::exchange_packed(Row& resident, Row& row) {
  const Layout* layout = row.source() == nullptr ? layout_for(row.element()) : nullptr;
  layout ? layout->pack(row.element(), packed_) : swap(packed_, row);
  swap(packed_, resident);
  give(packed_, row);
}

const Reservoir::Layout* Reservoir::layout_for(const Element& element) {
  if (!can_be_packed(element)) return nullptr;
  for (const std::unique_ptr<Layout>& layout : layouts_) {
    if (layout->fits(element)) return layout.get();
  }
  if (layouts_.size() == most_layouts) return nullptr;
  return layouts_.emplace_back(std::make_unique<Layout>(element)).get();
}

/// A packed row refers to its layout, which lasts no longer than this.
void Reservoir::give(Row& resident, Row& out) const {
  const auto is_its_source = [&](const auto& layout) { return layout.get() == resident.source(); };
  if (std::ranges::any_of(layouts_, is_its_source)) {
    resident.source()->make(resident, out.blank());
  } else {
    swap(resident, out);
  }
}

}  // namespace headrace
