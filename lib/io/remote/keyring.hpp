#pragma once

#include <chrono>
#include <headrace/credentials.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// What a keyring holds between one renewal and the next.
struct Grant {
  Credentials credentials{};
  std::string trouble{};     ///< Why the last renewal failed, as a clause with no full stop.
  Clock::time_point time{};  ///< Of the last renewal.

  bool is_anonymous() const { return credentials.key_id.empty() && credentials.token.empty(); }
};

/// The credentials that many requests share, and when to renew them. Only the thread that runs all
/// transfers may call it. That thread must never wait, and a fork waits for it, perhaps with
/// Python's lock held. So each renewal has a thread of its own.
class Keyring {
 public:
  enum class Source {
    environment,  ///< Never renewed.
    callback,     ///< Asked before the first request.
    vendor,       ///< Asked once a request has been refused, so public data never waits for it.
  };

  explicit Keyring(Credentials from_environment);

  /// `ask` reports a failure by an Error, whose reason becomes the grant's trouble.
  Keyring(Source source, Service service, CredentialsCallback ask);

  Source source() const { return source_; }

  /// What to send now, or null while requests must wait for a renewal. Starts one that is due.
  std::shared_ptr<const Grant> grant(const Patience& patience);

  /// Whether a renewal has followed this grant, or is under way.
  bool has_moved_on_from(const Grant& grant) const;

  /// Renews a grant that was refused, unless that has happened.
  void renew(const Grant& refused);

  /// Gives up what a vendor's tool has found, so that it does not bar the way to public objects.
  void discard(const Grant& refused);

 private:
  using SystemClock = std::chrono::system_clock;
  struct Renewal;

  void start_renewal();
  void collect_renewal(const Patience& patience);
  void adopt(Grant grant, const Patience& patience);

  Source source_;
  Service service_ = Service::s3;
  std::shared_ptr<const CredentialsCallback> ask_;
  std::shared_ptr<const Grant> grant_;
  std::shared_ptr<Renewal> renewal_;
  SystemClock::time_point renew_from_ = SystemClock::time_point::max();
  SystemClock::time_point use_until_ = SystemClock::time_point::max();
};

/// Whether the text can be a header's value as it is.
bool fits_header(std::string_view text);

}  // namespace headrace::remote
