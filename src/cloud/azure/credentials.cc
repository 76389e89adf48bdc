#include "cloud/azure/credentials.h"

#include "base/text.h"
#include "cloud/azure/certificate.h"
#include "kube/json.h"
#include "net/encoding.h"
#include "net/file.h"

namespace bellows::azure {
namespace {

constexpr Duration kRenewalLead = 5min;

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
  return HttpRequest{.method = "POST",
                     .url = url,
                     .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                     .body = encode_query(form),
                     .passes_fence = true};  // Signing in changes nothing, and readers need it.
}

// Endpoints differ in whether they quote numbers.
std::optional<std::int64_t> seconds_at(const Json& reply, std::string_view key) {
  if (const auto quoted = parse_integer(text_at(reply, {key}))) return *quoted;
  return integer_at(reply, {key});
}

std::optional<Duration> lifetime_of(const Json& reply, Instant now) {
  auto seconds = seconds_at(reply, "expires_in");
  if (const auto end = seconds_at(reply, "expires_on"); !seconds && end > 0)
    seconds = *end - to_unix_seconds(now);
  if (!seconds) return std::nullopt;
  return std::chrono::seconds(std::clamp<std::int64_t>(*seconds, 1, 86'400));
}

}  // namespace

Result<> check_identity(const Config& config) {
  const auto request = token_request(config, Instant());
  if (!request) return within("Azure credentials", request.error());
  return {};
}

Credentials::Credentials(EventLoop& loop, const Config& config)
    : loop_(loop), config_(config), http_(loop), lane_(http_, {}), renewing_(loop_) {}

Task<Result<std::string>> Credentials::token() {
  const auto permit = co_await renewing_.acquire();
  if (loop_.now() >= ask_at_) {
    if (const auto renewed = co_await renew(); renewed) {
      delay_.reset();
    } else {
      failure_ = within("no Azure token", renewed.error()).error();
      ask_at_ = std::max(ask_at_, loop_.now() + delay_.next());
    }
  }
  // A token outlasts a failed renewal.
  if (loop_.now() < expires_) co_return token_;
  co_return std::unexpected(failure_);
}

void Credentials::reject(const std::string& token) {
  if (token == token_ && loop_.now() < expires_) expires_ = ask_at_ = Instant();
}

// A failure is never kForbidden, which callers take for a lasting limit of the role.
Task<Result<>> Credentials::renew() {
  auto request = token_request(config_, loop_.now());
  if (!request) co_return fail(ErrorKind::kUnavailable, "{}", request.error().message);
  const auto response = co_await lane_.send(std::move(*request));
  if (!response) co_return std::unexpected(response.error());

  const Instant now = loop_.now();
  const Json reply = parse_json(response->body).value_or(Json());
  if (!response->ok()) {
    ask_at_ = after(now, std::min<Duration>(retry_after(*response, now).value_or(0s), 1h));
    // Later lines hold a trace ID and a time, which would make each failure look new.
    const std::string_view cause = text_at(reply, {"error_description"});
    co_return std::unexpected(
        Error{response->status == 429 ? ErrorKind::kThrottled : ErrorKind::kUnavailable,
              fmt::format("HTTP {} {} {}", response->status, text_at(reply, {"error"}),
                          cause.substr(0, cause.find_first_of("\r\n"))),
              std::string(text_at(reply, {"error"}))});
  }
  const auto lifetime = lifetime_of(reply, now);
  if (!lifetime || text_at(reply, {"access_token"}).empty()) {
    co_return fail(ErrorKind::kUnavailable, "the reply lacks access_token or its expiry");
  }
  token_ = text_at(reply, {"access_token"});
  expires_ = now + *lifetime;
  ask_at_ = expires_ - std::min(kRenewalLead, *lifetime / 2);
  co_return {};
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
