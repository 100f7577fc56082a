#pragma once

#include <string>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// An answer with a status of 300 or more.
struct Refusal {
  long status;
  std::string page;
  std::string bucket_region;  ///< From S3's header.
};

/// As in "403 AccessDenied". The rest of the page stays out, as it may repeat keys and hosts.
std::string name_of(const Refusal& refusal);

/// Whether asking again may mend it.
bool may_pass(const Refusal& refusal);

/// What went wrong, and what to do.
std::string explain(const Refusal& refusal, const Request& request);

}  // namespace headrace::remote
