#include "lib/io/remote/keyring.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <headrace/error.hpp>
#include <system_error>
#include <thread>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/io/remote/settings.hpp"
#include "lib/threads/forks.hpp"

namespace headrace::remote {
namespace {

Credentials fit_for(Service service, Credentials given) {
  for (std::string* part : {&given.key_id, &given.secret_key, &given.token}) {
    *part = trimmed(*part);
    if (!fits_header(*part)) throw Error("the credentials have a control character in them");
  }
  const bool has_key = !given.key_id.empty() || !given.secret_key.empty();
  if (service != Service::s3 && has_key) {
    throw Error("the credentials have a key, but only s3:// takes one. Give a token alone");
  }
  const bool has_whole_key = !given.key_id.empty() && !given.secret_key.empty();
  if (service == Service::s3 && (has_key || !given.token.empty()) && !has_whole_key) {
    throw Error("the credentials lack key_id or secret_key, and s3:// needs both");
  }
  return given;
}

Grant ask_for_grant(const CredentialsCallback& ask, Service service) {
  try {
    return {.credentials = fit_for(service, ask())};
  } catch (const Error& error) {
    return {.trouble = printable(error.reason())};
  } catch (...) {
    return {.trouble = "the search for credentials failed"};
  }
}

}  // namespace

struct Keyring::Renewal {
  const Clock::time_point start = Clock::now();
  const int process = fork_depth();
  std::atomic<bool> is_done = false;
  Grant result;  // Its thread has this until it is done.
};

bool fits_header(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; });
}

Keyring::Keyring(Credentials from_environment)
    : source_(Source::environment),
      grant_(std::make_shared<Grant>(Grant{.credentials = std::move(from_environment)})) {}

Keyring::Keyring(Source source, Service service, CredentialsCallback ask)
    : source_(source),
      service_(service),
      ask_(std::make_shared<CredentialsCallback>(std::move(ask))),
      grant_(std::make_shared<Grant>()) {
  if (source == Source::callback) renew(*grant_);
}

std::shared_ptr<const Grant> Keyring::grant(const Patience& patience) {
  const SystemClock::time_point now = SystemClock::now();
  if (renewal_) collect_renewal(patience);
  if (!renewal_ && now >= renew_from_) start_renewal();
  return now < use_until_ ? grant_ : nullptr;
}

bool Keyring::has_moved_on_from(const Grant& grant) const {
  return &grant != grant_.get() || renewal_ != nullptr;
}

void Keyring::renew(const Grant& refused) {
  if (&refused == grant_.get()) renew_from_ = use_until_ = SystemClock::time_point::min();
}

void Keyring::discard(const Grant& refused) {
  if (source_ != Source::vendor || has_moved_on_from(refused)) return;
  const std::string reason =
      refused.trouble.empty() ? "the credentials that were found are refused" : refused.trouble;
  grant_ = std::make_shared<Grant>(Grant{.trouble = reason, .time = refused.time});
  renew_from_ = use_until_ = SystemClock::time_point::max();
}

void Keyring::start_renewal() {
  renewal_ = std::make_shared<Renewal>();
  try {
    std::thread([renewal = renewal_, ask = ask_, service = service_] {
      pthread_setname_np(pthread_self(), "headrace keys");
      renewal->result = ask_for_grant(*ask, service);
      renewal->is_done = true;
    }).detach();
  } catch (const std::system_error&) {
    renewal_->result.trouble = "no thread can be started to ask for credentials";
    renewal_->is_done = true;
  }
}

void Keyring::collect_renewal(const Patience& patience) {
  if (renewal_->is_done) {
    adopt(std::move(renewal_->result), patience);
  } else if (renewal_->process != fork_depth()) {
    renewal_.reset();  // Its thread stayed in the parent.
  } else if (Clock::now() - renewal_->start > patience.longest_renewal) {
    const std::chrono::duration<double> limit = patience.longest_renewal;
    adopt({.trouble = fmt::format("asking for credentials took over {} s", limit.count())},
          patience);
  }
}

void Keyring::adopt(Grant grant, const Patience& patience) {
  using namespace std::chrono_literals;
  renewal_.reset();
  grant.time = Clock::now();
  if (!grant.trouble.empty()) grant.credentials = grant_->credentials;
  grant_ = std::make_shared<Grant>(std::move(grant));

  const SystemClock::time_point now = SystemClock::now();
  const std::optional<SystemClock::time_point>& expiry = grant_->credentials.expiry;
  // An expiry that has passed may be the fault of our clock, so the server is left to judge.
  renew_from_ = use_until_ = expiry > now ? *expiry : SystemClock::time_point::max();
  if (source_ == Source::callback && grant_->is_anonymous() && !grant_->trouble.empty()) {
    // The requests that waited for it fail, and later ones ask again.
    renew_from_ = use_until_ = now + patience.first_pause;
  } else if (expiry > now + 1s) {
    // Tools give the same credentials until those are nearly spent, so the margin halves each time.
    renew_from_ -= std::min<SystemClock::duration>((*expiry - now) / 2, 5min);
  }
}

}  // namespace headrace::remote
