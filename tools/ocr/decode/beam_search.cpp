#include "ocr/decode/beam_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace headrace::ocr {
namespace {

/// Every text that has been in the beam, each as a shorter one and a class. A text has one number,
/// however often it leaves the beam and returns, so its paths always meet.
class Prefixes {
 public:
  static constexpr int none = -1;
  static constexpr int empty = 0;

  struct Node {
    int parent = none;
    int last = none;  ///< Its last class.
    int first_child = none;
    int next_sibling = none;
    int place = none;  ///< In the beam.
    LanguageModel::Context context{};
  };

  Node& operator[](int prefix) { return nodes_[prefix]; }
  const Node& operator[](int prefix) const { return nodes_[prefix]; }

  int find(int parent, int last) const {
    int child = nodes_[parent].first_child;
    while (child != none && nodes_[child].last != last) child = nodes_[child].next_sibling;
    return child;
  }

  int add(int parent, int last, const LanguageModel::Context& context) {
    nodes_.push_back({.parent = parent,
                      .last = last,
                      .next_sibling = nodes_[parent].first_child,
                      .context = context});
    return nodes_[parent].first_child = static_cast<int>(nodes_.size()) - 1;
  }

  std::vector<std::int64_t> classes_of(int prefix) const {
    std::vector<std::int64_t> classes;
    for (; prefix != empty; prefix = nodes_[prefix].parent) classes.push_back(nodes_[prefix].last);
    std::ranges::reverse(classes);
    return classes;
  }

 private:
  std::vector<Node> nodes_{1};
};

/// Probabilities are kept as shares of the best text's, so a frame needs no logarithms of sums.
class Search {
 public:
  Search(std::size_t width, const Guide& guide)
      : width_(width),
        guide_(guide),
        most_favour_(std::pow(LanguageModel::max_odds, guide.weight)) {
    prefixes_[Prefixes::empty].place = 0;
    prefixes_[Prefixes::empty].context = guide.language.start();
  }

  void advance(std::span<const float> scores) {
    set_probabilities(scores);
    next_.clear();
    for (const Entry& entry : beam_) next_.push_back(continued(entry));
    std::ranges::make_heap(next_, likelier);
    offer_extensions();
    settle();
  }

  std::vector<Hypothesis> finish(std::size_t count) {
    for (Entry& entry : beam_) entry.total *= favour(entry, Prefixes::none);
    std::ranges::sort(beam_, likelier);
    std::vector<Hypothesis> found;
    for (const Entry& entry : std::span(beam_).first(std::min(count, beam_.size()))) {
      found.push_back({prefixes_.classes_of(entry.prefix), log_scale_ + std::log(entry.total)});
    }
    return found;
  }

 private:
  struct Entry {
    double total = 1;     // Of the paths that spell it.
    double by_blank = 1;  // Of those that end in a blank.
    double by_last = 0;   // Of those that end in its last class.
    int prefix = Prefixes::empty;
    int parent = Prefixes::none;  // These two make the prefix, if it has no number yet.
    int last = Prefixes::none;
    double favour = 1;  // The guide's, for its last class.
  };

  static constexpr auto likelier = [](const Entry& a, const Entry& b) { return a.total > b.total; };

  void set_probabilities(std::span<const float> scores) {
    const float largest = std::ranges::max(scores);
    probabilities_.resize(scores.size());
    std::ranges::transform(scores, probabilities_.begin(), [=](double score) {
      // The floor keeps every sum positive, even for scores that are not finite.
      return std::exp(std::fmax(score - largest, -600));
    });
    log_scale_ -= std::log(std::accumulate(probabilities_.begin(), probabilities_.end(), 0.0));
  }

  /// The guide's factor for going on with a class, or with none to the end.
  double favour(const Entry& from, int next) const {
    if (guide_.weight == 0) return 1;
    const char32_t character = next == Prefixes::none ? LanguageModel::edge : guide_.alphabet[next];
    return std::pow(guide_.language.odds(prefixes_[from.prefix].context, character), guide_.weight);
  }

  int add_prefix(const Entry& entry) {
    LanguageModel::Context context = prefixes_[entry.parent].context;
    if (guide_.weight != 0) context = guide_.language.after(context, guide_.alphabet[entry.last]);
    return prefixes_.add(entry.parent, entry.last, context);
  }

  /// The paths of `from` that can go on to a longer text. A repeat needs a blank before it.
  double through(const Entry& from, int next) const {
    return (next == from.last ? from.by_blank : from.total) * probabilities_[next];
  }

  Entry continued(Entry entry) const {
    entry.by_blank = entry.total * probabilities_.back();
    if (entry.prefix != Prefixes::empty) {
      entry.by_last *= probabilities_[entry.last];
      const int place = prefixes_[entry.parent].place;
      if (place != Prefixes::none)
        entry.by_last += through(beam_[place], entry.last) * entry.favour;
    }
    entry.total = entry.by_blank + entry.by_last;
    return entry;
  }

  /// What a text must beat to enter the next beam, which is a heap with its worst at the front.
  double bar() const { return next_.size() < width_ ? 0 : next_.front().total; }

  /// Texts and classes both come likeliest first, so nearly all pairs are ruled out unseen.
  void offer_extensions() {
    candidates_.clear();
    for (int next = 0; next + 1 < std::ssize(probabilities_); ++next) {
      if (probabilities_[next] * most_favour_ > bar()) candidates_.push_back(next);
    }
    std::ranges::sort(candidates_, std::greater(), [&](int next) { return probabilities_[next]; });
    for (const Entry& entry : beam_) {
      for (const int next : candidates_) {
        if (entry.total * probabilities_[next] * most_favour_ <= bar()) break;
        offer(entry, next);
      }
    }
  }

  void offer(const Entry& from, int next) {
    const double favoured = favour(from, next);
    const double total = through(from, next) * favoured;
    if (total <= bar()) return;
    const int known = prefixes_.find(from.prefix, next);
    if (known != Prefixes::none && prefixes_[known].place != Prefixes::none) return;  // Continued.
    if (next_.size() == width_) {
      std::ranges::pop_heap(next_, likelier);
      next_.pop_back();
    }
    next_.push_back({.total = total,
                     .by_blank = 0,
                     .by_last = total,
                     .prefix = known,
                     .parent = from.prefix,
                     .last = next,
                     .favour = favoured});
    std::ranges::push_heap(next_, likelier);
  }

  void settle() {
    for (const Entry& entry : beam_) prefixes_[entry.prefix].place = Prefixes::none;
    beam_.swap(next_);
    std::ranges::sort(beam_, likelier);
    log_scale_ += std::log(beam_.front().total);
    const double scale = 1 / beam_.front().total;
    int place = 0;
    for (Entry& entry : beam_) {
      if (entry.prefix == Prefixes::none) entry.prefix = add_prefix(entry);
      prefixes_[entry.prefix].place = place++;
      entry.total *= scale;
      entry.by_blank *= scale;
      entry.by_last *= scale;
    }
  }

  std::size_t width_;
  const Guide& guide_;
  double most_favour_;
  Prefixes prefixes_;
  std::vector<Entry> beam_{1};  // Likeliest first.
  std::vector<Entry> next_;
  std::vector<double> probabilities_;  // As shares of this frame's likeliest class.
  std::vector<int> candidates_;
  double log_scale_ = 0;
};

}  // namespace

std::vector<Hypothesis> beam_search(cpu::ConstView scores, std::size_t width, std::size_t count,
                                    const Guide& guide) {
  Search search(width, guide);
  for (std::size_t frame = 0; frame < scores.rows; ++frame) {
    search.advance({scores[frame], scores.columns});
  }
  return search.finish(count);
}

}  // namespace headrace::ocr
