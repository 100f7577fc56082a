#pragma once

#include <curl/curl.h>

#include <optional>
#include <string>

#include "lib/io/remote/attempt.hpp"
#include "lib/io/remote/rate_limits.hpp"
#include "lib/io/remote/refusal.hpp"
#include "lib/io/remote/request.hpp"
#include "lib/io/remote/route.hpp"

namespace headrace::remote {

/// The attempts at one request, each from the byte that the last one reached. It never waits. Once
/// it is made, only the thread that runs all transfers may call it, until the reply is final.
class Transfer {
 public:
  /// The pause before the next attempt, or nothing if the reply is final.
  using Verdict = std::optional<Clock::duration>;

  Transfer(Request request, const Patience& patience);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  /// Chooses the next attempt's server and credentials. False while it must wait for either.
  bool prepare_attempt(const RateLimits& limits, Clock::time_point now);

  /// A handle for a multi handle to run, which lasts until the attempt ends. Null if there is none.
  CURL* begin_attempt();

  bool has_stalled(Clock::time_point now) const;

  Verdict end_attempt(CURLcode result, RateLimits& limits);

  const Request& request() const { return request_; }
  Reply& reply() { return reply_; }

 private:
  void obey_rate_limit(RateLimits& limits) const;
  Verdict judge(CURLcode result);
  Verdict judge_bytes(CURLcode result);
  Verdict judge_refusal(const Refusal& refusal);
  Verdict judge_denial(const Refusal& refusal);
  Verdict follow_redirect();
  Verdict try_again(const std::string& trouble, int tries);
  Clock::duration pause_after(int failures) const;

  const Access& access() const { return *request_.address.access; }

  /// Null if the server at hand gets no credentials.
  Keyring* keyring() const { return route_.is_home() ? access().keyring.get() : nullptr; }

  const Request request_;
  const Patience patience_;
  Route route_;
  Reply reply_;
  std::optional<Attempt> attempt_;
  int failures_ = 0;
  int denials_ = 0;
};

}  // namespace headrace::remote
