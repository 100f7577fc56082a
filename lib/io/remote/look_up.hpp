#pragma once

// How objects are found. This folder, from the bottom up:
//
//   request                    what is asked
//   settings, registry         URLs, the environment, and what the process remembers
//   command, vendor_commands   credentials from `aws` and `gcloud`
//   keyring, credentials       when to renew credentials, and which ones a URL has
//   signature                  the headers that sign a request to S3
//   refusal                    what a server's refusal means
//   route, rate_limits         where redirects lead, and which servers have asked for a pause
//   attempt                    one exchange through libcurl
//   transfer                   the attempts at one request, and when to make another
//   download                   the thread that runs all transfers
//   bucket, s3, gcs, address   the requests that URLs stand for, and listings
//   object, look_up            one version of an object
//
// Without libcurl, absent.cpp stands for all that would use it.

#include <string>
#include <vector>

#include "lib/io/remote/object.hpp"

namespace headrace::remote {

/// Which refusals mean that there is no such object, and are no error.
enum class Absence {
  is_error,
  if_missing,
  if_missing_or_denied,  ///< For a name that may be a prefix, whose listing will tell which it is.
};

struct LookUpOptions {
  bool with_index = true;
  Absence absence = Absence::is_error;
};

/// Asks the server what the object is now. Throws StorageError.
Found look_up(const std::string& url, const LookUpOptions& options);

/// The objects in a bucket whose URLs start with `prefix`.
std::vector<Found> list(const std::string& prefix, Depth depth);

/// The names of the folders directly under a bucket's `prefix`, which ends in a slash.
std::vector<std::string> list_folders(const std::string& prefix);

}  // namespace headrace::remote
