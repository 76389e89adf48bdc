#include "playground/gce/identity.h"

#include <openssl/pem.h>
#include <openssl/rsa.h>

#include "base/text.h"
#include "net/encoding.h"
#include "playground/emulation/timeline.h"
#include "playground/gce/documents.h"

namespace bellows::gcp {
namespace {

using emulation::field;
using emulation::json_reply;
using emulation::Timeline;

constexpr const char* kAccount = "bellows@playground-project.iam.gserviceaccount.com";
constexpr const char* kPool =
    "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/p";
constexpr const char* kJwtType = "urn:ietf:params:oauth:token-type:jwt";
constexpr const char* kPlatformScope = "https://www.googleapis.com/auth/cloud-platform";
constexpr std::string_view kMetadata = "/computeMetadata/v1/";

EVP_PKEY* account_key() {
  static const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> kKey(EVP_RSA_gen(2048),
                                                                        EVP_PKEY_free);
  return kKey.get();
}

bool is_signed_by_account(std::string_view message, const std::string& signature) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, account_key());
  return EVP_DigestVerify(context.get(), reinterpret_cast<const unsigned char*>(signature.data()),
                          signature.size(), reinterpret_cast<const unsigned char*>(message.data()),
                          message.size()) == 1;
}

// The scope that a sound assertion asks for.
std::optional<std::string> verify(const std::string& jwt) {
  const auto parts = split(jwt, '.');
  if (parts.size() != 3 ||
      !is_signed_by_account(jwt.substr(0, jwt.rfind('.')), base64_decode(parts[2]).value_or(""))) {
    return {};
  }
  const Json header = Json::parse(base64_decode(parts[0]).value_or(""));
  const Json claims = Json::parse(base64_decode(parts[1]).value_or(""));
  const std::int64_t now = to_unix_seconds(Timeline::now());
  const std::int64_t issued = claims.at("iat");
  const std::int64_t expires = claims.at("exp");
  if (header.at("alg") != "RS256" || claims.at("iss") != kAccount ||
      claims.at("aud") != "https://oauth2.googleapis.com/token" || issued > now || expires <= now ||
      expires > issued + 3600) {
    return {};
  }
  return claims.at("scope");
}

}  // namespace

std::function<Reply()> Identity::route(Call& call) {
  const Request& request = call.request;
  if (request.method == "GET" && request.target.starts_with(kMetadata)) {
    call.method = request.target.ends_with("/token") ? "token" : "metadata";
    return [&] { return metadata(request); };
  }
  if (request.method != "POST") return nullptr;
  if (request.target == "/token") {
    call.method = "token";
    return [&] { return oauth(request); };
  }
  if (request.target != impersonation_url("")) return nullptr;
  call.method = "generateAccessToken";
  return [&] { return impersonate(request); };
}

bool Identity::accepts(const Request& request, std::string_view scope) const {
  const std::string header = field(request.headers, "authorization");
  const std::string held = header.starts_with("Bearer ") ? field(scopes_, header.substr(7)) : "";
  return held == scope || held == kPlatformScope;
}

void Identity::revoke_tokens() {
  for (auto& entry : scopes_) entry.second.clear();
}

Reply Identity::metadata(const Request& request) {
  if (field(request.headers, "metadata-flavor") != "Google") return {.status = 403};
  const std::string path = request.target.substr(kMetadata.size());
  if (path == "project/project-id") return {.body = kProject};
  if (path == "instance/zone") return {.body = fmt::format("projects/1/zones/{}", kHomeZone)};
  if (path == "instance/service-accounts/default/token") return granted(kPlatformScope);
  return {.status = 404};
}

Reply Identity::oauth(const Request& request) {
  Fields form = emulation::parse_fields(request.body);
  const std::string grant = form["grant_type"];
  if (grant == "urn:ietf:params:oauth:grant-type:jwt-bearer") {
    if (const auto scope = verify(form["assertion"])) return granted(*scope);
  } else if (grant == "refresh_token") {
    if (form["client_id"] == "id" && form["client_secret"] == "secret" &&
        form["refresh_token"] == "refresh") {
      return granted(kPlatformScope);
    }
  } else if (grant == "urn:ietf:params:oauth:grant-type:token-exchange") {
    if (form["audience"] == kPool && form["subject_token"] == kSubjectToken &&
        form["subject_token_type"] == kJwtType &&
        form["requested_token_type"] == "urn:ietf:params:oauth:token-type:access_token") {
      return granted(form["scope"]);
    }
  }
  return json_reply({{"error", "invalid_grant"}, {"error_description", "It is not valid."}}, 400);
}

Reply Identity::impersonate(const Request& request) {
  if (!accepts(request, kPlatformScope)) return error_reply(403, "forbidden", "Permission denied");
  return json_reply({{"accessToken", issue(Json::parse(request.body).at("scope").at(0))},
                     {"expireTime", format_time(Timeline::now() + 1h)}});
}

std::string Identity::issue(std::string scope) {
  std::string token = fmt::format("emulated-token-{}", scopes_.size());
  scopes_[token] = std::move(scope);
  return token;
}

Reply Identity::granted(std::string scope) {
  return json_reply(
      {{"access_token", issue(std::move(scope))}, {"expires_in", 3599}, {"token_type", "Bearer"}});
}

Json service_account_file(const std::string& url) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PrivateKey(pem.get(), account_key(), nullptr, nullptr, 0, nullptr, nullptr);
  char* text = nullptr;
  const auto length = static_cast<std::size_t>(BIO_get_mem_data(pem.get(), &text));
  return {{"type", "service_account"},
          {"client_email", kAccount},
          {"private_key_id", "1"},
          {"private_key", std::string(text, length)},
          {"token_uri", url + "/token"}};
}

Json user_file(const std::string& url) {
  return {{"type", "authorized_user"},
          {"client_id", "id"},
          {"client_secret", "secret"},
          {"refresh_token", "refresh"},
          {"token_uri", url + "/token"}};
}

Json external_account_file(const std::string& url, const Json& credential_source) {
  return {{"type", "external_account"},
          {"audience", kPool},
          {"subject_token_type", kJwtType},
          {"token_url", url + "/token"},
          {"credential_source", credential_source}};
}

std::string impersonation_url(const std::string& url) {
  return fmt::format("{}/v1/projects/-/serviceAccounts/{}:generateAccessToken", url, kAccount);
}

}  // namespace bellows::gcp
