#include "cloud/common/oauth.h"

#include "base/text.h"
#include "kube/json.h"

namespace bellows {
namespace {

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

HttpRequest form_post(std::string url, const Query& form) {
  return {.method = "POST",
          .url = std::move(url),
          .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
          .body = encode_query(form),
          .passes_fence = true};  // Signing in changes nothing, and readers need it.
}

Result<Token> read_token(const HttpResponse& response, Instant now) {
  const Json reply = parse_json(response.body).value_or(Json());
  if (!response.ok()) {
    // Later lines hold a trace ID and a time, which would make each failure look new.
    const std::string_view cause = text_at(reply, {"error_description"});
    return std::unexpected(
        Error{response.status == 429 ? ErrorKind::kThrottled : ErrorKind::kUnavailable,
              fmt::format("HTTP {} {} {}", response.status, text_at(reply, {"error"}),
                          cause.substr(0, cause.find_first_of("\r\n"))),
              std::string(text_at(reply, {"error"}))});
  }
  const auto lifetime = lifetime_of(reply, now);
  const std::string_view token = text_at(reply, {"access_token"});
  if (!lifetime || token.empty()) {
    return fail(ErrorKind::kUnavailable, "the reply lacks access_token or its expiry");
  }
  return Token{std::string(token), *lifetime};
}

Task<Result<HttpResponse>> send_as_bearer(Renewed<std::string>& token, HttpLane& lane,
                                          HttpRequest request) {
  const Retry retry = request.method == "GET" ? Retry::kIfSafe : Retry::kNever;
  for (bool is_second = false;; is_second = true) {
    const auto bearer = co_await token.get();
    if (!bearer) co_return std::unexpected(bearer.error());
    request.headers["Authorization"] = "Bearer " + *bearer;
    auto response = co_await lane.send(request, retry);
    if (is_second || !response || response->status != 401) co_return response;
    token.reject(*bearer);
  }
}

}  // namespace bellows
