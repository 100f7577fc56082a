#include "ops/rows/derive_field.hpp"

#include <algorithm>
#include <unordered_set>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

/// A Derivation, with what it can work out before the first row.
class Deriver {
 public:
  Deriver(const Schema& input, const Derivation& derivation)
      : derivation_(derivation), input_(input), sources_(input, derivation.sources) {
    if (!derivation.keeps_sources)
      used_up_.insert(derivation.sources.begin(), derivation.sources.end());
    if (input.known()) known_layout_ = layout_after(*names_of(input));
  }

  Schema schema() const {
    if (!input_.known()) return {};
    std::vector<Field> fields = fields_at(known_layout_.kept);
    fields.emplace_back(derivation_.infer(fields_at(sources_.positions()))).name = derivation_.into;
    return Schema(std::move(fields));
  }

  void trace(FieldSet& unsteady) const {
    const bool is_unsteady = std::ranges::any_of(
        derivation_.sources, [&](const std::string& name) { return unsteady.contains(name); });
    std::erase_if(unsteady.names, [&](const std::string& name) { return used_up_.contains(name); });
    if (is_unsteady) unsteady.names.insert(derivation_.into);
  }

  void convert(Element& row, Element& out) const {
    thread_local std::vector<const Tensor*> sources;
    sources.clear();
    sources_.for_each(row,
                      [&](std::size_t /*i*/, const Tensor& source) { sources.push_back(&source); });
    const bool is_as_known =
        input_.known() && std::ranges::equal(row.names(), input_.fields(), {}, {}, &Field::name);
    const Layout found = is_as_known ? Layout() : layout_after(row.names());
    const Layout& layout = is_as_known ? known_layout_ : found;
    Internals::recycle(out, layout.names);
    derivation_.apply(sources, out[layout.kept.size()]);
    for (std::size_t i = 0; i < layout.kept.size(); ++i) swap(out[i], row[layout.kept[i]]);
    Internals::row_origins(out).swap(Internals::row_origins(row));
  }

 private:
  struct Layout {
    Names names;
    std::vector<std::size_t> kept;  // The input's position of each but the last.
  };

  Layout layout_after(std::span<const std::string> input) const {
    std::vector<std::string> names;
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < input.size(); ++i) {
      if (used_up_.contains(input[i])) continue;
      names.push_back(input[i]);
      kept.push_back(i);
    }
    names.push_back(derivation_.into);
    return {make_names(std::move(names)), std::move(kept)};
  }

  std::vector<Field> fields_at(std::span<const std::size_t> positions) const {
    std::vector<Field> fields;
    fields.reserve(positions.size());
    for (const std::size_t position : positions) fields.push_back(input_.fields()[position]);
    return fields;
  }

  Derivation derivation_;
  Schema input_;
  FieldFinder sources_;
  std::unordered_set<std::string> used_up_;
  Layout known_layout_;
};

}  // namespace

Dataset add_derivation(const Dataset& input, const Derivation& derivation) {
  return as_op(derivation.name, [&] {
    const auto deriver = std::make_shared<const Deriver>(input.schema(), derivation);
    return add_step(
        input,
        {.name = derivation.name,
         .arguments = derivation.arguments,
         .schema = deriver->schema(),
         .trace = [deriver](FieldSet& unsteady, bool /*places_vary*/) { deriver->trace(unsteady); },
         .rearranges = {.names = {derivation.sources.begin(), derivation.sources.end()}},
         .convert = std::bind_front(&Deriver::convert, deriver)});
  });
}

}  // namespace headrace
