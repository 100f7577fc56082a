// What servers and the vendors' commands tell us: listings, refusals, headers and credentials. The
// first byte chooses the parser. Nothing here makes a request.

#include <algorithm>
#include <array>

#include "lib/base/url.hpp"
#include "lib/io/remote/gcs.hpp"
#include "lib/io/remote/rate_limits.hpp"
#include "lib/io/remote/refusal.hpp"
#include "lib/io/remote/s3.hpp"
#include "lib/io/remote/settings.hpp"
#include "lib/io/remote/vendor_commands.hpp"
#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {
namespace {

void check_gcs_page(const std::string& text) {
  for (const auto& object : remote::parse_gcs_page(text).value_or(remote::Listing{}).objects) {
    require(object.version.size >= 0, "no size is negative");
    require(is_plain_name(object.version.tag), "a generation is safe in a URL");
  }
}

void check_s3_page(const std::string& text) {
  for (const auto& object : remote::parse_s3_page(text).value_or(remote::Listing{}).objects) {
    require(object.version.size >= 0, "no size is negative");
  }
}

void check_refusal(const std::string& text) {
  const remote::Refusal refusal(400, text, "");
  require(refusal.code.empty() || is_plain_name(refusal.code), "a code is safe in a message");
  require(refusal.region.find_first_of("./:@?#\\") == std::string::npos,
          "a region cannot lead to another host");
}

void check_rate_limit(const std::string& text) {
  const std::chrono::seconds pause = remote::pause_in_rate_limit(text);
  require(pause.count() >= 0, "no pause is negative");
  require(remote::pause_in_rate_limit(R"("a,\";";r=0;t=7,)" + text) ==
              std::max(pause, std::chrono::seconds(7)),
          "of a list, the longest pause counts");
}

void check_location(const std::string& text) {
  if (text.find("s3cret") != std::string::npos) return;
  const std::string home = "https://me:s3cret@host/a/b";
  const std::string target = remote::redirected_url(home, text, home);
  require(target.find("s3cret") == std::string::npos ||
              remote::origin_of(target) == remote::origin_of(home),
          "a password stays with its server");
}

void check_aws_credentials(const std::string& text) {
  const std::optional<Credentials> found = remote::parse_aws_credentials(text);
  require(!found || (!found->key_id.empty() && !found->secret_key.empty()), "a key is whole");
}

void check_time(const std::string& text) {
  using std::chrono::year;
  if (const auto time = remote::parse_time(text)) {
    const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(*time));
    require(date.year() >= year(1969) && date.year() <= year(2200), "a time does not overflow");
  }
}

struct AnswerKind {
  void (*check)(const std::string&);
  const char* seed;
};

constexpr std::array<AnswerKind, 7> answer_kinds{{
    {check_gcs_page, R"({"items":[{"name":"a","size":"5","generation":7}],"prefixes":["b/"],)"
                     R"("nextPageToken":"c"})"},
    {check_s3_page,
     "<ListBucketResult><EncodingType>url</EncodingType><Contents><Key>a+%2B</Key><Size>5</Size>"
     "</Contents><CommonPrefixes><Prefix>b/</Prefix></CommonPrefixes></ListBucketResult>"},
    {check_refusal, "<Error><Code>Moved</Code><Region>eu-west-1</Region></Error>"},
    {check_rate_limit, R"("a";r=0;t=42, "b\"";r=1;t=9)"},
    {check_location, "//host:443/../c?d@e#f"},
    {check_aws_credentials,
     R"({"AccessKeyId":"a","SecretAccessKey":"b","Expiration":"2026-05-24T12:00:00Z"})"},
    {check_time, "2199-12-31T23:59:59.5-12:00"},
}};

Seeds make_answer_seeds() {
  Seeds seeds;
  for (const AnswerKind& kind : answer_kinds) seeds.push_back(choice(seeds.size()) + kind.seed);
  return seeds;
}

void check_answer(Choices input) {
  const AnswerKind& kind = answer_kinds.at(input.below(answer_kinds.size()));
  kind.check(std::string(input.take()));
}

}  // namespace

Target storage_target() { return {make_answer_seeds, check_answer}; }

}  // namespace headrace::fuzz
