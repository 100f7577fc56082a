#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

class Slices final : public RowSource {
 public:
  explicit Slices(std::shared_ptr<const Element> tensors) : tensors_(std::move(tensors)) {
    row_bytes = Internals::bytes(*tensors_) / std::max<std::int64_t>(row_count(*tensors_), 1);
    for (const Tensor& tensor : Internals::tensors(*tensors_)) {
      row_shapes_.push_back(without_first(tensor.shape()));
      can_gather_ = can_gather_ && tensor.dtype() != DType::string;
    }
  }

  void make(const Row& row, Element& out) const override {
    const Origin& origin = Internals::origin_of_row(*tensors_, row.index());
    Internals::recycle(out, Internals::names(*tensors_),
                       origin.file.empty() ? row.origin() : origin);
    Tensor* slice = Internals::tensors(out).data();
    const Shape* shape = row_shapes_.data();
    for (const Tensor& whole : Internals::tensors(*tensors_)) {
      slice->reset(whole.dtype(), *shape++);
      copy_row(whole, row.index(), *slice++);
    }
  }

  bool gather(std::span<const Row> rows, Element& batch) const override {
    if (!can_gather_) return false;
    Internals::recycle(batch, Internals::names(*tensors_), rows.front().origin());
    for (std::size_t i = 0; i < row_shapes_.size(); ++i) {
      const Tensor& whole = (*tensors_)[i];
      batch[i].reset(whole.dtype(), with_first(std::ssize(rows), row_shapes_[i]));
      const std::size_t size = batch[i].bytes().size() / rows.size();
      const std::byte* const from = whole.bytes().data();
      std::byte* to = batch[i].bytes().data();
      for (const Row& row : rows)
        copy_bytes(from + row.index() * size, size, std::exchange(to, to + size));
    }
    return true;
  }

 private:
  std::shared_ptr<const Element> tensors_;
  std::vector<Shape> row_shapes_;
  bool can_gather_ = tensors_->origin().file.empty();
};

class OneElement final : public RowSource {
 public:
  explicit OneElement(std::shared_ptr<const Element> element) : element_(std::move(element)) {
    row_bytes = Internals::bytes(*element_);
  }

  void make(const Row& row, Element& out) const override {
    out = *element_;
    if (out.origin().file.empty()) Internals::origin(out) = row.origin();
  }

 private:
  std::shared_ptr<const Element> element_;
};

Definition describe_tensors(std::string name, Element tensors) {
  const std::vector<std::string> fields(tensors.names().begin(), tensors.names().end());
  return {.name = std::move(name),
          .arguments = {{"fields", fields}, declared(schema_of(tensors))},
          .tensors = std::make_shared<const Element>(std::move(tensors))};
}

}  // namespace

Dataset slices_source(Definition source, std::shared_ptr<const Element> tensors) {
  source.cardinality = as_op(source.name, [&] { return row_count(*tensors); });
  source.schema = row_schema(schema_of(*tensors));
  return indexed_source(std::move(source), std::make_shared<Slices>(std::move(tensors)));
}

Dataset from_tensor_slices(Element tensors) {
  const Definition source = describe_tensors("from_tensor_slices", std::move(tensors));
  return slices_source(source, source.tensors);
}

Dataset from_tensors(Element element) {
  Definition source = describe_tensors("from_tensors", std::move(element));
  source.schema = schema_of(*source.tensors);
  source.cardinality = 1;
  return indexed_source(source, std::make_shared<OneElement>(source.tensors));
}

}  // namespace headrace
