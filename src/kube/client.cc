#include "kube/client.h"

#include <array>

#include <spdlog/spdlog.h>

#include "kube/envelope.h"
#include "net/encoding.h"

namespace bellows {
namespace {

constexpr int kPageSize = 500;
constexpr int kEditAttempts = 8;
constexpr std::size_t kMaxBodyBytes = std::size_t{256} << 20;

// A watch may be silent for a minute, so its connection is tested by a request beside it.
constexpr Duration kQuietBeforeProbe = 10s;
constexpr Duration kTimeToAnswerProbe = 5s;

std::string method_of(std::string_view verb) {
  if (verb == "create") return "POST";
  if (verb == "update") return "PUT";
  if (verb == "patch") return "PATCH";
  return verb == "delete" ? "DELETE" : "GET";
}

HttpRequest request_for(const ApiCall& call, const std::string& user_agent) {
  HttpRequest request{.method = method_of(call.verb),
                      .url = call.path.url() + (call.query.empty() ? "" : "?") + call.query,
                      .body = call.body,
                      .timeout = call.timeout,
                      .silence_limit = call.silence_limit,
                      .max_body = kMaxBodyBytes,
                      .passes_fence = call.lane == ApiCall::Lane::kLease,
                      .is_report = call.lane == ApiCall::Lane::kReports,
                      .on_data = call.on_data};
  request.headers["User-Agent"] = user_agent;
  request.headers["Accept"] = call.accept == Wire::kJson
                                  ? "application/json"
                                  : "application/vnd.kubernetes.protobuf, application/json";
  if (request.method != "GET") request.headers["Content-Type"] = call.content_type;
  return request;
}

// Admission and the eviction API refuse with a 403 too, which no rule would cure. An authorizer
// says that a user "cannot" do something, and a proxy sends no Status.
bool lacks_rule(const Error& refusal) {
  return refusal.message.contains(" cannot ") || refusal.message.starts_with("HTTP 403");
}

Error refusal_of(const ApiCall& call, const HttpResponse& response) {
  Error error = read_status(response.status, response.body).error();
  if (response.status == 401) {
    error.code = kUnauthorized;
    error.message = "the API server does not accept our credentials: " + error.message;
  } else if (response.status == 403 && !call.path.resource.plural.empty() && lacks_rule(error)) {
    const bool follows = call.lane == ApiCall::Lane::kWatch;
    error.message += "; grant it with " + call.path.rule(follows ? "list, watch" : call.verb);
  } else if (response.status == 410) {
    error.code = kExpired;
  }
  return error;
}

ApiCall list_call(const ApiSelection& selection, Query query, ApiCall::Lane lane) {
  query.insert(query.begin(),
               {{"labelSelector", selection.labels}, {"fieldSelector", selection.fields}});
  return {.verb = "list",
          .path = {selection.resource, selection.ns},
          .query = encode_query(query),
          .accept = selection.wire,
          .lane = lane,
          .timeout = 70s};  // The server gives up after 60.
}

}  // namespace

struct KubeClient::Parts {
  Parts(HttpClient& client, std::unique_ptr<Credentials> identity, KubeClientOptions given)
      : http(client), credentials(std::move(identity)), options(std::move(given)) {}

  // Any status will do. With none, HttpClient ends the streams of a connection that is silent.
  Task<> probe_when_quiet() {
    EventLoop& loop = http.loop();
    while (true) {
      co_await loop.sleep(heard_at + kQuietBeforeProbe - loop.now());
      if (loop.now() < heard_at + kQuietBeforeProbe) continue;
      HttpRequest probe{.url = "/version",
                        .headers = {{"User-Agent", options.user_agent}},
                        .timeout = kTimeToAnswerProbe};
      auto request = co_await credentials->sign(std::move(probe));
      if (request) std::ignore = co_await http.send(*std::move(request));
      heard_at = loop.now();
    }
  }

  HttpClient& http;
  std::unique_ptr<Credentials> credentials;
  KubeClientOptions options;

  // In the order of ApiCall::Lane. As in client-go, the Lease and the watches are not rationed.
  std::array<HttpLane, 4> lanes = {
      HttpLane(http, {.concurrency = 32, .per_second = options.qps, .burst = options.burst}),
      HttpLane(http, {.concurrency = 4, .per_second = options.qps, .burst = options.burst}),
      HttpLane(http, {.concurrency = 2, .attempts = 1}),
      HttpLane(http, {.concurrency = 4096, .attempts = 2, .first_delay = 100ms})};

  Instant heard_at = http.loop().now();
  Scope probing;
};

Result<std::unique_ptr<KubeClient>> KubeClient::connect(HttpClient& http, ClusterSource source,
                                                        KubeClientOptions options) {
  auto credentials = Credentials::load(http.loop(), std::move(source));
  if (!credentials) return std::unexpected(credentials.error());
  auto parts = std::make_unique<Parts>(http, *std::move(credentials), std::move(options));
  return std::unique_ptr<KubeClient>(new KubeClient(std::move(parts)));
}

KubeClient::KubeClient(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
KubeClient::~KubeClient() = default;

Task<Result<HttpResponse>> KubeClient::send(ApiCall call) {
  HttpLane& lane = parts_->lanes.at(static_cast<std::size_t>(call.lane));
  // Only HTTP/2, which needs TLS, would put the probe on the watch's connection.
  if (call.verb == "watch" && parts_->probing.size() == 0 && server().starts_with("https:")) {
    parts_->probing.spawn(parts_->probe_when_quiet());
  }
  for (bool is_first = true;; is_first = false) {
    auto request =
        co_await parts_->credentials->sign(request_for(call, parts_->options.user_agent));
    if (!request) co_return std::unexpected(request.error());
    auto response = co_await lane.send(*std::move(request), call.retry);
    if (response) parts_->heard_at = loop().now();
    if (spdlog::should_log(spdlog::level::trace)) {
      spdlog::trace("{} {}: {}", call.verb, call.path.url(), response ? response->status : 0);
    }
    if (!response || response->ok()) co_return response;
    if (response->status != 401 || !is_first)
      co_return std::unexpected(refusal_of(call, *response));
    parts_->credentials->invalidate();
  }
}

Task<Result<Json>> KubeClient::send_json(ApiCall call) {
  const auto response = co_await send(std::move(call));
  if (!response) co_return std::unexpected(response.error());
  auto json = parse_json(response->body);
  if (json && json->is_object()) co_return json;
  co_return fail(ErrorKind::kUnavailable, "the API server's answer is not a JSON object");
}

Task<Result<Json>> KubeClient::get(ApiPath path) {
  return send_json({.verb = "get", .path = std::move(path)});
}

Task<Result<Json>> KubeClient::create(ApiPath collection, const Json& object) {
  return send_json({.verb = "create", .path = std::move(collection), .body = to_text(object)});
}

Task<Result<Json>> KubeClient::update(ApiPath path, const Json& object) {
  return send_json({.verb = "update", .path = std::move(path), .body = to_text(object)});
}

Task<Result<Json>> KubeClient::patch(ApiPath path, const Json& merge_patch) {
  return send_json({.verb = "patch",
                    .path = std::move(path),
                    .body = to_text(merge_patch),
                    .content_type = "application/merge-patch+json"});
}

Task<Result<Json>> KubeClient::remove(ApiPath path, const Json& delete_options) {
  return send_json({.verb = "delete", .path = std::move(path), .body = to_text(delete_options)});
}

Task<Result<Json>> KubeClient::modify(ApiPath path, Edit edit, ApiCall::Lane lane) {
  RetryDelay delay(10ms, 1s);
  for (int attempt = 1;; ++attempt) {
    auto object = co_await send_json({.verb = "get", .path = path, .lane = lane});
    if (!object) co_return object;
    Json edited = *object;
    if (auto done = edit(edited); !done) co_return std::unexpected(done.error());
    if (edited == *object) co_return object;

    object =
        co_await send_json({.verb = "update", .path = path, .body = to_text(edited), .lane = lane});
    if (object || object.error().kind != ErrorKind::kConflict || attempt == kEditAttempts) {
      co_return object;
    }
    co_await loop().sleep(delay.next());
  }
}

Task<Result<std::string>> KubeClient::list(ApiSelection selection, Visitor visit,
                                           ApiCall::Lane lane) {
  ListPage page;
  do {
    auto read = co_await list_page(selection, page.next, visit, lane);
    if (!read) co_return std::unexpected(read.error());
    page = *std::move(read);
  } while (!page.next.empty());
  co_return page.version;
}

Task<Result<ListPage>> KubeClient::list_page(ApiSelection selection, std::string next,
                                             Visitor visit, ApiCall::Lane lane) {
  const Query query = {{"limit", std::to_string(kPageSize)}, {"continue", std::move(next)}};
  const auto response = co_await send(list_call(selection, query, lane));
  if (!response) co_return std::unexpected(response.error());
  co_return read_list(response->body, visit);
}

Task<Result<ListPage>> KubeClient::list_cached(ApiSelection selection, std::string version,
                                               Visitor visit) {
  ListReader reader;
  Result<> read;
  ApiCall call =
      list_call(selection,
                {{"resourceVersion", std::move(version)}, {"resourceVersionMatch", "NotOlderThan"}},
                ApiCall::Lane::kWatch);
  call.on_data = [&](std::string_view bytes) {
    read = reader.feed(bytes, visit);
    return read.has_value();
  };
  const auto response = co_await send(std::move(call));
  if (!response) co_return std::unexpected(response.error());
  if (!read) co_return std::unexpected(read.error());
  co_return reader.finish();
}

Task<Result<std::vector<Json>>> KubeClient::list(ApiSelection selection) {
  selection.wire = Wire::kJson;
  std::vector<Json> objects;
  std::optional<Error> damage;
  const auto listed = co_await list(std::move(selection), [&](const RawObject& raw) {
    auto object = parse_json(raw.bytes);
    if (object) {
      objects.push_back(*std::move(object));
    } else {
      damage = object.error();
    }
  });
  if (!listed) co_return std::unexpected(listed.error());
  if (damage) co_return within("an object of the list", *damage);
  co_return objects;
}

Task<Result<std::vector<std::string>>> KubeClient::versions(std::string group) {
  const auto answer = co_await get({.resource = {.group = std::move(group)}});
  if (!answer) co_return std::unexpected(answer.error());
  std::vector<std::string> names;
  for (const Json& entry : items_at(*answer, {"versions"})) {
    names.emplace_back(entry.is_string() ? text_at(entry, {}) : text_at(entry, {"version"}));
  }
  const auto preferred = text_at(*answer, {"preferredVersion", "version"});
  if (std::erase(names, preferred) > 0) names.emplace(names.begin(), preferred);
  co_return names;
}

Task<Result<std::vector<ServedResource>>> KubeClient::resources(std::string group,
                                                                std::string version) {
  const auto answer = co_await get({.resource = {std::move(group), std::move(version)}});
  if (!answer) co_return std::unexpected(answer.error());
  std::vector<ServedResource> served;
  for (const Json& entry : items_at(*answer, {"resources"})) {
    served.push_back({.plural = std::string(text_at(entry, {"name"})),
                      .kind = std::string(text_at(entry, {"kind"})),
                      .namespaced = bool_at(entry, {"namespaced"}).value_or(false)});
  }
  co_return served;
}

EventLoop& KubeClient::loop() const { return parts_->http.loop(); }

const std::string& KubeClient::server() const { return parts_->credentials->server(); }

}  // namespace bellows
