#include "lib/io/remote/refusal.hpp"

#include <fmt/format.h>

#include <pugixml.hpp>

#include "lib/base/url.hpp"

namespace headrace::remote {
namespace {

/// In the words of CoreWeave and Nebius, of Alibaba, and of Tencent.
bool asks_for_virtual_host(std::string_view code) {
  return code == "PathStyleRequestNotAllowed" || code == "SecondLevelDomainForbidden" ||
         code == "PathStyleDomainForbidden";
}

std::string advice_without_credentials(const Access& access, const Grant& sent) {
  if (access.keyring && access.keyring->source() == Keyring::Source::callback) {
    return access.service == Service::web
               ? "The request had no token, which goes only to the server that was named."
               : "The request was anonymous, since the callback gave no credentials.";
  }
  if (access.service == Service::web) {
    return "If the URL is signed, it may have expired. set_credentials() can give a token.";
  }
  return fmt::format(
      "The request was anonymous{}{}. {}", sent.trouble.empty() ? "" : ", since ", sent.trouble,
      access.service == Service::s3
          ? "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
          : "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.");
}

std::string advice_on_access(const Refusal& refusal, const Access& access, const Grant& sent) {
  if (sent.is_anonymous()) return advice_without_credentials(access, sent);
  if (!sent.trouble.empty()) {
    return fmt::format("The credentials could not be renewed, since {}.", sent.trouble);
  }
  if (access.keyring->source() == Keyring::Source::environment && refusal.blames_credentials()) {
    return "Check the credentials in the environment. Those are never renewed, unlike a profile's.";
  }
  if (access.service == Service::web) return "Check the token.";
  return fmt::format("Check the credentials, and that they allow {}.",
                     access.service == Service::s3
                         ? "s3:GetObject and s3:ListBucket"
                         : "storage.objects.get and storage.objects.list");
}

std::string explain_absence(const Refusal& refusal, const Request& request) {
  if (request.address.access->service == Service::gcs && request.version) {
    return fmt::format(
        "the object changed or was deleted while it was being read ({}). Start again to read it "
        "as it is now.",
        refusal.name());
  }
  const bool is_bucket = refusal.code.ends_with("Bucket") || !request.range;
  return fmt::format("there is no such {} ({}).", is_bucket ? "bucket" : "object", refusal.name());
}

}  // namespace

Refusal::Refusal(long http_status, const std::string& page, const std::string& region_header)
    : status(http_status), wants_payment(page.find("requester pays") != std::string::npos) {
  pugi::xml_document document;
  document.load_buffer(page.data(), page.size());
  const pugi::xml_node error = document.child("Error");
  code = error.child_value("Code");
  region = region_header.empty() ? error.child_value("Region") : region_header;
  if (!is_plain_name(code)) code.clear();
  // It becomes a part of a host's name.
  if (!is_plain_name(region) || region.find('.') != std::string::npos) region.clear();
}

std::string Refusal::name() const {
  return fmt::format("{}{}{}", status, code.empty() ? "" : " ", code);
}

bool Refusal::may_pass() const {
  // Amazon gives 400 for a connection that was idle for too long.
  return status == 408 || status == 429 || status >= 500 ||
         (status == 400 && code == "RequestTimeout");
}

bool Refusal::blames_credentials() const {
  return status == 401 || code.find("Token") != std::string::npos || code == "InvalidAccessKeyId" ||
         code == "SignatureDoesNotMatch";
}

bool Refusal::is_denial(Service service, const Grant& sent) const {
  if (asks_for_virtual_host(code)) return false;
  // Some stores take a request without a signature for a malformed one, or hide the bucket from it.
  const bool may_want_signature = status == 400 || code == "NoSuchBucket";
  return status == 403 || blames_credentials() ||
         (service == Service::s3 && sent.is_anonymous() && may_want_signature);
}

bool Refusal::is_wrong_region(const Access& access) const {
  return access.service == Service::s3 && status <= 400 && !region.empty() &&
         region != access.region;
}

std::string Refusal::explain(const Request& request, const Grant& sent) const {
  const Access& access = *request.address.access;
  if (is_wrong_region(access) || (status < 400 && !region.empty())) {
    return fmt::format("the bucket is in the region {} ({}). Check that the endpoint serves that.",
                       region, name());
  }
  if (asks_for_virtual_host(code)) {
    return fmt::format(
        "the store wants the bucket's name in the host ({}). Set AWS_S3_ADDRESSING_STYLE=virtual.",
        name());
  }
  if (status == 400 && wants_payment) {
    return "the bucket bills its readers (Requester Pays), which Headrace does not support. Copy "
           "the files to another bucket or to a disk.";
  }
  if (status == 404 || status == 410) return explain_absence(*this, request);
  if (is_denial(access.service, sent)) {
    return fmt::format("access is denied ({}). {}", name(), advice_on_access(*this, access, sent));
  }
  if (access.service != Service::web && status < 400) {
    return fmt::format(
        "the server redirects ({}), and credentials go to no other host. Check the endpoint.",
        name());
  }
  return fmt::format("the server refuses the request ({}).", name());
}

}  // namespace headrace::remote
