#include "cloud/gce/credentials.h"

#include "base/text.h"
#include "cloud/gce/errors.h"
#include "net/file.h"

namespace bellows::gce {

Credentials::Credentials(EventLoop& loop, const Config& config)
    : loop_(loop),
      config_(config),
      http_(loop),
      lane_(http_, {.attempts = 2}),
      token_(loop, [this] { return fetch(); }) {}

HttpRequest Credentials::metadata_request(std::string_view path) const {
  return {.url = config_.metadata_url + std::string(path),
          .headers = {{"Metadata-Flavor", "Google"}},
          .route = {.direct = true},
          .timeout = 10s};
}

Task<Result<std::string>> Credentials::metadata(std::string path) {
  const auto body = co_await body_of(metadata_request(path));
  if (!body) co_return within("the metadata server's " + path, body.error());
  co_return std::string(trim(*body));
}

// A failure is never of a kind that callers would take for Compute Engine's verdict.
Task<Result<Token>> Credentials::fetch() {
  const bool has_url = !config_.token_url.empty();
  const bool has_file = !config_.credentials_path.empty();
  auto token = co_await (has_url ? from_token_url() : has_file ? from_file() : from_metadata());
  if (token) co_return token;
  co_return fail(ErrorKind::kUnavailable, "no Google token from {}: {}",
                 has_url    ? "token-url"
                 : has_file ? "the credentials file"
                            : "the metadata server",
                 token.error().message);
}

Task<Result<Token>> Credentials::from_metadata() {
  return ask(metadata_request("instance/service-accounts/default/token"));
}

Task<Result<Token>> Credentials::from_token_url() {
  co_await loop_.sleep(token_url_budget_.take(loop_.now()));
  co_return co_await trade(co_await from_metadata(), config_.token_url, config_.token_body);
}

Task<Result<Token>> Credentials::from_file() {
  auto recipe = read_credentials(config_.credentials_path, loop_.now());
  if (!recipe) co_return std::unexpected(recipe.error());
  if (recipe->subject) {
    const auto subject = co_await read_subject(*recipe->subject);
    if (!subject) co_return within("credential_source", subject.error());
    recipe->form.emplace_back("subject_token", *subject);
  }
  HttpRequest request = form_post(recipe->url, recipe->form);
  if (!recipe->authorization.empty()) request.headers["Authorization"] = recipe->authorization;
  auto token = co_await ask(std::move(request));
  if (recipe->impersonation_url.empty()) co_return token;
  co_return co_await trade(std::move(token), recipe->impersonation_url,
                           to_text(recipe->impersonation));
}

Task<Result<std::string>> Credentials::read_subject(TokenRecipe::Subject subject) {
  Result<std::string> text;
  if (subject.file.empty()) {
    text = co_await body_of(std::move(subject.request));
  } else {
    text = read_file(subject.file);
  }
  if (!text) co_return text;
  if (!subject.field.empty()) text = text_at(parse_json(*text).value_or(Json()), {subject.field});
  if (trim(*text).empty()) co_return invalid("it holds no token");
  co_return std::string(trim(*text));
}

Task<Result<Token>> Credentials::ask(HttpRequest request) {
  const auto response = co_await lane_.send(std::move(request));
  if (!response) co_return std::unexpected(response.error());
  if (!response->ok()) token_.heed(*response);
  co_return read_token(*response, loop_.now());
}

// IAM's generateAccessToken and a token-url answer alike.
Task<Result<Token>> Credentials::trade(Result<Token> own, std::string url, std::string body) {
  if (!own) co_return own;
  const auto text = co_await body_of(
      {.method = "POST",
       .url = std::move(url),
       .headers = {{"Authorization", "Bearer " + own->value}, {"Content-Type", "application/json"}},
       .body = std::move(body)});
  if (!text) co_return std::unexpected(text.error());
  const Json reply = parse_json(*text).value_or(Json());
  const std::string_view token = text_at(reply, {"accessToken"});
  const auto expiry = parse_time(text_at(reply, {"expireTime"}));
  if (token.empty() || !expiry) co_return invalid("the reply lacks accessToken or expireTime");
  co_return Token{std::string(token), std::max(*expiry, loop_.now()) - loop_.now()};
}

Task<Result<std::string>> Credentials::body_of(HttpRequest request) {
  auto response = co_await lane_.send(std::move(request));
  if (!response) co_return std::unexpected(response.error());
  if (!response->ok()) co_return std::unexpected(error_of(*response));
  co_return std::move(response->body);
}

}  // namespace bellows::gce
