#pragma once

// Credentials from the vendors' commands, which know all the places where those may be kept.
// Failures are as output_of() reports them.

#include <chrono>
#include <headrace/credentials.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace headrace::remote {

Credentials ask_aws_command();

/// The application default credentials, as Google's libraries take them, or else gcloud's own.
Credentials ask_gcloud_command();

/// From the JSON that Amazon defines for `credential_process`. Nothing if it has no key.
std::optional<Credentials> parse_aws_credentials(std::string_view text);

/// As in "2026-05-24T10:00:00.5+02:00". Nothing for other text, or outside the years 1970 to 2199.
std::optional<std::chrono::system_clock::time_point> parse_time(const std::string& text);

}  // namespace headrace::remote
