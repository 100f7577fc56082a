#pragma once

#include <string>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// Where to ask for the object that an s3://, http:// or https:// URL names, as the environment is
/// now. Throws StorageError for any other URL, and for settings that cannot work.
Address address_of(const std::string& path);

/// An http:// or https:// URL with its spaces and other letters escaped. Empty if it is not valid.
std::string web_url(const std::string& text);

/// An environment variable without the blanks around it. Empty if it is not set.
std::string setting(const char* name);

}  // namespace headrace::remote
