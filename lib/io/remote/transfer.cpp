#include "lib/io/remote/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/threads/lazy.hpp"

namespace headrace::remote {
namespace {

/// An attempt that gained this much was no failure.
constexpr std::int64_t worthwhile_gain = 16'000;

/// Enough for a request with no credentials, one with the first, and one with renewed ones.
constexpr int usual_denials = 3;

/// After so many failures that may pass, a kept target may well be gone for good.
constexpr int failures_at_kept_target = 3;

/// Unless it is explained, a pause this long looks like a hang.
constexpr std::chrono::seconds noticeable_pause{10};

constexpr Clock::duration at_once = Clock::duration::zero();

std::shared_ptr<const Grant> no_credentials() {
  return {std::shared_ptr<void>(), &lasting<Grant>()};
}

}  // namespace

Transfer::Transfer(Request request, const Patience& patience)
    : request_(std::move(request)),
      patience_(patience),
      route_(request_.address),
      reply_{.grant = no_credentials()} {
  if (request_.range) reply_.body.reserve(request_.range->end - request_.range->begin);
}

bool Transfer::prepare_attempt(const RateLimits& limits, Clock::time_point now) {
  if (!route_.choose(now) || limits.holds(route_.location().origin, now)) return false;
  std::shared_ptr<const Grant> grant = keyring() ? keyring()->grant(patience_) : no_credentials();
  if (grant == nullptr) return false;
  reply_.grant = std::move(grant);
  return true;
}

CURL* Transfer::begin_attempt() {
  const Grant& grant = *reply_.grant;
  if (grant.is_anonymous() && !grant.trouble.empty() &&
      keyring()->source() == Keyring::Source::callback) {
    reply_.failure = grant.trouble + '.';
    return nullptr;
  }
  attempt_.emplace(request_, reply_,
                   Attempt::Plan{.url = route_.location().url,
                                 .credentials = grant.credentials,
                                 .only_wants_redirect = route_.expects_redirect()});
  route_.depart();
  if (!reply_.failure.empty()) attempt_.reset();
  return attempt_ ? attempt_->handle() : nullptr;
}

bool Transfer::has_stalled(Clock::time_point now) const {
  return now - attempt_->last_heard() > patience_.longest_silence;
}

Transfer::Verdict Transfer::end_attempt(CURLcode result, RateLimits& limits) {
  attempt_->finish(result);
  obey_rate_limit(limits);
  Verdict verdict = reply_.failure.empty() ? judge(result) : std::nullopt;
  attempt_.reset();
  if (!verdict && !reply_.failure.empty() && route_.abandon_shortcut()) {
    // Only the URL that the user named can say that the object is gone or changed.
    reply_ = {.grant = reply_.grant};
    verdict = at_once;
  }
  return verdict;
}

void Transfer::obey_rate_limit(RateLimits& limits) const {
  const std::chrono::milliseconds pause = std::min<std::chrono::milliseconds>(
      attempt_->pause_asked_of_all(), patience_.longest_pause_asked);
  if (pause.count() == 0) return;
  const std::string& origin = route_.location().origin;
  if (pause >= noticeable_pause && !limits.holds(origin, Clock::now())) {
    const std::string warning =
        fmt::format("headrace: warning: the server of {} takes no more requests for {} s.\n",
                    in_quotes(without_secrets(request_.address.path)), pause.count() / 1000);
    std::fputs(warning.c_str(), stderr);
  }
  limits.hold(origin, pause);
}

Transfer::Verdict Transfer::judge(CURLcode result) {
  const long status = attempt_->status();
  if (status / 100 == 3 && request_.address.shortcut && !attempt_->header("Location").empty()) {
    return follow_redirect();
  }
  if (status >= 300) {
    return judge_refusal({status, attempt_->error_page(), attempt_->header("x-amz-bucket-region")});
  }
  if (status != 0 && attempt_->only_wanted_redirect()) {
    route_.expect_no_redirect();
    return at_once;
  }
  return judge_bytes(result);
}

Transfer::Verdict Transfer::judge_bytes(CURLcode result) {
  if (request_.range && attempt_->status() != 0) {
    route_.arrive();
    const std::int64_t reached = request_.range->begin + std::ssize(reply_.body);
    if (reached == std::min(request_.range->end, reply_.version.size)) return {};
    if (attempt_->bytes_taken() >= worthwhile_gain) failures_ = denials_ = 0;
    // A server may limit how much it sends at a time.
    if (attempt_->has_all_promised()) return at_once;
  } else if (result == CURLE_OK) {
    return {};
  }
  const bool finds_no_host =
      result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT;
  return try_again(
      curl_easy_strerror(result == CURLE_OK ? CURLE_PARTIAL_FILE : result),
      finds_no_host && !request_.version ? patience_.tries_to_find_host : patience_.tries);
}

Transfer::Verdict Transfer::follow_redirect() {
  reply_.failure = route_.follow(attempt_->header("Location"));
  return reply_.failure.empty() ? Verdict(at_once) : std::nullopt;
}

Transfer::Verdict Transfer::judge_refusal(const Refusal& refusal) {
  if (refusal.may_pass())
    return try_again("the server answered " + refusal.name(), patience_.tries);
  if (refusal.status == 416) return {};  // Not even the first byte of an empty object can be had.
  if (refusal.is_wrong_region(access())) {
    reply_.region = refusal.region;
  } else if (refusal.is_denial(access().service, *reply_.grant)) {
    if (const Verdict verdict = judge_denial(refusal)) return verdict;
  }
  reply_.failure = refusal.explain(request_, *reply_.grant);
  reply_.refusal = refusal.status;
  return {};
}

Transfer::Verdict Transfer::judge_denial(const Refusal& refusal) {
  if (!keyring() || keyring()->source() == Keyring::Source::environment) return {};
  const Grant& sent = *reply_.grant;
  const bool is_spent = !sent.is_anonymous() && refusal.blames_credentials();
  if ((request_.is_optional && !is_spent) || route_.is_on_shortcut()) return {};
  const bool was_readable = request_.version.has_value();
  const bool is_fresh = sent.time != Clock::time_point() &&
                        Clock::now() - sent.time < patience_.freshness &&
                        !keyring()->has_moved_on_from(sent);
  if (is_fresh && !is_spent && !was_readable) return {};

  // A running job waits for whatever gives it credentials, as it would for the server.
  const bool may_pass = was_readable && (is_spent || !sent.trouble.empty());
  if (++denials_ >= (may_pass ? patience_.tries : usual_denials)) {
    if (is_spent) keyring()->discard(sent);
    return {};
  }
  keyring()->renew(sent);
  return denials_ < usual_denials ? at_once : pause_after(denials_);
}

Transfer::Verdict Transfer::try_again(const std::string& trouble, int tries) {
  if (++failures_ >= tries) {
    reply_.failure =
        fmt::format("gave up after {} tries: {}. Check the network and {}.", failures_, trouble,
                    access().service == Service::web ? "the server" : "the endpoint");
    return {};
  }
  if (failures_ % failures_at_kept_target == 0) route_.abandon_shortcut();
  route_.pause();
  return std::max(pause_after(failures_), std::min<Clock::duration>(attempt_->pause_asked(),
                                                                    patience_.longest_pause_asked));
}

Clock::duration Transfer::pause_after(int failures) const {
  const Clock::duration most =
      std::min(patience_.first_pause * (1 << (failures - 1)), patience_.longest_pause);
  // Ranks that failed together should not come back together.
  std::random_device entropy;
  return Clock::duration(std::uniform_int_distribution(most.count() / 2, most.count())(entropy));
}

}  // namespace headrace::remote
