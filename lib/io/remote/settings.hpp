#pragma once

// What users give in URLs and in the environment, made fit for requests.

#include <string>

namespace headrace::remote {

/// An http:// or https:// URL with its spaces and other letters escaped. Empty if it is not valid.
std::string web_url(const std::string& text);

/// An environment variable without the blanks around it. Empty if it is not set.
std::string setting(const char* name);

}  // namespace headrace::remote
