#include <absl/strings/escaping.h>

#include "base/text.h"
#include "playground/azure/exchange.h"

namespace bellows::arm {
namespace {

Reply refuse(int status, std::string_view error, std::string_view description) {
  return json_reply({{"error", error}, {"error_description", description}}, status);
}

std::int64_t lifetime_seconds(const Cloud& cloud) { return cloud.options.token_lifetime / 1s; }

// Both managed identity endpoints give their numbers as strings.
Reply managed_identity_token(Exchange& exchange, bool is_imds) {
  Cloud& cloud = exchange.cloud;
  const std::string client = exchange.parameter("client_id");
  if (exchange.parameter("resource").empty() || exchange.parameter("api-version").empty()) {
    return refuse(400, "invalid_request", "The resource and api-version are required.");
  }
  if (!client.empty() && client != cloud.options.client_id) {
    return refuse(400, "invalid_request", "Identity not found");
  }
  Json token = {
      {"access_token", cloud.issue_token()},
      {"client_id", cloud.options.client_id},
      {"expires_on", std::to_string(to_unix_seconds(Timeline::now()) + lifetime_seconds(cloud))},
      {"resource", exchange.parameter("resource")},
      {"token_type", "Bearer"}};
  if (is_imds) token["expires_in"] = std::to_string(lifetime_seconds(cloud));
  return json_reply(token);
}

Reply redirected_token(Exchange& exchange) {
  if (exchange.header("x-identity-header") != exchange.cloud.options.identity_header) {
    return refuse(401, "invalid_request", "The X-IDENTITY-HEADER header is missing or wrong.");
  }
  return managed_identity_token(exchange, false);
}

std::optional<Reply> lacks_metadata_header(const Exchange& exchange) {
  if (lower(exchange.header("metadata")) == "true") return std::nullopt;
  return refuse(400, "invalid_request", "Required metadata header not specified");
}

Reply imds_token(Exchange& exchange) {
  if (auto refusal = lacks_metadata_header(exchange)) return *refusal;
  return managed_identity_token(exchange, true);
}

Reply instance_metadata(Exchange& exchange) {
  if (auto refusal = lacks_metadata_header(exchange)) return *refusal;
  const Options& options = exchange.cloud.options;
  return json_reply({{"compute",
                      {{"subscriptionId", options.subscription},
                       {"resourceGroupName", options.resource_group},
                       {"location", options.location}}}});
}

bool is_own_assertion(const Exchange& exchange, const std::string& assertion) {
  const std::vector<std::string_view> parts = split(assertion, '.');
  std::string text;
  if (parts.size() != 3 || !absl::WebSafeBase64Unescape(std::string(parts[1]), &text)) return false;
  Json claims = Json::parse(text, nullptr, false);
  const std::string& client = exchange.cloud.options.client_id;
  return claims.is_object() && claims["iss"] == client && claims["sub"] == client &&
         claims["aud"] == exchange.cloud.url + exchange.path &&
         claims["exp"] > to_unix_seconds(Timeline::now());
}

bool proves_identity(const Exchange& exchange, const Fields& form) {
  const Options& options = exchange.cloud.options;
  if (form.contains("client_secret")) return form.at("client_secret") == options.client_secret;
  const std::string assertion = field(form, "client_assertion");
  return field(form, "client_assertion_type") ==
             "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" &&
         (assertion == options.federated_token || is_own_assertion(exchange, assertion));
}

Reply entra_token(Exchange& exchange) {
  Cloud& cloud = exchange.cloud;
  const Fields form = parse_fields(exchange.call.request.body);
  if (exchange.names[0] != cloud.options.tenant) {
    return refuse(400, "invalid_request", "AADSTS90002: Tenant not found.");
  }
  if (field(form, "grant_type") != "client_credentials") {
    return refuse(400, "unsupported_grant_type", "AADSTS70003: Unsupported grant type.");
  }
  if (!field(form, "scope").contains("/.default") && !form.contains("resource")) {
    return refuse(400, "invalid_scope", "AADSTS1002012: The scope must end in /.default.");
  }
  if (field(form, "client_id") != cloud.options.client_id) {
    return refuse(400, "unauthorized_client", "AADSTS700016: Application not found.");
  }
  if (!proves_identity(exchange, form)) {
    return refuse(401, "invalid_client", "AADSTS7000215: Invalid client credential provided.");
  }
  return json_reply({{"token_type", "Bearer"},
                     {"expires_in", lifetime_seconds(cloud)},
                     {"ext_expires_in", lifetime_seconds(cloud)},
                     {"access_token", cloud.issue_token()}});
}

Reply openid_configuration(Exchange& exchange) {
  const std::string tenant = fmt::format("{}/{}", exchange.cloud.url, exchange.names[0]);
  return json_reply({{"token_endpoint", tenant + "/oauth2/v2.0/token"},
                     {"authorization_endpoint", tenant + "/oauth2/v2.0/authorize"},
                     {"issuer", tenant + "/v2.0"}});
}

Reply cloud_endpoints(Exchange& exchange) {
  const std::string root = exchange.cloud.url + "/";
  const Json cloud = {
      {"name", "AzureCloud"},
      {"resourceManager", root},
      {"authentication", {{"loginEndpoint", root}, {"audiences", Json::array({root})}}}};
  return json_reply(Json::array({cloud}));
}

constexpr Route kRoutes[] = {
    {"GET", Scope::kOpen, "/msi/token", Api::kToken, redirected_token},
    {"GET", Scope::kOpen, "/metadata/identity/oauth2/token", Api::kToken, imds_token},
    {"POST", Scope::kOpen, "/*/oauth2/v2.0/token", Api::kToken, entra_token},
    {"POST", Scope::kOpen, "/*/oauth2/token", Api::kToken, entra_token},
    {"GET", Scope::kOpen, "/metadata/instance", Api::kMetadata, instance_metadata},
    {"GET", Scope::kOpen, "/metadata/endpoints", Api::kMetadata, cloud_endpoints},
    {"GET", Scope::kOpen, "/*/v2.0/.well-known/openid-configuration", Api::kMetadata,
     openid_configuration},
    {"GET", Scope::kOpen, "/*/.well-known/openid-configuration", Api::kMetadata,
     openid_configuration},
};

}  // namespace

std::span<const Route> identity_routes() { return kRoutes; }

}  // namespace bellows::arm
