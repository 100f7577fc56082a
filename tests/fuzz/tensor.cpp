// The bytes of a tensor: a TensorProto, or a zlib stream. Neither may give more than it is allowed.

#include <zlib.h>

#include <headrace/error.hpp>

#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"
#include "record/compression/inflate.hpp"
#include "record/example/tensor_proto.hpp"
#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {
namespace {

constexpr std::size_t tensor_allowance = 4096;

/// Of the 14, at most one can be the message's type.
void check_tensor_proto(std::string_view message) {
  int types_taken = 0;
  for (std::size_t type = 0; type < dtype_count; ++type) {
    const auto dtype = static_cast<DType>(type);
    Element row{{"x", 0}};
    try {
      parse_tensor_proto(message, dtype, tensor_allowance, row[0]);
    } catch (const Error&) {
      continue;
    }
    require(++types_taken == 1 && row[0].dtype() == dtype,
            "a tensor has the one type that it says");
    require(std::cmp_less_equal(Internals::bytes(row), 8 * message.size() + tensor_allowance),
            "a tensor is no larger than its message allows");
  }
}

void check_inflating(std::string_view stream) {
  std::string theirs(tensor_allowance, 0);
  uLongf size = theirs.size();
  uLong taken = stream.size();
  const int status = uncompress2(reinterpret_cast<Bytef*>(theirs.data()), &size,
                                 reinterpret_cast<const Bytef*>(stream.data()), &taken);
  theirs.resize(size);
  const bool is_sound = status == Z_OK && taken == stream.size();
  try {
    std::string ours;
    const bool fits = inflate_at_most(stream, Compression::zlib, tensor_allowance, ours);
    require(fits == is_sound && (!fits || ours == theirs), "a stream inflates as it does at once");
  } catch (const Error&) {
    require(!is_sound, "a sound stream is taken");
  }
}

void check_tensor(Choices input) {
  // It has memory of exactly its size, so that a read past its end is seen.
  const std::string_view given = input.take();
  const std::vector<char> bytes(given.begin(), given.end());
  check_tensor_proto({bytes.data(), bytes.size()});
  check_inflating({bytes.data(), bytes.size()});
}

Seeds make_tensor_seeds() {
  const std::string of_two = "\x12\x04\x12\x02\x08\x02";
  Seeds seeds{choice(8) + choice(7) + of_two + "\x22\x05\x01\x02xyz"};
  for (std::size_t type = 1; type < 24; ++type) {
    const std::string start = choice(8) + choice(type) + of_two;
    seeds.push_back(start + "\x22\x08" + "12345678");
    seeds.push_back(
        start + "\x2a\x04wxyz\x32\x08stuvwxyz\x38\x01\x42\x01x\x52\x02\x01\x02\x58\x01\x68\x01");
  }
  for (const std::size_t length : {std::size_t{10}, tensor_allowance, tensor_allowance + 1}) {
    const std::vector<Bytef> plain(length, 7);
    std::string& stream = seeds.emplace_back(100, 0);
    uLongf size = stream.size();
    compress(reinterpret_cast<Bytef*>(stream.data()), &size, plain.data(), plain.size());
    stream.resize(size);
  }
  return seeds;
}

}  // namespace

Target tensor_target() { return {make_tensor_seeds, check_tensor}; }

}  // namespace headrace::fuzz
