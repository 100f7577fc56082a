// Writes a TFRecord file of sequences, and reads it back as padded batches.

#include <cstdint>
#include <headrace/headrace.hpp>
#include <iostream>
#include <vector>

namespace hr = headrace;

int main() {
  const std::vector<std::vector<std::int64_t>> texts{{1, 2}, {3, 4, 5}, {6}, {7, 8, 9, 10}};
  hr::RecordWriter records("tokens.tfrecord", {.overwrite = true});
  for (const std::vector<std::int64_t>& tokens : texts)
    records.write(hr::Example().set("label", tokens.front() % 2).set("tokens", tokens));
  records.close();

  const hr::Dataset batches = hr::tfrecord("tokens.tfrecord")
                                  .parse_example({{"label", hr::fixed<std::int64_t>()},
                                                  {"tokens", hr::varlen<std::int64_t>()}})
                                  .padded_batch(2)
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
// label: int64[2] 1 1
// tokens: int64[2, 3] 1 2 0 3 4 5
// tokens_length: int64[2] 2 3
// label: int64[2] 0 1
// tokens: int64[2, 4] 6 0 0 0 7 8 9 10
// tokens_length: int64[2] 1 4
// parse_example failed at record 0
