#include "cloud/gce/compute_client.h"

#include <random>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "cloud/gce/errors.h"

namespace bellows::gce {
namespace {

constexpr int kMostPages = 1000;
constexpr int kAttempts = 3;
constexpr Duration kLatestRepeat = 10s;  // The read that a write rests on must stay fresh.
constexpr Duration kLongestWait = 150s;  // Google answers a wait within two minutes.
constexpr Duration kLongestThrottle = 1h;

constexpr LanePolicy kReads = {.concurrency = 16, .per_second = 20, .burst = 800, .attempts = 1};
constexpr LanePolicy kWrites = {.concurrency = 16, .per_second = 10, .burst = 200, .attempts = 1};
constexpr LanePolicy kWaits = {.concurrency = 256, .per_second = 20, .burst = 200, .attempts = 1};

// A UUID of version 4.
std::string new_request_id() {
  return Uid{(random_bits() & ~0xf000ULL) | 0x4000, (random_bits() >> 2) | (1ULL << 63)}.text();
}

// As upstream's metric names a call: "instance_group_managers/create_instances".
std::string endpoint_of(std::string_view url) {
  const auto path = split(resource_path(url.substr(0, url.find('?'))), '/');
  const std::size_t at = path.size() > 2 && path[2] == "global" ? 3 : 4;  // The collection.
  if (path.size() <= at) return "regions/get";
  const std::size_t rest = path.size() - at;
  const std::string_view verb = rest == 1 ? "list" : rest == 2 ? "get" : path.back();
  std::string endpoint = path[at] == "operations" ? "zone_" : "";
  for (const char c : fmt::format("{}/{}", path[at], verb)) {
    if (absl::ascii_isupper(c)) endpoint += '_';
    endpoint += absl::ascii_tolower(c);
  }
  return endpoint;
}

}  // namespace

std::uint64_t random_bits() {
  thread_local std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

ComputeClient::ComputeClient(HttpClient& http, Config config)
    : loop_(http.loop()),
      config_(std::move(config)),
      credentials_(loop_, config_),
      reads_{{http, kReads}},
      writes_{{http, kWrites}},
      waits_{{http, kWaits}} {}

Task<Result<Zone>> ComputeClient::find_home() {
  for (const auto& [value, path, key] :
       {std::tuple(&config_.project, "project/project-id", "project-id"),
        std::tuple(&config_.zone, "instance/zone", "local-zone")}) {
    if (!value->empty()) continue;
    auto told = co_await credentials_.metadata(path);
    if (told && !is_project(last_segment(*told))) told = invalid("{} is malformed", path);
    if (!told) co_return within(fmt::format("--cloud-config gives no {}", key), told.error());
    *value = last_segment(*told);
  }
  co_return Zone{config_.project, config_.zone};
}

HttpRequest ComputeClient::request(std::string method, std::string_view path, Query query) const {
  query.emplace_back("prettyPrint", "false");
  return {.method = std::move(method),
          .url = fmt::format("{}{}?{}", config_.compute_url, path, encode_query(query)),
          .headers = {{"User-Agent", config_.user_agent}}};
}

Task<Result<Json>> ComputeClient::get(std::string path) {
  co_return co_await send(reads_, request("GET", path, {}));
}

Task<Result<>> ComputeClient::list(std::string method, std::string path, std::string key,
                                   std::function<void(const Json&)> on_item) {
  std::string token;
  for (int page = 0; page < kMostPages; ++page) {
    HttpRequest next = request(method, path, {{"pageToken", token}});
    next.passes_fence = true;
    const auto reply = co_await send(reads_, std::move(next));
    if (!reply) co_return std::unexpected(reply.error());
    // An empty list is left out, but a garbled one must not pass for empty.
    if (const Json& items = value_at(*reply, {key}); !items.is_null() && !items.is_array()) {
      co_return fail(ErrorKind::kUnavailable, "Google's reply is not a list");
    }
    for (const Json& item : items_at(*reply, {key})) on_item(item);
    token = text_at(*reply, {"nextPageToken"});
    if (token.empty()) co_return {};
  }
  co_return fail(ErrorKind::kUnavailable, "a list did not end within {} pages", kMostPages);
}

Task<Result<Json>> ComputeClient::write(std::string path, Json body, Query query) {
  query.emplace_back("requestId", new_request_id());
  HttpRequest post = request("POST", path, std::move(query));
  if (!body.is_null()) {
    post.headers["Content-Type"] = "application/json";
    post.body = to_text(body);
  }
  co_return co_await send(writes_, std::move(post));
}

Task<Result<Json>> ComputeClient::wait_for(Zone zone, Json operation) {
  const std::string name = url_escape(text_at(operation, {"name"}));
  HttpRequest wait = request("POST", fmt::format("{}/operations/{}/wait", zone.path(), name), {});
  wait.timeout = kLongestWait;
  wait.passes_fence = true;
  RetryDelay delay(100ms, 5s);
  while (text_at(operation, {"status"}) != "DONE") {
    auto reply = co_await send(waits_, wait);
    if (reply) {
      operation = *std::move(reply);
    } else if (const ErrorKind kind = reply.error().kind;
               kind != ErrorKind::kThrottled && kind != ErrorKind::kUnavailable) {
      co_return reply;
    }
    if (text_at(operation, {"status"}) != "DONE") co_await loop_.sleep(delay.next());
  }
  co_return operation;
}

// Every call is safe to repeat: it either reads, or has a request ID.
Task<Result<Json>> ComputeClient::send(Gate& gate, HttpRequest request) {
  const Instant deadline = loop_.now() + kLatestRepeat;
  RetryDelay delay(200ms, 1s);
  auto reply = co_await attempt(gate, request);
  for (int attempts = 1; attempts < kAttempts && loop_.now() < deadline; ++attempts) {
    if (reply || reply.error().kind != ErrorKind::kUnavailable) break;
    co_await loop_.sleep(delay.next());
    // A later refusal does not show that the first attempt had no effect.
    if (auto again = co_await attempt(gate, request)) reply = std::move(again);
  }
  co_return reply;
}

Task<Result<Json>> ComputeClient::attempt(Gate& gate, HttpRequest request) {
  if (loop_.now() < gate.shut_until) co_return std::unexpected(gate.refusal);
  const std::string endpoint = endpoint_of(request.url);
  const Instant began = loop_.now();
  const auto response =
      co_await send_as_bearer(credentials_.token(), gate.lane, std::move(request));
  auto reply = response ? outcome_of(gate, *response) : std::unexpected(response.error());
  const std::string status = reply ? "success" : reply.error().code;
  observer_(
      {"gce", endpoint, status.empty() ? std::string_view("error") : status, loop_.now() - began});
  co_return reply;
}

Result<Json> ComputeClient::outcome_of(Gate& gate, const HttpResponse& response) const {
  const Instant now = loop_.now();
  if (response.ok()) {
    if (now >= gate.shut_until) gate.silence.reset();
    auto body = parse_json(response.body);
    if (body && body->is_object()) return body;
    return fail(ErrorKind::kUnavailable, "Google's reply is not a JSON object");
  }

  Error error = error_of(response);
  if (error.kind != ErrorKind::kThrottled) return std::unexpected(std::move(error));
  if (now >= gate.shut_until) {
    const Duration asked = std::min(retry_after(response, now).value_or(0s), kLongestThrottle);
    gate.shut_until = now + std::max(asked, gate.silence.next());
    gate.refusal = within("throttled by Google", std::move(error)).error();
  }
  return std::unexpected(gate.refusal);
}

}  // namespace bellows::gce
