#pragma once

#include <memory>
#include <string>

#include "lib/io/remote/bucket.hpp"
#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// That of an s3:// or gs:// URL.
std::unique_ptr<Bucket> bucket_of(const std::string& path);

/// Where to ask for the object that a bucket's or a web server's URL names, as the environment is
/// now. Throws StorageError for any other URL, and for settings that cannot work.
Address address_of(const std::string& path);

}  // namespace headrace::remote
