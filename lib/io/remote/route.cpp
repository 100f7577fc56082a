#include "lib/io/remote/route.hpp"

#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/settings.hpp"

namespace headrace::remote {
namespace {

constexpr int most_redirects = 10;

/// Some servers' targets serve only once. After this many such, none is kept.
constexpr int most_wasted_targets = 3;

/// A target that is refused this soon has not expired.
constexpr std::chrono::seconds shortest_life{10};

/// How long requests wait for another to find a target, before one of them tries.
constexpr std::chrono::seconds longest_search{2};

}  // namespace

Route::Route(const Address& address)
    : home_{address.url, origin_of(address.url)}, shortcut_(address.shortcut), location_(home_) {}

bool Route::choose(Clock::time_point now) {
  if (!shortcut_ || redirects_ > 0) return true;
  const bool may_share = shortcuts_abandoned_ < 2 && shortcut_->wasted < most_wasted_targets;
  shortcut_taken_ = may_share ? shortcut_->target.url : "";
  location_ = is_on_shortcut() ? shortcut_->target : home_;
  return is_on_shortcut() || !may_share || is_seeking_ || now >= shortcut_->sought_until;
}

void Route::depart() {
  if (!expects_redirect()) return;
  is_seeking_ = true;
  shortcut_->sought_until = Clock::now() + longest_search;
}

bool Route::expects_redirect() const {
  return shortcut_ && trusts_last_way_ && !is_on_shortcut() && redirects_ < shortcut_->redirects;
}

std::string Route::follow(const std::string& location_header) {
  if (++redirects_ > most_redirects) return "the server redirects in a circle.";
  const std::string url = redirected_url(location_.url, location_header, home_.url);
  if (url.empty()) return "the server redirects to a URL that is not valid.";
  const std::string scheme = scheme_of(url);
  if (scheme != "https" && (scheme != "http" || scheme_of(home_.url) == "https")) {
    return "the server redirects to a less safe protocol.";
  }
  location_ = {url, origin_of(url)};
  return {};
}

void Route::arrive() {
  if (!shortcut_) return;
  if (!is_on_shortcut()) {
    *shortcut_ = {.target = redirects_ > 0 ? location_ : Location{},
                  .redirects = redirects_,
                  .kept_since = Clock::now(),
                  .wasted = shortcut_->wasted};
  } else if (shortcut_taken_ == shortcut_->target.url) {
    shortcut_->target = location_;
    shortcut_->has_served = true;
    shortcut_->wasted = 0;
  }
  start_over();
}

void Route::start_over() {
  redirects_ = 0;
  has_paused_at_target_ = false;
  if (std::exchange(is_seeking_, false)) shortcut_->sought_until = {};
}

bool Route::abandon_shortcut() {
  const bool had_paused = has_paused_at_target_;
  start_over();
  if (!is_on_shortcut()) return had_paused;
  ++shortcuts_abandoned_;
  if (shortcut_taken_ == shortcut_->target.url) {
    shortcut_->target = {};
    const bool is_new = Clock::now() - shortcut_->kept_since < shortest_life;
    if (is_new && !shortcut_->has_served) ++shortcut_->wasted;
  }
  return true;
}

}  // namespace headrace::remote
