#include "lib/io/remote/credentials.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>
#include <utility>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/keyring.hpp"
#include "lib/io/remote/registry.hpp"
#include "lib/io/remote/settings.hpp"
#include "lib/io/remote/vendor_commands.hpp"

namespace headrace::remote {
namespace {

/// All that a scope was ever given. The last one counts, and may be null.
using GivenKeyrings = std::vector<std::shared_ptr<Keyring>>;

/// As in "s3://NAME", "s3://" for no name, or "https://HOST:443". Empty if the URL is not valid.
std::string scope_of(const std::string& url) {
  if (!is_bucket_url(url)) return origin_of(web_url(url));
  const std::size_t start = url.find("://") + 3;
  return scheme_of(url) + "://" + url.substr(start, url.find('/', start) - start);
}

bool is_scope(const std::string& text) {
  if (scope_of(text).empty() || without_secrets(text) != text) return false;
  std::string_view name = std::string_view(text).substr(text.find("://") + 3);
  if (name.empty()) return true;
  if (name.ends_with('/')) name.remove_suffix(1);
  return is_bucket_url(text) ? is_plain_name(name) : name.find_first_of("/*") > name.size();
}

Service service_of(std::string_view url) {
  if (!is_bucket_url(url)) return Service::web;
  return scheme_of(url) == "s3" ? Service::s3 : Service::gcs;
}

std::shared_ptr<Keyring> keyring_given_to(const std::string& scope) {
  return Registry<GivenKeyrings>::use([&](const auto& given) {
    const auto found = given.find(scope);
    return found == given.end() ? nullptr : found->second.back();
  });
}

CredentialsCallback naming_its_failures(CredentialsCallback callback) {
  return [callback = std::move(callback)] {
    try {
      return callback();
    } catch (const std::exception& error) {
      std::string reason = fmt::format("the callback for credentials failed: {}", error.what());
      throw Error(reason.erase(reason.find_last_not_of(". ") + 1));
    }
  };
}

std::string vendor_of(Service service) { return service == Service::s3 ? "Amazon" : "Google"; }

Credentials ask_vendor(Service service) {
  const VendorLibrary library =
      Registry<VendorLibrary>::use([&](auto& libraries) { return libraries[vendor_of(service)]; });
  if (std::optional<Credentials> found = library ? library() : std::nullopt) return *found;
  return service == Service::s3 ? ask_aws_command() : ask_gcloud_command();
}

}  // namespace

std::shared_ptr<Keyring> users_keyring(const std::string& path) {
  std::shared_ptr<Keyring> keyring = keyring_given_to(scope_of(path));
  return keyring || !is_bucket_url(path) ? keyring : keyring_given_to(scheme_of(path) + "://");
}

std::shared_ptr<Keyring> vendors_keyring(Service service, const std::string& bucket_url) {
  std::string name = vendor_of(service) + '\n' + bucket_url;
  for (const char* variable : {"AWS_CONFIG_FILE", "AWS_PROFILE", "AWS_SHARED_CREDENTIALS_FILE",
                               "CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "PATH"}) {
    name += '\n' + setting(variable);
  }
  return Registry<std::shared_ptr<Keyring>>::use([&](auto& keyrings) {
    std::shared_ptr<Keyring>& keyring = keyrings[name];
    if (!keyring) {
      keyring = std::make_shared<Keyring>(Keyring::Source::vendor, service,
                                          [service] { return ask_vendor(service); });
    }
    return keyring;
  });
}

void set_vendor_library(Service service, VendorLibrary library) {
  Registry<VendorLibrary>::use([&](auto& all) { all[vendor_of(service)].swap(library); });
}

}  // namespace headrace::remote

void headrace::set_credentials(std::string_view scope, CredentialsCallback callback) {
  using remote::Keyring;
  const std::string text(scope);
  if (!remote::is_scope(text)) {
    throw Error("set_credentials",
                fmt::format("{} is no scope. Give s3://, gs://, s3://BUCKET, gs://BUCKET or "
                            "https://HOST[:PORT], with nothing after it.",
                            in_quotes(without_secrets(text))));
  }
  std::shared_ptr<Keyring> keyring;
  if (callback) {
    keyring = std::make_shared<Keyring>(Keyring::Source::callback, remote::service_of(text),
                                        remote::naming_its_failures(std::move(callback)));
  }
  remote::Registry<remote::GivenKeyrings>::use(
      [&](auto& given) { given[remote::scope_of(text)].push_back(keyring); });
}
