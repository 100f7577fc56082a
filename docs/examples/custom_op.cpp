// An op of your own, with state that is saved and resumed as a built-in op's is.

#include <cstdint>
#include <headrace/headrace.hpp>
#include <headrace/op.hpp>
#include <iostream>
#include <memory>

namespace hr = headrace;

/// Replaces each count with the sum of the counts so far.
class RunningTotal final : public hr::Iterator {
 public:
  // At the start of a dataset the cursor reads as zeros, so opening is a case of resuming.
  RunningTotal(const hr::Dataset& input, const hr::Context& context, hr::CursorReader& from)
      : total_(from.read()), input_(input, context, from) {}

  bool next(hr::Element& out) override {
    if (!input_.next(out)) return false;
    total_ += out[0].item<std::int64_t>();
    out[0] = total_;
    return true;
  }

  // It writes what the constructor reads, in the same order.
  void save(hr::Cursor& to) const override {
    to.write(total_);
    input_.save(to);
  }

 private:
  std::int64_t total_;
  hr::Input input_;
};

hr::Dataset running_total(const hr::Dataset& input) {
  return hr::Dataset({.name = "running_total",
                      .inputs = {input},
                      .schema = input.schema(),
                      .cardinality = input.cardinality(),
                      .open = [input](const hr::Context& context, hr::CursorReader& from) {
                        return std::make_unique<RunningTotal>(input, context, from);
                      }});
}

int main() {
  const hr::Dataset batches = running_total(hr::range(1, 10)).batch(3).prefetch();

  hr::Pipeline run = batches.iterate();
  std::cout << (*run.begin())[0] << '\n';
  for (const hr::Element& batch : batches.iterate({.resume = run.save()}))
    std::cout << batch[0] << ", resumed\n";
}

// Output:
// int64[3] 1 3 6
// int64[3] 10 15 21, resumed
// int64[3] 28 36 45, resumed
