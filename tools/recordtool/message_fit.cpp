#include "recordtool/message_fit.hpp"

#include <algorithm>
#include <array>

#include "lib/base/text.hpp"
#include "record/example/wire.hpp"

namespace headrace::recordtool {
namespace {

/// The messages of example.proto, the entries of its two maps, and what those end in.
enum class Piece {
  example,
  sequence_example,
  features,
  named_feature,
  feature,
  feature_lists,
  named_feature_list,
  feature_list,
  bytes_list,
  float_list,
  int64_list,
  name,
  values,
};

struct KnownField {
  Piece of;
  std::uint32_t number;
  Piece holds;
  wire::Type type = wire::Type::length;
};

constexpr auto known_fields = std::to_array<KnownField>({
    {Piece::example, 1, Piece::features},
    {Piece::sequence_example, 1, Piece::features},
    {Piece::sequence_example, 2, Piece::feature_lists},
    {Piece::features, 1, Piece::named_feature},
    {Piece::named_feature, 1, Piece::name},
    {Piece::named_feature, 2, Piece::feature},
    {Piece::feature, 1, Piece::bytes_list},
    {Piece::feature, 2, Piece::float_list},
    {Piece::feature, 3, Piece::int64_list},
    {Piece::feature_lists, 1, Piece::named_feature_list},
    {Piece::named_feature_list, 1, Piece::name},
    {Piece::named_feature_list, 2, Piece::feature_list},
    {Piece::feature_list, 1, Piece::feature},
    {Piece::bytes_list, 1, Piece::values},
    {Piece::float_list, 1, Piece::values},
    {Piece::float_list, 1, Piece::values, wire::Type::fixed32},
    {Piece::int64_list, 1, Piece::values},
    {Piece::int64_list, 1, Piece::values, wire::Type::varint},
});

Fit fit_of_piece(std::string_view bytes, Piece piece) {
  if (piece == Piece::values) return Fit::exact;
  if (piece == Piece::name) return is_utf8(bytes) ? Fit::exact : Fit::none;
  Fit fit = Fit::exact;
  bool lacks_feature = piece == Piece::named_feature || piece == Piece::named_feature_list;
  for (wire::Fields fields(bytes); fields.next();) {
    const auto* known = std::ranges::find_if(known_fields, [&](const KnownField& field) {
      return field.of == piece && wire::tag(field.number, field.type) == fields.tag();
    });
    if (known == known_fields.end()) {
      fit = std::min(fit, Fit::loose);
    } else {
      fit = std::min(fit, fit_of_piece(fields.bytes(), known->holds));
      if (known->holds != Piece::name) lacks_feature = false;
    }
  }
  return lacks_feature ? std::min(fit, Fit::loose) : fit;
}

}  // namespace

Fit fit_of(std::string_view record, Message message) {
  try {
    return fit_of_piece(record,
                        message == Message::sequence ? Piece::sequence_example : Piece::example);
  } catch (const wire::Malformed&) {
    return Fit::none;
  }
}

}  // namespace headrace::recordtool
