#pragma once

// How objects are found. This folder, from the bottom up:
//
//   request, refusal   what is asked, and what a server's refusal means
//   signature          the headers that sign a request to S3
//   transfer           one request through libcurl, and when to try again
//   download           the thread that runs all transfers
//   s3, address        the requests that URLs stand for, and listings
//   object, look_up    one version of an object
//
// Without libcurl, absent.cpp stands for all that would use it.

#include <string>
#include <vector>

#include "lib/io/remote/object.hpp"

namespace headrace::remote {

struct LookUpOptions {
  bool with_index = true;
  bool may_be_prefix = false;  ///< Then the lack of an object, or of access to it, is no error.
};

/// Asks the server what the object is now. Throws StorageError.
Found look_up(const std::string& url, const LookUpOptions& options);

/// The objects whose s3:// URLs start with `prefix`.
std::vector<Found> list(const std::string& prefix, Depth depth);

}  // namespace headrace::remote
