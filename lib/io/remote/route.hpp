#pragma once

#include <memory>
#include <string>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

struct Location {
  std::string url{};
  std::string origin{};
};

/// Where an object's URL last led, which all its requests share. Only Route looks inside.
struct Shortcut {
  Location target{};  ///< With no URL if none is kept.
  int redirects = 0;  ///< On the way to the last target.
  Clock::time_point kept_since{};
  bool has_served = false;           ///< Another request than the one that found it.
  int wasted = 0;                    ///< Targets in a row that were refused at once.
  Clock::time_point sought_until{};  ///< One request is finding a new target, and others wait.
};

/// One request's way through redirects. The target that serves an object is kept for its other
/// requests until it is refused, since some servers allow few redirects. Only the thread that runs
/// all transfers may use it.
class Route {
 public:
  explicit Route(const Address& address);

  /// Chooses where the next attempt goes. False while it is better to wait.
  bool choose(Clock::time_point now);
  const Location& location() const { return location_; }

  /// The attempt is being made.
  void depart();

  /// Whether the location is on the server that the user named. Credentials go to no other.
  bool is_home() const { return location_.origin == home_.origin; }

  /// Whether the way began at a kept target.
  bool is_on_shortcut() const { return !shortcut_taken_.empty(); }

  /// Whether the location redirected last time. If so, it must be asked for no range: Hugging Face
  /// would sign a target that serves only that one.
  bool expects_redirect() const;

  /// It did not redirect after all, so the next attempt asks it for the range.
  void expect_no_redirect() { trusts_last_way_ = false; }

  /// Returns the reason if the redirect cannot be followed.
  std::string follow(const std::string& location_header);

  /// The location has answered as it should.
  void arrive();

  /// The next attempt comes after a while, by when the location may have expired.
  void pause() { has_paused_at_target_ = redirects_ > 0; }

  /// Starts over. Returns whether the way led through an old target, which is then given up.
  bool abandon_shortcut();

 private:
  void start_over();

  const Location home_;
  const std::shared_ptr<Shortcut> shortcut_;  // Null for a bucket, which may not redirect.
  Location location_;
  std::string shortcut_taken_;  // The URL of the kept target at which the way began, if it did.
  int redirects_ = 0;
  int shortcuts_abandoned_ = 0;
  bool has_paused_at_target_ = false;
  bool is_seeking_ = false;
  bool trusts_last_way_ = true;
};

}  // namespace headrace::remote
