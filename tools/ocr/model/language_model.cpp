#include "ocr/model/language_model.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>
#include <vector>

namespace headrace::ocr {

/// There is a table for each context that has occurred, of what followed it. Table 0 is for none.
struct LanguageModel::Tables {
  struct Table {
    std::size_t length = 0;  // Of its context.
    double total = 0;
    double kinds = 0;
  };

  static std::uint64_t key(std::int32_t table, char32_t character) {
    return static_cast<std::uint64_t>(table) << 32U | character;
  }

  template <typename Number>
  static Number find(const std::unordered_map<std::uint64_t, Number>& map, std::int32_t table,
                     char32_t character) {
    const auto found = map.find(key(table, character));
    return found == map.end() ? 0 : found->second;
  }

  explicit Tables(Counts ngrams) : counts(std::move(ngrams)) {
    for (const auto& [ngram, count] : counts) add(ngram, count);
    estimate_discounts();
  }

  /// Shorter contexts count only in how many longer ones the character has followed them.
  void add(const Ngram& ngram, double count) {
    std::array<std::int32_t, order> chain{};
    for (std::size_t length = 1; length < order; ++length) {
      const auto [entry, is_new] =
          longer.try_emplace(key(chain[length - 1], ngram[order - 1 - length]), tables.size());
      if (is_new) tables.push_back({.length = length});
      chain[length] = entry->second;
    }
    frequencies[key(0, ngram.back())] += count;
    characters += count;
    for (std::size_t length = order; length-- > 0; count = 1) {
      const auto [entry, is_new] = followers.try_emplace(key(chain[length], ngram.back()));
      entry->second += count;
      tables[chain[length]].total += count;
      if (!is_new) break;
      ++tables[chain[length]].kinds;
    }
  }

  /// Ney's estimate, from what was seen once and twice. It leaves little say to chance sightings.
  void estimate_discounts() {
    std::array<double, order> once{};
    std::array<double, order> twice{};
    for (const auto& [entry, count] : followers) {
      const std::size_t length = tables[entry >> 32U].length;
      once[length] += count == 1 ? 1 : 0;
      twice[length] += count == 2 ? 1 : 0;
    }
    for (std::size_t length = 0; length < order; ++length) {
      discounts[length] = (once[length] + 1) / (once[length] + 1 + 2 * twice[length]);
    }
  }

  Counts counts;
  std::vector<Table> tables{1};
  std::unordered_map<std::uint64_t, std::int32_t> longer;  // By the character before the context.
  std::unordered_map<std::uint64_t, double> followers;
  std::unordered_map<std::uint64_t, double> frequencies;
  double characters = 0;
  std::array<double, order> discounts{};
};

LanguageModel::LanguageModel(Counts counts) {
  if (!counts.empty()) tables_ = std::make_shared<const Tables>(std::move(counts));
}

LanguageModel LanguageModel::with(std::span<const std::u32string> lines) const {
  Counts more = counts();
  for (const std::u32string& line : lines) {
    Ngram ngram{};
    for (const char32_t character : line + edge) {
      std::shift_left(ngram.begin(), ngram.end(), 1);
      ngram.back() = character;
      std::int32_t& count = more[ngram];
      count = std::min(count + 1, max_count);
    }
  }
  return LanguageModel(std::move(more));
}

const LanguageModel::Counts& LanguageModel::counts() const {
  static const Counts none;
  return tables_ ? tables_->counts : none;
}

LanguageModel::Context LanguageModel::start() const { return looked_up({}); }

LanguageModel::Context LanguageModel::after(Context context, char32_t next) const {
  std::shift_right(context.latest.begin(), context.latest.end(), 1);
  context.latest.front() = next;
  return looked_up(context);
}

LanguageModel::Context LanguageModel::looked_up(Context context) const {
  if (!tables_) return context;
  for (context.known = 1; context.known < order; ++context.known) {
    const std::size_t last = context.known - 1;
    context.tables[last + 1] =
        Tables::find(tables_->longer, context.tables[last], context.latest[last]);
    if (context.tables[last + 1] == 0) break;
  }
  return context;
}

double LanguageModel::odds(const Context& context, char32_t next) const {
  if (!tables_) return 1;
  const double anywhere = (Tables::find(tables_->frequencies, 0, next) + 1) /
                          (tables_->characters + tables_->tables[0].kinds);
  double here = anywhere;
  for (const std::int32_t number : std::span(context.tables).first(context.known)) {
    const Tables::Table& table = tables_->tables[number];
    const double discount = tables_->discounts[table.length];
    const double own = std::max(Tables::find(tables_->followers, number, next) - discount, 0.0);
    here = (own + discount * table.kinds * here) / table.total;
  }
  return std::clamp(here / anywhere, 1 / max_odds, max_odds);
}

bool LanguageModel::foretells(std::span<const std::u32string> lines) const {
  double evidence = 0;
  for (const std::u32string& line : lines) {
    Context context = start();
    for (const char32_t character : line) {
      evidence += std::log(odds(context, character));
      context = after(context, character);
    }
  }
  return evidence > 0;
}

}  // namespace headrace::ocr
