#pragma once

#include <string>

#include "lib/io/remote/keyring.hpp"
#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// An answer with a status of 300 or more.
struct Refusal {
  Refusal(long http_status, const std::string& page, const std::string& region_header);

  /// As in "403 AccessDenied". The rest of the page stays out, as it may repeat keys and hosts.
  std::string name() const;

  /// Whether asking again may mend it.
  bool may_pass() const;

  /// Whether the server says that the credentials are no good at all, as when they have expired.
  bool blames_credentials() const;

  /// Whether other credentials may mend it.
  bool is_denial(Service service, const Grant& sent) const;

  /// Whether it says that an S3 bucket is in another region than the request was for.
  bool is_wrong_region(const Access& access) const;

  /// What went wrong, and what to do.
  std::string explain(const Request& request, const Grant& sent) const;

  long status;
  std::string code;    ///< S3's word for it, if the page has one.
  std::string region;  ///< The bucket's, if the server tells.
  bool wants_payment;
};

}  // namespace headrace::remote
