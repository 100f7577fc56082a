#pragma once

// What users give in URLs and in the environment, made fit for requests.

#include <string>
#include <string_view>

namespace headrace::remote {

/// An http:// or https:// URL with its spaces and other letters escaped. Empty if it is not valid.
std::string web_url(const std::string& text);

/// The same with no slash at its end. Empty too if it has a user, a password or a query.
std::string endpoint_url(const std::string& text);

/// With a percent escape for every character that may have one, slashes included.
std::string escaped(std::string_view text);

std::string unescaped(const std::string& text);

/// An environment variable without the blanks around it. Empty if it is not set.
std::string setting(const char* name);

}  // namespace headrace::remote
