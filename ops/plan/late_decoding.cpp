#include "ops/plan/late_decoding.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "lib/core/ragged.hpp"

namespace headrace {
namespace {

Dataset with_decoders(Dataset rows, const std::vector<FieldDecoder>& decoders) {
  for (const FieldDecoder& decoder : decoders) rows = decoder.add(rows, decoder.field);
  return rows;
}

/// For each field, the kinds of the decoders that change it.
std::map<std::string, Setting::List> changes_by_field(const LateDecoding& late) {
  std::map<std::string, Setting::List> changes;
  for (const FieldDecoder& decoder : late.decoders) {
    changes[decoder.field].push_back(decoder.looser ? decoder.looser->kind : decoder.kind);
  }
  return changes;
}

std::set<std::string> fields_decoded_alike(const std::vector<LateDecoding>& all) {
  std::map<std::string, Setting::List> common = changes_by_field(all.front());
  for (const LateDecoding& late : all) {
    auto changes = changes_by_field(late);
    std::erase_if(common, [&](const auto& field) { return changes[field.first] != field.second; });
  }
  std::set<std::string> fields;
  for (const auto& [field, kinds] : common) fields.insert(field);
  return fields;
}

bool has_decoder(const LateDecoding& late, const FieldDecoder& decoder) {
  return std::ranges::any_of(late.decoders, [&](const FieldDecoder& other) {
    return other.field == decoder.field && other.kind == decoder.kind;
  });
}

}  // namespace

Dataset LateDecoding::dataset() const {
  if (!parse && decoders.empty()) return encoded;
  Definition last_step = Node::of(with_decoders(parsed().encoded, decoders));
  last_step.late = std::make_shared<const LateDecoding>(*this);
  return Node::make(std::move(last_step));
}

Dataset LateDecoding::select(const std::vector<std::string>& fields) const {
  LateDecoding late = parsed();
  const std::set<std::string> kept(fields.begin(), fields.end());
  std::erase_if(late.decoders, [&](const auto& decoder) { return !kept.contains(decoder.field); });
  std::vector<std::string> needed = fields;
  for (const FieldDecoder& decoder : late.decoders) {
    if (decoder.uses_shape_field) needed.push_back(shape_field_of(decoder.field));
  }
  return late.after(late.encoded.select(needed));
}

Dataset LateDecoding::rename(const std::string& field, const std::string& new_name) const {
  LateDecoding late = parsed();
  late.encoded = late.encoded.rename(field, new_name);
  for (FieldDecoder& decoder : late.decoders) {
    if (decoder.field != field) continue;
    decoder.field = new_name;
    if (decoder.uses_shape_field) {
      late.encoded = late.encoded.rename(shape_field_of(field), shape_field_of(new_name));
    }
  }
  return late.dataset();
}

std::optional<Dataset> combine_before_decoding(
    const std::vector<Dataset>& datasets,
    const std::function<Dataset(const std::vector<Dataset>&)>& combine) {
  if (!std::ranges::all_of(datasets, LateDecoding::of)) return {};
  const auto has_same_fields = [&](const Dataset& dataset) {
    return std::ranges::equal(dataset.schema().fields(), datasets.front().schema().fields(), {},
                              &Field::name, &Field::name);
  };
  if (!std::ranges::all_of(datasets, has_same_fields)) return {};
  std::vector<LateDecoding> all;
  all.reserve(datasets.size());
  for (const Dataset& dataset : datasets) all.push_back(LateDecoding::of(dataset)->parsed());
  const std::set<std::string> alike = fields_decoded_alike(all);
  if (alike.empty()) return {};

  std::vector<Dataset> inputs;
  for (const LateDecoding& late : all) {
    std::vector<FieldDecoder> own = late.decoders;
    std::erase_if(own, [&](const FieldDecoder& decoder) { return alike.contains(decoder.field); });
    inputs.push_back(with_decoders(late.encoded, own));
  }
  std::vector<FieldDecoder> shared;
  for (const FieldDecoder& decoder : all.front().decoders) {
    if (!alike.contains(decoder.field)) continue;
    const auto has_it = [&](const LateDecoding& late) { return has_decoder(late, decoder); };
    const bool needs_looser = decoder.looser && !std::ranges::all_of(all, has_it);
    shared.emplace_back(needs_looser ? *decoder.looser : decoder).field = decoder.field;
  }
  return LateDecoding{combine(inputs), nullptr, shared}.dataset();
}

}  // namespace headrace
