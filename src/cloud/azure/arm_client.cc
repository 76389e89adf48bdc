#include "cloud/azure/arm_client.h"

#include "cloud/azure/errors.h"
#include "cloud/azure/url.h"
#include "net/audience.h"

namespace bellows::azure {
namespace {

constexpr std::size_t kCallsAtOnce = 8;  // Of one kind.
constexpr int kMostPages = 1000;
constexpr Duration kUsualThrottle = 10s;
constexpr Duration kLongestThrottle = 1h;

// ARM's budgets for one principal. The short delay hands every Retry-After to the gate.
constexpr LanePolicy kReads = {
    .concurrency = 64, .per_second = 25, .burst = 250, .attempts = 3, .longest_delay = 900ms};
constexpr LanePolicy kWrites = {.concurrency = 64, .per_second = 10, .burst = 200};

}  // namespace

ArmClient::Gate::Gate(EventLoop& loop) : places(loop, kCallsAtOnce) {}

ArmClient::ArmClient(HttpClient& http, const Config& config)
    : loop_(http.loop()),
      config_(config),
      credentials_(loop_, config),
      reads_(http, kReads),
      writes_(http, kWrites),
      subscription_(config.subscription) {}

Task<Result<>> ArmClient::find_subscription() {
  if (!subscription_.empty()) co_return {};
  const auto found = co_await credentials_.find_subscription();
  if (!found) co_return std::unexpected(found.error());
  subscription_ = *found;
  co_return {};
}

std::string ArmClient::subscription_url(const std::string& endpoint) const {
  return fmt::format("{}/subscriptions/{}", endpoint, url_escape(subscription_));
}

std::string ArmClient::group_url() const {
  return fmt::format("{}/resourceGroups/{}?api-version={}", subscription_url(config_.endpoints.arm),
                     url_escape(config_.resource_group), is_stack() ? "2018-05-01" : "2021-04-01");
}

std::string ArmClient::compute_url(std::string_view path, Query query) const {
  query.emplace_back("api-version", is_stack() ? "2019-07-01" : "2024-11-01");
  return fmt::format("{}/resourceGroups/{}/providers/Microsoft.Compute/{}?{}",
                     subscription_url(config_.endpoints.arm), url_escape(config_.resource_group),
                     path, encode_query(query));
}

std::string ArmClient::catalog_url(std::string_view path, Query query) const {
  query.emplace_back("api-version", is_stack() ? "2017-12-01" : "2021-07-01");
  return fmt::format("{}/providers/Microsoft.Compute/{}?{}",
                     subscription_url(config_.endpoints.arm), path, encode_query(query));
}

std::string ArmClient::cluster_url(std::string_view group, std::string_view path) const {
  return fmt::format(
      "{}/resourceGroups/{}/providers/Microsoft.ContainerService/managedClusters/"
      "{}?api-version=2025-10-01",
      subscription_url(config_.endpoints.aks), url_escape(group), path);
}

Task<Result<Reply>> ArmClient::send(Call call) {
  const Result<> trusted = check_audience(call.url, {config_.endpoints.arm, config_.endpoints.aks});
  if (!trusted) co_return std::unexpected(trusted.error());
  Gate& gate = gates_.try_emplace(call.kind, loop_).first->second;
  const auto place = co_await gate.places.acquire();
  if (loop_.now() < gate.shut_until) co_return std::unexpected(gate.refusal);

  HttpRequest request{
      .method = call.method, .url = call.url, .headers = {{"User-Agent", config_.user_agent}}};
  if (call.kind == CallKind::kSizes) request.timeout = 2min;
  if (!call.if_match.empty()) request.headers["If-Match"] = call.if_match;
  if (!call.body.is_null()) {
    request.headers["Content-Type"] = "application/json";
    request.body = to_text(call.body);
  }
  ++calls_sent_;
  HttpLane& lane = call.method == "GET" ? reads_ : writes_;
  auto response = co_await send_as_bearer(credentials_.token(), lane, std::move(request));
  if (!response) co_return std::unexpected(response.error());

  if (response->status == 429) {
    const Instant now = loop_.now();
    const Duration wait =
        std::min(retry_after(*response, now).value_or(kUsualThrottle), kLongestThrottle);
    gate.shut_until = std::max(gate.shut_until, now + wait);
    gate.refusal = error_of(*response);
    gate.refusal.message = fmt::format("throttled by Azure until {}", format_time(gate.shut_until));
    co_return std::unexpected(gate.refusal);
  }
  if (!response->ok()) co_return std::unexpected(error_of(*response));
  Json body = parse_json(std::exchange(response->body, {})).value_or(Json());
  co_return Reply{std::move(*response), std::move(body)};
}

Task<Result<>> ArmClient::list(CallKind kind, std::string url,
                               std::function<void(const Json&)> on_item) {
  for (int page = 0; page < kMostPages; ++page) {
    const auto reply = co_await send({.kind = kind, .url = url});
    if (!reply) co_return std::unexpected(reply.error());
    // A garbled page must not pass for an empty list.
    if (!value_at(reply->body, {"value"}).is_array()) {
      co_return fail(ErrorKind::kUnavailable, "Azure's reply is not a list");
    }
    for (const Json& item : items_at(reply->body, {"value"})) on_item(item);
    const std::string_view next = text_at(reply->body, {"nextLink"});
    if (next.empty()) co_return {};
    url = escape_spaces(next);
  }
  co_return fail(ErrorKind::kUnavailable, "a list did not end within {} pages", kMostPages);
}

bool ArmClient::is_throttled(CallKind kind) const {
  const auto gate = gates_.find(kind);
  return gate != gates_.end() && loop_.now() < gate->second.shut_until;
}

Task<> wait_for_budget(EventLoop& loop, TokenBucket& budget) {
  if (const Duration wait = budget.take(loop.now()); wait > 0s) co_await loop.sleep(wait);
}

}  // namespace bellows::azure
