// Writes a TFRecord file of sequences, and reads it back as padded batches.

#include <cstdint>
#include <headrace/headrace.hpp>
#include <iostream>
#include <vector>

namespace hr = headrace;

int main() {
  hr::RecordWriter records("tokens.tfrecord", {.overwrite = true});
  for (std::int64_t label = 1; label <= 5; ++label) {
    const std::vector<std::int64_t> tokens(1 + label % 3, 10 * label);
    records.write(hr::Example().set("label", label).set("tokens", tokens));
  }
  records.close();

  const hr::Dataset batches = hr::tfrecord("tokens.tfrecord")
                                  .parse_example({{"label", hr::fixed<std::int64_t>()},
                                                  {"tokens", hr::varlen<std::int64_t>()}})
                                  .padded_batch(3)
                                  .prefetch();
  for (const hr::Element& batch : batches) std::cout << batch << '\n';

  // An error names the op, the file and the record.
  try {
    hr::Element row;
    hr::tfrecord("tokens.tfrecord")
        .parse_example({{"weight", hr::fixed<float>()}})
        .iterate()
        .next(row);
  } catch (const hr::DataError& error) {
    std::cout << error.op() << " failed at record " << error.origin().record << '\n';
  }
}

// Output:
// label: int64[3] 1 2 3
// tokens: int64[3, 3] 10 10 0 20 20 20 30 0 ...
// tokens_length: int64[3] 2 3 1
// label: int64[2] 4 5
// tokens: int64[2, 3] 40 40 0 50 50 50
// tokens_length: int64[2] 2 3
// parse_example failed at record 0
