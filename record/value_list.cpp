#include "record/value_list.hpp"

#include <algorithm>

#include "lib/internals.hpp"
#include "record/wire.hpp"

namespace headrace {
namespace {

std::optional<DType> dtype_of_list(std::uint32_t tag) {
  if (tag == wire::tag(1, wire::Type::length)) return DType::string;
  if (tag == wire::tag(2, wire::Type::length)) return DType::float32;
  if (tag == wire::tag(3, wire::Type::length)) return DType::int64;
  return {};
}

}  // namespace

void ValueList::merge(std::string_view feature) {
  for (wire::Fields fields(feature); fields.next();) {
    const std::optional<DType> dtype = dtype_of_list(fields.tag());
    if (!dtype) continue;
    if (dtype != dtype_) lists_.clear();
    dtype_ = dtype;
    lists_.push_back(fields.bytes());
  }
}

/// A run is one string, or some packed numbers. An unpacked number is encoded as a run of one.
template <class Visit>
void ValueList::for_each_run(Visit visit) const {
  wire::Type unpacked = wire::Type::length;
  if (dtype_ == DType::int64) unpacked = wire::Type::varint;
  if (dtype_ == DType::float32) unpacked = wire::Type::fixed32;
  for (const std::string_view list : lists_) {
    for (wire::Fields fields(list); fields.next();) {
      if (fields.tag() == wire::tag(1, wire::Type::length) ||
          fields.tag() == wire::tag(1, unpacked)) {
        visit(fields.bytes());
      }
    }
  }
}

std::size_t ValueList::count() const {
  std::size_t count = 0;
  for_each_run([&](std::string_view run) {
    if (dtype_ == DType::int64) {
      count += wire::count_varints(run);
    } else if (dtype_ == DType::float32) {
      if (run.size() % sizeof(float) != 0) throw wire::Malformed();
      count += run.size() / sizeof(float);
    } else {
      ++count;
    }
  });
  return count;
}

void ValueList::decode(Tensor& out, std::size_t first) const {
  if (dtype_ == DType::int64) {
    std::int64_t* to = out.values<std::int64_t>().data() + first;
    for_each_run([&](std::string_view run) { to = wire::decode_varints(run, to); });
  } else if (dtype_ == DType::float32) {
    auto* to = reinterpret_cast<char*>(out.values<float>().data() + first);
    for_each_run([&](std::string_view run) { to = std::copy(run.begin(), run.end(), to); });
  } else if (dtype_ == DType::string) {
    std::string* to = out.values<std::string>().data() + first;
    for_each_run([&](std::string_view run) { refill(*to++, run); });
  }
}

}  // namespace headrace
