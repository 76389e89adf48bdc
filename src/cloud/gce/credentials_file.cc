#include "cloud/gce/credentials_file.h"

#include "cloud/common/jwt.h"
#include "cloud/common/oauth.h"
#include "net/file.h"

namespace bellows::gce {
namespace {

constexpr std::string_view kComputeScope = "https://www.googleapis.com/auth/compute";
constexpr std::string_view kPlatformScope = "https://www.googleapis.com/auth/cloud-platform";
constexpr std::string_view kTokenEndpoint = "https://oauth2.googleapis.com/token";

std::string string_at(const Json& json, JsonPath path) { return std::string(text_at(json, path)); }

Result<> require(const Json& file, JsonPath keys) {
  for (const std::string_view key : keys) {
    if (text_at(file, {key}).empty()) return invalid("{} is missing", key);
  }
  return {};
}

Result<> as_service_account(const Json& file, std::string_view scope, Instant now,
                            TokenRecipe& recipe) {
  if (auto whole = require(file, {"client_email", "private_key"}); !whole) return whole;
  const PrivateKey key = read_private_key(string_at(file, {"private_key"}));
  if (!key) return invalid("private_key is no key in PEM");
  Json header = {{"alg", "RS256"}, {"typ", "JWT"}};
  if (const auto id = text_at(file, {"private_key_id"}); !id.empty()) header["kid"] = id;
  const Instant issued = now - 10s;  // Google refuses one from its future.
  const auto assertion = sign_jwt(*key, header,
                                  {{"iss", text_at(file, {"client_email"})},
                                   {"scope", scope},
                                   {"aud", kTokenEndpoint},
                                   {"iat", to_unix_seconds(issued)},
                                   {"exp", to_unix_seconds(issued + 1h)}});
  if (!assertion) return within("private_key", assertion.error());
  recipe.form = {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                 {"assertion", *assertion}};
  return {};
}

Result<> as_user(const Json& file, TokenRecipe& recipe) {
  const JsonPath keys = {"client_id", "client_secret", "refresh_token"};
  recipe.form = {{"grant_type", "refresh_token"}};
  for (const std::string_view key : keys) recipe.form.emplace_back(key, text_at(file, {key}));
  return require(file, keys);
}

Result<TokenRecipe::Subject> read_subject(const Json& source) {
  TokenRecipe::Subject subject{
      .file = string_at(source, {"file"}),
      .request = {.url = string_at(source, {"url"}), .headers = strings_at(source, {"headers"})}};
  if (source.contains("environment_id") || (subject.file.empty() && subject.request.url.empty())) {
    return invalid("it must give a file or a url; AWS, executable and X.509 sources are not read");
  }
  subject.request.route.direct = !subject.request.url.starts_with("https:");
  if (text_at(source, {"format", "type"}) == "json") {
    subject.field = text_at(source, {"format", "subject_token_field_name"});
    if (subject.field.empty()) return invalid("format.subject_token_field_name is missing");
  }
  return subject;
}

Result<> as_external_account(const Json& file, std::string_view scope, TokenRecipe& recipe) {
  if (auto whole = require(file, {"audience", "subject_token_type", "token_url"}); !whole) {
    return whole;
  }
  auto subject = read_subject(value_at(file, {"credential_source"}));
  if (!subject) return within("credential_source", subject.error());
  recipe.subject = *std::move(subject);
  recipe.url = text_at(file, {"token_url"});
  recipe.form = {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                 {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                 {"audience", string_at(file, {"audience"})},
                 {"subject_token_type", string_at(file, {"subject_token_type"})},
                 {"scope", std::string(scope)}};
  const std::string_view client = text_at(file, {"client_id"});
  const std::string_view payer = text_at(file, {"workforce_pool_user_project"});
  if (!client.empty()) {
    recipe.authorization =
        "Basic " + base64_encode(fmt::format("{}:{}", client, text_at(file, {"client_secret"})));
  } else if (!payer.empty()) {
    recipe.form.emplace_back("options", to_text({{"userProject", payer}}));
  }
  return {};
}

Result<> as_its_type(const Json& file, std::string_view scope, Instant now, TokenRecipe& recipe) {
  const std::string_view url = text_at(file, {"token_uri"});
  recipe.url = url.empty() ? kTokenEndpoint : url;
  const std::string_view type = text_at(file, {"type"});
  if (type == "service_account") return as_service_account(file, scope, now, recipe);
  if (type == "authorized_user") return as_user(file, recipe);
  if (type == "external_account") return as_external_account(file, scope, recipe);
  return invalid(
      "type \"{}\" is not service_account, external_account, authorized_user or "
      "impersonated_service_account",
      type);
}

Result<TokenRecipe> recipe_of(const Json& file, Instant now) {
  const std::string_view universe = text_at(file, {"universe_domain"});
  if (!universe.empty() && universe != "googleapis.com") {
    return invalid("universe_domain \"{}\" is not supported", universe);
  }
  const auto lifetime =
      integer_at(file, {"service_account_impersonation", "token_lifetime_seconds"});
  TokenRecipe recipe{.impersonation_url = string_at(file, {"service_account_impersonation_url"}),
                     .impersonation = {{"scope", Json::array({kComputeScope})},
                                       {"lifetime", fmt::format("{}s", lifetime.value_or(3600))}}};
  if (!items_at(file, {"delegates"}).empty()) recipe.impersonation["delegates"] = file["delegates"];

  const bool wraps = text_at(file, {"type"}) == "impersonated_service_account";
  const bool impersonates = wraps || !recipe.impersonation_url.empty();
  const auto read = as_its_type(wraps ? value_at(file, {"source_credentials"}) : file,
                                impersonates ? kPlatformScope : kComputeScope, now, recipe);
  if (!read) return std::unexpected(read.error());
  if (!is_confidential(recipe.url)) return invalid("its token endpoint must be an https URL");
  if (impersonates && !is_confidential(recipe.impersonation_url)) {
    return invalid("service_account_impersonation_url must be an https URL");
  }
  return recipe;
}

}  // namespace

Result<TokenRecipe> read_credentials(const std::string& path, Instant now) {
  const auto text = read_file(path);
  if (!text) return within("GOOGLE_APPLICATION_CREDENTIALS", text.error());
  const auto file = parse_json(*text);
  auto recipe = file ? recipe_of(*file, now) : std::unexpected(file.error());
  if (!recipe) return within("GOOGLE_APPLICATION_CREDENTIALS: " + path, recipe.error());
  return recipe;
}

}  // namespace bellows::gce
