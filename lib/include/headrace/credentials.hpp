#pragma once

#include <chrono>
#include <functional>
#include <headrace/export.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace headrace {

/// What gives access to private data. With none of its parts, requests are anonymous.
struct Credentials {
  std::string key_id{};      ///< For s3:// alone.
  std::string secret_key{};  ///< For s3:// alone.
  std::string token{};       ///< For s3:// a session token, if any. Elsewhere a bearer token.
  /// They are renewed shortly before this. Without it, they are renewed once they are refused.
  std::optional<std::chrono::system_clock::time_point> expiry{};
};

using CredentialsCallback = std::function<Credentials()>;

/// Makes the datasets that are made from now on ask `callback` for the credentials of `scope`, in
/// place of the environment and the `aws` or `gcloud` command. An empty callback undoes that.
///
/// A scope is "s3://" or "gs://", or one bucket such as "gs://NAME", which outranks those, or one
/// web server such as "https://HOST". Throws Error for any other.
///
/// The callback runs on a thread of its own, once for all the requests that need it. It is kept
/// until the process ends, so it must own what it uses. If it throws, or takes over a minute, the
/// last credentials stay in use, and it is asked again. What it throws may appear in messages.
HEADRACE_API void set_credentials(std::string_view scope, CredentialsCallback callback);

}  // namespace headrace
