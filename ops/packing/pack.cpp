#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/packing/best_fit.hpp"
#include "ops/packing/documents.hpp"
#include "ops/plan/offsets.hpp"
#include "ops/ranks/rank.hpp"

namespace headrace {
namespace {

/// Packs a buffer of documents at a time, and gives out all its rows before it reads on.
class BestFitIterator final : public Iterator {
 public:
  BestFitIterator(RowPacker packer, std::int64_t buffer_size, const Scope& scope,
                  CursorReader& from)
      : packer_(std::move(packer)),
        buffer_size_(buffer_size),
        given_(from.read()),
        documents_(packer_, scope, from) {
    if (given_ == 0) return;
    fit();
    if (given_ >= rows_.size()) throw_position_misfit();
  }

  bool next(Element& out) override {
    if (given_ == 0) {
      documents_.read_until(buffer_size_ * packer_.length());
      fit();
      if (rows_.empty()) return false;
    }
    segments_.clear();
    for (const std::size_t i : rows_[given_]) {
      segments_.push_back({&documents_.all()[i].row, 0, documents_.all()[i].tokens});
    }
    packer_.write(segments_, out);
    if (++given_ == rows_.size()) {
      documents_.release(documents_.all().size());
      given_ = 0;
    }
    return true;
  }

  void save(Cursor& to) const override {
    to.write(static_cast<std::int64_t>(given_));
    documents_.save(to);
  }

 private:
  void fit() {
    std::vector<std::int64_t> sizes(documents_.all().size());
    std::ranges::transform(documents_.all(), sizes.begin(), &HeldDocuments::Document::tokens);
    rows_ = fit_into_bins(sizes, packer_.length());
  }

  RowPacker packer_;
  std::int64_t buffer_size_;
  std::size_t given_;
  HeldDocuments documents_;
  std::vector<Bin> rows_;
  std::vector<RowPacker::Segment> segments_;
};

class CuttingIterator final : public Iterator {
 public:
  CuttingIterator(RowPacker packer, const Scope& scope, CursorReader& from)
      : packer_(std::move(packer)), given_(from.read()), documents_(packer_, scope, from) {
    const auto held = documents_.all();
    if (given_ == 0 ? !held.empty() : held.size() != 1 || given_ >= held.front().tokens) {
      throw_position_misfit();
    }
  }

  bool next(Element& out) override {
    documents_.read_until(given_ + packer_.length());
    if (documents_.all().empty()) return false;
    segments_.clear();
    std::int64_t room = packer_.length();
    for (const HeldDocuments::Document& document : documents_.all()) {
      const std::int64_t first = segments_.empty() ? given_ : 0;
      segments_.push_back({&document.row, first, std::min(document.tokens - first, room)});
      room -= segments_.back().size;
    }
    packer_.write(segments_, out);
    const std::int64_t end = segments_.back().first + segments_.back().size;
    const bool is_cut = end < documents_.all().back().tokens;
    documents_.release(segments_.size() - (is_cut ? 1 : 0));
    given_ = is_cut ? end : 0;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(given_);
    documents_.save(to);
  }

 private:
  RowPacker packer_;
  std::int64_t given_;  // Of the oldest document's tokens.
  HeldDocuments documents_;
  std::vector<RowPacker::Segment> segments_;
};

void check_no_rows_are_padding(const Dataset& documents) {
  const std::vector<Field>& fields = documents.schema().fields();
  if (!properties_of(documents).division.is_divided ||
      std::ranges::count(fields, Field{padding_field, DType::boolean}) == 0)
    return;
  throw Error(pack_op,
              "the rows that shard_by_rank() repeats as padding would be packed as if they were "
              "real. Pack first, or keep the remainder.");
}

}  // namespace

Dataset Dataset::pack(const FieldNames& fields, std::int64_t length,
                      const PackOptions& options) const {
  demand_no_offsets("pack", *this);
  check_no_rows_are_padding(*this);
  check_argument(pack_op, "length", length, 1, INT32_MAX);
  check_argument(pack_op, "buffer_size", options.buffer_size, 1, 1'000'000);
  const RowPacker packer =
      as_op(pack_op, [&] { return RowPacker(schema(), fields.names, length, options); });
  const bool fits = options.method == PackMethod::best_fit;
  return Node::make(
      {.name = pack_op,
       .arguments = {{"fields", fields.names},
                     {"length", length},
                     option("method", Word{fits ? "best_fit" : "concatenate"}, Word{"best_fit"}),
                     option("buffer_size", options.buffer_size, PackOptions().buffer_size),
                     option("padding_values", options.padding_values.by_field()),
                     option("padding_value", options.padding_values.for_all())},
       .inputs = {*this},
       .schema = packer.schema(),
       .cardinality = cardinality() == infinite ? infinite : unknown,
       .traits = {.order = node_->properties.order_by_values(),
                  .trace = mixes_rows,
                  .gives_batches = false,
                  .can_fail = true,
                  .holds_rows = true},
       .open = fits ? opens<BestFitIterator>(packer, options.buffer_size)
                    : opens<CuttingIterator>(packer)});
}

}  // namespace headrace
