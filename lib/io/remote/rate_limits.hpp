#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// How long a RateLimit header asks for no more requests. The form is that of the IETF's draft and
/// of Hugging Face: `"resolvers";r=0;t=42` has none remaining for 42 s. Of a list, the longest.
std::chrono::seconds pause_in_rate_limit(std::string_view header);

/// The servers that have asked all requests to wait. One thread at a time may call it.
class RateLimits {
 public:
  void hold(const std::string& origin, Clock::duration pause);
  bool holds(const std::string& origin, Clock::time_point now) const;

 private:
  std::map<std::string, Clock::time_point> ends_;
};

}  // namespace headrace::remote
