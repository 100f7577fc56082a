#include "lib/io/remote/vendor_commands.hpp"

#include <cstring>
#include <ctime>
#include <headrace/error.hpp>
#include <nlohmann/json.hpp>

#include "lib/io/remote/command.hpp"
#include "lib/io/remote/settings.hpp"

namespace headrace::remote {
namespace {

/// Two of them fit into the time that a renewal may take.
constexpr std::chrono::seconds longest_command{28};

/// gcloud keeps a token until it is spent and does not say when that is, so a refusal has to.
Credentials token_printed_by(std::vector<std::string> command) {
  std::string token = trimmed(output_of(std::move(command), longest_command));
  if (token.empty() || token.find_first_of(" \n") != std::string::npos) {
    throw Error("`gcloud` printed no token");
  }
  return {.token = std::move(token)};
}

}  // namespace

Credentials ask_aws_command() {
  const std::optional<Credentials> found = parse_aws_credentials(output_of(
      {"aws", "configure", "export-credentials", "--format", "process"}, longest_command));
  if (!found) throw Error("`aws configure export-credentials` printed no credentials");
  return *found;
}

Credentials ask_gcloud_command() {
  try {
    return token_printed_by({"gcloud", "auth", "application-default", "print-access-token"});
  } catch (const Error&) {
    // Whoever names an account does not want another in its place.
    if (!setting("GOOGLE_APPLICATION_CREDENTIALS").empty()) throw;
    return token_printed_by({"gcloud", "auth", "print-access-token"});
  }
}

std::optional<Credentials> parse_aws_credentials(std::string_view text) {
  const nlohmann::json answer = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto part = [&](const char* name) {
    const auto found = answer.find(name);
    return found != answer.end() && found->is_string() ? found->get<std::string>() : "";
  };
  Credentials credentials{.key_id = part("AccessKeyId"),
                          .secret_key = part("SecretAccessKey"),
                          .token = part("SessionToken"),
                          .expiry = parse_time(part("Expiration"))};
  if (credentials.key_id.empty() || credentials.secret_key.empty()) return {};
  return credentials;
}

std::optional<std::chrono::system_clock::time_point> parse_time(const std::string& text) {
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (rest != nullptr && *rest == '.') rest += 1 + std::strspn(rest + 1, "0123456789");
  if (rest != nullptr) rest = strptime(rest, "%z", &time);
  if (rest == nullptr || *rest != '\0' || time.tm_year < 70 || time.tm_year >= 300) return {};
  const std::chrono::seconds ahead_of_utc(time.tm_gmtoff);
  return std::chrono::system_clock::from_time_t(timegm(&time)) - ahead_of_utc;
}

}  // namespace headrace::remote
