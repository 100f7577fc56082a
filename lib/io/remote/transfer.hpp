#pragma once

#include <curl/curl.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

using Clock = std::chrono::steady_clock;

/// The attempts at one request, each from the byte that the last one reached. It never waits, and
/// one thread at a time may call it.
class Transfer {
 public:
  Transfer(Request request, const Patience& patience);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  /// A handle for a multi handle to run, which lasts until the attempt ends. Null if there is none.
  CURL* begin_attempt();

  bool has_stalled(Clock::time_point now) const;

  /// Returns the pause before the next attempt, or nothing if the reply is final.
  std::optional<Clock::duration> end_attempt(CURLcode result);

  const Request& request() const { return request_; }
  Reply& reply() { return reply_; }

 private:
  template <auto Free>
  struct Freeing {
    void operator()(auto* resource) const { Free(resource); }
  };

  struct Attempt {
    std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>> headers{};
    std::unique_ptr<CURL, Freeing<curl_easy_cleanup>> handle{};
    Clock::time_point last_heard{};
    long status = 0;  // 0 until the headers have been checked.
    std::int64_t bytes_promised = 0;
    std::int64_t bytes_taken = 0;
    std::string error_page{};
  };

  template <class Value>
  void set(CURLoption option, Value value);
  void set_trust();
  void set_signature();

  static std::size_t on_body(char* bytes, std::size_t, std::size_t size, void* self) noexcept;
  bool take(std::string_view bytes);
  void check_headers();
  void check_range();
  void refuse(std::string reason);
  void refuse_misfit_body();
  std::string header(const char* name) const;
  std::string version_tag() const;
  std::int64_t next_byte() const;
  Service service() const { return request_.address.access->service; }

  std::optional<Clock::duration> judge(CURLcode result);
  std::optional<Clock::duration> try_again(const std::string& trouble, int tries);

  const Request request_;
  const Patience patience_;
  Reply reply_;
  std::optional<Attempt> attempt_;
  int failures_ = 0;
};

}  // namespace headrace::remote
