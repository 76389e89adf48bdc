#include "cloud/azure/credentials.h"

#include "base/text.h"
#include "cloud/azure/certificate.h"
#include "kube/json.h"
#include "net/encoding.h"
#include "net/file.h"

namespace bellows::azure {
namespace {

HttpRequest metadata_request(const Config& config, std::string_view path, const Query& query) {
  return {.url = fmt::format("{}/metadata/{}?{}", config.endpoints.instance_metadata, path,
                             encode_query(query)),
          .headers = {{"Metadata", "true"}},
          .route = {.direct = true}};
}

HttpRequest managed_identity_request(const Config& config) {
  const Identity& identity = config.identity;
  const bool is_redirected = !identity.endpoint.empty();
  const char* const by_resource = is_redirected ? "mi_res_id" : "msi_res_id";
  const Query query = {
      {"api-version", is_redirected ? "2019-08-01" : "2018-02-01"},
      {"resource", config.endpoints.audience},
      {lower(identity.user_assigned).contains("/subscriptions/") ? by_resource : "client_id",
       identity.user_assigned}};
  if (!is_redirected) return metadata_request(config, "identity/oauth2/token", query);
  return {.url = fmt::format("{}?{}", identity.endpoint, encode_query(query)),
          .headers = {{"X-IDENTITY-HEADER", identity.endpoint_header}},
          .route = {.direct = true}};
}

std::string token_url(const Config& config) {
  const std::string& authority = config.endpoints.authority;
  if (authority.ends_with("/adfs")) return authority + "/oauth2/token";
  if (lower(config.identity.tenant) == "adfs") return authority + "/adfs/oauth2/token";
  return fmt::format("{}/{}/oauth2/v2.0/token", authority, url_escape(config.identity.tenant));
}

Result<HttpRequest> token_request(const Config& config, Instant now) {
  const Identity& identity = config.identity;
  if (identity.kind == Identity::Kind::kManaged) return managed_identity_request(config);

  const std::string url = token_url(config);
  Query form = {{"grant_type", "client_credentials"},
                {"client_id", identity.client_id},
                {"scope", config.endpoints.audience + "/.default"}};
  if (identity.kind == Identity::Kind::kSecret) {
    form.emplace_back("client_secret", identity.secret);
  } else {
    const auto assertion = identity.kind == Identity::Kind::kWorkload
                               ? read_file(identity.federated_token_path)
                               : sign_assertion(identity, url, now);
    if (!assertion) return std::unexpected(assertion.error());
    form.emplace_back("client_assertion_type",
                      "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    form.emplace_back("client_assertion", trim(*assertion));
  }
  return form_post(url, form);
}

}  // namespace

Result<> check_identity(const Config& config) {
  const auto request = token_request(config, Instant());
  if (!request) return within("Azure credentials", request.error());
  return {};
}

Credentials::Credentials(EventLoop& loop, const Config& config)
    : loop_(loop), config_(config), http_(loop), lane_(http_, {}), token_(loop, [this] {
        return fetch();
      }) {}

Task<Result<Token>> Credentials::fetch() {
  auto request = token_request(config_, loop_.now());
  if (!request)
    co_return fail(ErrorKind::kUnavailable, "no Azure token: {}", request.error().message);
  const auto response = co_await lane_.send(std::move(*request));
  if (response && !response->ok()) token_.heed(*response);
  const auto token =
      response ? read_token(*response, loop_.now()) : std::unexpected(response.error());
  co_return token ? token : within("no Azure token", token.error());
}

Task<Result<std::string>> Credentials::find_subscription() {
  const auto response = co_await lane_.send(
      metadata_request(config_, "instance", {{"format", "json"}, {"api-version", "2021-10-01"}}));
  const Json reply = response ? parse_json(response->body).value_or(Json()) : Json();
  const std::string_view subscription = text_at(reply, {"compute", "subscriptionId"});
  if (!subscription.empty()) co_return std::string(subscription);
  co_return fail(ErrorKind::kUnavailable,
                 "ARM_SUBSCRIPTION_ID is not set, and the instance metadata does not tell it: {}",
                 response ? fmt::format("HTTP {}", response->status) : response.error().message);
}

}  // namespace bellows::azure
