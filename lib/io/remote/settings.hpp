#pragma once

// What users and servers give in URLs and in the environment, made fit for requests.

#include <string>
#include <string_view>

namespace headrace::remote {

/// An http:// or https:// URL with its spaces and other letters escaped. Empty if it is not valid.
std::string web_url(const std::string& text);

/// The same with no slash at its end. Empty too if it has a user, a password or a query.
std::string endpoint_url(const std::string& text);

/// As in "https://host:443". Empty if the URL is not valid.
std::string origin_of(const std::string& url);

/// Where a Location header leads from `url`. The target has the user and password of `home` if it
/// is on that server and names none. Empty if it is not valid.
std::string redirected_url(const std::string& url, const std::string& location,
                           const std::string& home);

/// With a percent escape for every character that may have one, slashes included.
std::string escaped(std::string_view text);

std::string unescaped(const std::string& text);

/// Without the blanks around it.
std::string trimmed(std::string text);

/// An environment variable without the blanks around it. Empty if it is not set.
std::string setting(const char* name);

/// The file of the authorities that the system trusts. Null if libcurl was built to need none.
const char* system_certificates();

}  // namespace headrace::remote
