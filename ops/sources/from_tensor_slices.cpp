#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

class Slices final : public RandomAccess {
 public:
  explicit Slices(Element tensors) : tensors_(std::move(tensors)), count_(row_count(tensors_)) {
    for (const Tensor& tensor : Internals::tensors(tensors_)) {
      row_shapes_.push_back(without_first(tensor.shape()));
    }
  }

  std::int64_t count() const override { return count_; }

  void read(std::int64_t index, Element& out) const override {
    Internals::recycle(out, Internals::names(tensors_), Internals::origin_of_row(tensors_, index));
    Tensor* row = Internals::tensors(out).data();
    const Shape* shape = row_shapes_.data();
    for (const Tensor& whole : Internals::tensors(tensors_)) {
      row->reset(whole.dtype(), *shape++);
      copy_row(whole, index, *row++);
    }
  }

  const Element& tensors() const { return tensors_; }

 private:
  Element tensors_;
  std::int64_t count_;
  std::vector<Shape> row_shapes_;
};

class OneElement final : public RandomAccess {
 public:
  explicit OneElement(Element element) : element_(std::move(element)) {}

  std::int64_t count() const override { return 1; }
  void read(std::int64_t /*index*/, Element& out) const override { out = element_; }
  const Element& element() const { return element_; }

 private:
  Element element_;
};

std::vector<Content> contents_of(const Element& tensors) {
  std::vector<Content> contents;
  contents.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    contents.push_back({in_quotes(tensors.names()[i]), checksum_of(tensors[i])});
  }
  return contents;
}

}  // namespace

Dataset slices_source(Op op, Element tensors, std::function<std::vector<Content>()> contents) {
  const auto slices = as_op(op.name, [&] { return std::make_shared<Slices>(std::move(tensors)); });
  op.schema = row_schema(schema_of(slices->tensors()));
  if (!contents) contents = [slices] { return contents_of(slices->tensors()); };
  return indexed_source(std::move(op), slices, std::move(contents));
}

Dataset from_tensor_slices(Element tensors) {
  Op op{.name = "from_tensor_slices", .arguments = quoted_list(tensors.names())};
  return slices_source(std::move(op), std::move(tensors));
}

Dataset from_tensors(Element element) {
  Op op{.name = "from_tensors",
        .arguments = quoted_list(element.names()),
        .schema = schema_of(element)};
  const auto one = std::make_shared<OneElement>(std::move(element));
  return indexed_source(std::move(op), one, [one] { return contents_of(one->element()); });
}

}  // namespace headrace
