#pragma once

#include <curl/curl.h>

#include <chrono>
#include <cstdint>
#include <headrace/credentials.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// One exchange with a server, which adds to a reply the bytes that it has checked. A failure that
/// no other attempt at this URL would mend goes in the reply too.
class Attempt {
 public:
  struct Plan {
    const std::string& url;
    const Credentials& credentials;
    bool only_wants_redirect;  ///< Then it asks for no range, and takes no object's bytes.
  };

  /// The request and the reply must outlast it.
  Attempt(const Request& request, Reply& reply, const Plan& plan);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  /// For a multi handle to run.
  CURL* handle() const { return handle_.get(); }
  Clock::time_point last_heard() const { return last_heard_; }

  /// To be called when libcurl is done with it, and before those below.
  void finish(CURLcode result);

  /// 0 if no answer came.
  long status() const { return status_; }
  const std::string& error_page() const { return error_page_; }
  std::string header(const char* name) const;

  /// The longer of what Retry-After and RateLimit ask for.
  std::chrono::seconds pause_asked() const;

  /// Of those, what all requests to this server must keep to.
  std::chrono::seconds pause_asked_of_all() const;

  bool only_wanted_redirect() const { return only_wants_redirect_; }
  std::int64_t bytes_taken() const { return bytes_taken_; }
  bool has_all_promised() const { return bytes_taken_ == bytes_promised_; }

 private:
  template <auto Free>
  struct Freeing {
    void operator()(auto* resource) const { Free(resource); }
  };

  template <class Value>
  void set(CURLoption option, Value value);
  void set_trust();
  void set_credentials(const Plan& plan);

  static std::size_t on_body(char* bytes, std::size_t, std::size_t size, void* self) noexcept;
  bool take(std::string_view bytes);
  void check_headers();
  void check_range();
  void refuse(std::string reason);
  void refuse_misfit_body();
  std::string version_tag() const;
  std::int64_t next_byte() const;
  const Access& access() const { return *request_.address.access; }

  const Request& request_;
  Reply& reply_;
  const bool only_wants_redirect_;
  std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>> headers_;
  std::unique_ptr<CURL, Freeing<curl_easy_cleanup>> handle_{curl_easy_init()};
  Clock::time_point last_heard_ = Clock::now();
  long status_ = 0;  // 0 until the headers have been checked.
  std::int64_t bytes_promised_ = 0;
  std::int64_t bytes_taken_ = 0;
  std::string error_page_;
};

}  // namespace headrace::remote
