#pragma once

#include <string>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// Where to ask for the object that an s3://, http:// or https:// URL names, as the environment is
/// now. Throws StorageError for any other URL, and for settings that cannot work.
Address address_of(const std::string& path);

}  // namespace headrace::remote
