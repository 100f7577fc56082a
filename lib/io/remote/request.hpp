#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace headrace::remote {

using Clock = std::chrono::steady_clock;

class Keyring;
struct Grant;
struct Shortcut;

enum class Service { web, s3, gcs };

/// How a server is asked. Nothing of it may reach a message.
struct Access {
  Service service = Service::web;
  std::string ca_bundle{};
  std::string region{};
  std::shared_ptr<Keyring> keyring{};  ///< Null for a web server that gets no token.
};

struct Address {
  std::string path;  ///< As the user would give it.
  std::string url;   ///< As libcurl takes it.
  std::shared_ptr<const Access> access;
  std::shared_ptr<Shortcut> shortcut{};  ///< Null unless redirects are followed.
};

/// What tells one state of an object from another.
struct Version {
  std::int64_t size = 0;
  /// Cloud Storage's generation. Elsewhere the ETag, or else the time of the last change, if any.
  std::string tag{};

  bool operator==(const Version&) const = default;
};

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// How far a listing goes.
enum class Depth { this_folder, all_below };

struct Request {
  Address address;
  std::optional<ByteRange> range{};  ///< Without it, a short document whole.
  std::optional<Version> version{};  ///< That the bytes must come from.
  bool is_optional = false;          ///< Then only spent credentials call for others.
};

struct Reply {
  std::string body{};
  Version version{};      ///< For a request with a range.
  std::string failure{};  ///< The reason, for a message. Empty after a success.
  long refusal = 0;       ///< The HTTP status of a failure that asking again would not mend.
  std::string region{};   ///< Of a bucket that was asked in another.
  std::shared_ptr<const Grant> grant{};  ///< What the last attempt was made with.
};

/// When to try again, and when to give up.
struct Patience {
  int tries = 10;              ///< In a row, with next to no bytes gained.
  int tries_to_find_host = 6;  ///< Fewer for a first contact, as the name may be mistyped.
  std::chrono::milliseconds first_pause{200};
  std::chrono::milliseconds longest_pause{20'000};
  std::chrono::milliseconds longest_pause_asked{600'000};  ///< By Retry-After or RateLimit.
  std::chrono::milliseconds longest_silence{30'000};
  std::chrono::milliseconds longest_renewal{60'000};
  /// For so long after a renewal, access that is denied at first contact calls for no other.
  std::chrono::milliseconds freshness{5'000};
};

}  // namespace headrace::remote
