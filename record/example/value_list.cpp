#include "record/example/value_list.hpp"

#include <algorithm>

#include "lib/core/internals.hpp"
#include "record/example/varints.hpp"
#include "record/example/wire.hpp"

namespace headrace {

std::size_t count_in_run(DType dtype, std::string_view run) {
  if (dtype == DType::string) return 1;
  if (dtype == DType::int64) return wire::count_varints(run);
  if (run.size() % sizeof(float) != 0) throw wire::Malformed();
  return run.size() / sizeof(float);
}

std::size_t decode_run(std::string_view run, Tensor& out, std::size_t first) {
  if (out.dtype() == DType::int64) {
    return first + wire::decode_varints(run, out.values<std::int64_t>().subspan(first));
  }
  if (out.dtype() == DType::float32) {
    std::copy(run.begin(), run.end(), reinterpret_cast<char*>(out.values<float>().data() + first));
    return first + run.size() / sizeof(float);
  }
  refill(out.values<std::string>()[first], run);
  return first + 1;
}

void ValueList::merge(std::string_view feature) {
  for (wire::Fields fields(feature); fields.next();) {
    for (const DType dtype : {DType::string, DType::float32, DType::int64}) {
      if (fields.tag() != wire::tag(list_field_of(dtype), wire::Type::length)) continue;
      if (dtype != dtype_) lists_.clear();
      dtype_ = dtype;
      lists_.push_back(fields.bytes());
    }
  }
}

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
  for_each_run([&](std::string_view run) { count += count_in_run(*dtype_, run); });
  return count;
}

void ValueList::decode(Tensor& out, std::size_t first) const {
  for_each_run([&](std::string_view run) { first = decode_run(run, out, first); });
}

}  // namespace headrace
