#pragma once

#include <cstddef>
#include <headrace/record.hpp>
#include <string>
#include <string_view>

namespace headrace {

/// Inflates one whole gzip or zlib stream, with memory that grows only as its bytes come. False if
/// there would be more than `most`. Throws Error if it is damaged, cut short or followed by more.
bool inflate_at_most(std::string_view stream, Compression format, std::size_t most,
                     std::string& out);

}  // namespace headrace
