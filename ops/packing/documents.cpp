#include "ops/packing/documents.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"

namespace headrace {

HeldDocuments::HeldDocuments(const RowPacker& packer, const Scope& scope, CursorReader& from)
    : packer_(packer), input_(scope.node->input(), {.stretch = 32}, scope) {
  const std::int64_t first = from.read();
  input_.open(from, [&](std::int64_t number, Row& row) {
    if (number < first) return;
    row.move_to(spare_row());
    try {
      hold_spare_row(number);
    } catch (const DataError&) {
      return;  // It was reported the first time.
    }
  });
  if (first != (count_ > 0 ? documents_.front().number : input_.rows_read())) {
    throw_position_misfit();
  }
}

void HeldDocuments::read_until(std::int64_t tokens) {
  while (tokens_ < tokens && input_.next(spare_row())) {
    patience_.try_again(input_);
    hold_spare_row(input_.rows_read() - 1);
  }
}

void HeldDocuments::release(std::size_t count) {
  const std::span<Document> held = std::span(documents_).first(count_);
  for (const Document& document : held.first(count)) {
    input_.release(document.ticket);
    tokens_ -= document.tokens;
  }
  std::ranges::rotate(held, held.subspan(count).begin());
  count_ -= count;
}

void HeldDocuments::save(Cursor& to) const {
  to.write(count_ > 0 ? documents_.front().number : input_.rows_read());
  input_.save(to);
}

Element& HeldDocuments::spare_row() {
  if (count_ == documents_.size()) documents_.emplace_back();
  return documents_[count_].row;
}

void HeldDocuments::hold_spare_row(std::int64_t number) {
  Document& document = documents_[count_];
  document.tokens =
      for_row(pack_op, document.row.origin(), [&] { return packer_.count_tokens(document.row); });
  if (document.tokens == 0) return;
  patience_.saw_row();
  document.number = number;
  document.ticket = input_.hold();
  tokens_ += document.tokens;
  ++count_;
}

}  // namespace headrace
