#include "cloud/aws/credentials.h"

#include <iomanip>
#include <sstream>

#include "base/text.h"
#include "kube/exec_plugin.h"
#include "kube/json.h"
#include "net/file.h"

namespace bellows::aws {
namespace {

constexpr Duration kAgentTime = 5s;
constexpr Duration kProcessTime = 1min;
constexpr std::size_t kLargestAnswer = 1 << 20;

// An instance's metadata serves expired keys during an outage, and AWS goes on accepting them.
constexpr Duration kShortestLife = 1min;

// Errors quote nothing of the answer.
Result<Keys> checked(Keys keys, std::string_view expiration) {
  if (keys.id.empty() || keys.secret.empty()) return invalid("the answer holds no keys");
  if (expiration.empty()) return keys;
  const auto expires = parse_time(expiration);
  if (!expires) return invalid("the answer's Expiration is not a time");
  keys.expires = *expires;
  return keys;
}

Result<Keys> from(std::string_view source, const Result<Keys>& keys) {
  return keys ? keys : within(source, keys.error());
}

// The image has no shell, so the line is only split into words, which double quotes can join.
ExecPlugin program_of(const std::string& command_line) {
  ExecPlugin program;
  std::istringstream words(command_line);
  words >> std::quoted(program.command);
  for (std::string word; words >> std::quoted(word);) program.arguments.push_back(word);
  return program;
}

}  // namespace

Result<Keys> parse_keys(const Result<std::string>& text, std::string_view token_name) {
  if (!text) return std::unexpected(text.error());
  const auto json = parse_json(*text);
  if (!json) return invalid("the answer is not JSON");
  return checked(
      {std::string(text_at(*json, {"AccessKeyId"})),
       std::string(text_at(*json, {"SecretAccessKey"})), std::string(text_at(*json, {token_name}))},
      text_at(*json, {"Expiration"}));
}

Credentials::Credentials(HttpClient& http, Wire& wire, const Config& config)
    : http_(http), wire_(wire), config_(config), keys_(http.loop(), [this] { return renew(); }) {}

Task<Result<Expiring<Keys>>> Credentials::renew() {
  const Identity& identity = config_.identity;
  Result<Keys> keys =
      co_await std::visit([this](const auto& source) { return fetch(source); }, identity.source);
  for (const Role& role : identity.roles) {
    if (keys) keys = co_await assume(role, {Service::kSts, "AssumeRole"}, *keys);
  }
  if (!keys) co_return std::unexpected(keys.error());
  const Instant now = wire_.aws_time(http_.loop().now());
  co_return Expiring{*keys, keys->expires == kNever
                                ? kForever
                                : std::max(keys->expires, now + kShortestLife) - now};
}

Task<Result<Keys>> Credentials::fetch(Keys keys) { co_return keys; }

Task<Result<Keys>> Credentials::fetch(WebIdentity source) {
  const auto token = read_file(source.token_file);  // Each time, since the kubelet replaces it.
  if (!token) co_return within("the web identity token", token.error());
  co_return co_await assume(source.role,
                            {Service::kSts,
                             "AssumeRoleWithWebIdentity",
                             {{"WebIdentityToken", std::string(trim(*token))}}},
                            std::nullopt);
}

Task<Result<Keys>> Credentials::fetch(CredentialProcess source) {
  const auto output = co_await http_.loop().compute<Result<std::string>>(
      [program = program_of(source.command_line)] { return output_of(program, kProcessTime); });
  co_return from("credential_process", parse_keys(output, "SessionToken"));
}

Task<Result<Keys>> Credentials::fetch(ContainerEndpoint source) {
  const auto token = source.token_file.empty() ? source.token : read_file(source.token_file);
  if (!token) co_return within("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", token.error());
  HttpRequest request{.url = source.url};
  if (!trim(*token).empty()) request.headers["authorization"] = trim(*token);
  co_return from("the container endpoint",
                 parse_keys(co_await ask_agent(std::move(request)), "Token"));
}

Task<Result<Keys>> Credentials::fetch(InstanceMetadata source) {
  constexpr std::string_view kSource = "instance metadata";
  const auto token =
      co_await ask_agent({.method = "PUT",
                          .url = source.url + "/latest/api/token",
                          .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}}});
  if (!token && !source.allows_v1) co_return within(kSource, token.error());

  HttpRequest request{.url = source.url + "/latest/meta-data/iam/security-credentials/"};
  if (token) request.headers["x-aws-ec2-metadata-token"] = trim(*token);
  const auto roles = co_await ask_agent(request);
  if (!roles) {
    co_return within(
        token ? "instance metadata has no role to give"
              : "instance metadata gives no token (from a pod, that needs a hop limit of 2)",
        roles.error());
  }
  request.url += url_escape(trim(roles->substr(0, roles->find('\n'))));
  co_return from(kSource, parse_keys(co_await ask_agent(std::move(request)), "Token"));
}

Task<Result<Keys>> Credentials::assume(Role role, Call call, std::optional<Keys> keys) {
  call.parameters.insert(
      call.parameters.end(),
      {{"RoleArn", role.arn},
       {"RoleSessionName", role.session_name.empty() ? "bellows" : role.session_name},
       {"ExternalId", keys ? role.external_id : ""},
       {"DurationSeconds", role.duration_seconds}});
  const auto body = co_await wire_.send(call, std::move(keys));
  if (!body) co_return within(role.arn, body.error());
  const auto document = parse_xml(*body);
  if (!document) co_return within(role.arn, document.error());
  const Xml xml =
      element_at(document->document_element(), (call.action + "Result/Credentials").c_str());
  co_return from(role.arn, checked({text_in(xml, "AccessKeyId"), text_in(xml, "SecretAccessKey"),
                                    text_in(xml, "SessionToken")},
                                   text_in(xml, "Expiration")));
}

Task<Result<std::string>> Credentials::ask_agent(HttpRequest request) {
  request.route = config_.route;
  request.route.direct = true;  // A proxy would see the keys.
  request.timeout = kAgentTime;
  request.max_body = kLargestAnswer;
  request.passes_fence = true;
  auto response = co_await http_.send(std::move(request));
  if (!response) co_return std::unexpected(response.error());
  if (!response->ok()) co_return fail(error_kind_of(response->status), "HTTP {}", response->status);
  co_return std::move(response->body);
}

}  // namespace bellows::aws
