#pragma once

// Amazon's Signature Version 4. libcurl can sign too, but each range of its versions gets some keys
// or continuation tokens wrong, and since 8.14 it will not sign a path that it must leave as it is.

#include <chrono>
#include <headrace/credentials.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::remote {

/// The headers that sign a GET request to S3, Host among them. The URL must be in canonical form
/// already: every character escaped that may be, and the parameters in the order of their names.
/// Throws std::runtime_error if OpenSSL fails.
std::vector<std::string> signing_headers(std::string_view url, const std::string& region,
                                         const Credentials& credentials,
                                         std::chrono::system_clock::time_point time);

}  // namespace headrace::remote
