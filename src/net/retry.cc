#include "net/retry.h"

#include <algorithm>
#include <random>

#include <curl/curl.h>

#include "base/text.h"

namespace bellows {
namespace {

constexpr std::chrono::seconds kLongestRetryAfter = 24h;

bool is_safe_to_repeat(const HttpRequest& request, const Result<HttpResponse>& response) {
  const bool is_read = request.method == "GET";
  if (!response) {
    return response.error().kind == ErrorKind::kUnavailable &&
           (is_read || response.error().code == kNotSent);
  }
  return response->status == 429 ||
         (is_read && (response->status == 408 || response->status >= 500));
}

}  // namespace

Duration RetryDelay::next() {
  thread_local std::minstd_rand random{std::random_device{}()};
  const Duration full = std::exchange(next_, next_ > longest_ / 2 ? longest_ : next_ * 2);
  return Duration(std::uniform_int_distribution(full.count() / 2, full.count())(random));
}

TokenBucket::TokenBucket(double per_second, int burst) {
  const auto span_of = [&](int tokens) {
    const std::chrono::duration<double> seconds(per_second > 0 ? tokens / per_second : 0);
    return std::chrono::duration_cast<Duration>(std::min<decltype(seconds)>(seconds, 24h));
  };
  interval_ = span_of(1);
  reserve_ = span_of(std::max(burst, 1));
}

Duration TokenBucket::take(Instant now) {
  full_at_ = after(std::max(full_at_, now), interval_);
  return std::max<Duration>(full_at_ - now - reserve_, 0s);
}

std::optional<Duration> retry_after(const HttpResponse& response, Instant now) {
  const std::string text(response.header("retry-after"));
  auto seconds = parse_integer(text);
  if (!seconds) {
    const std::time_t date = curl_getdate(text.c_str(), nullptr);
    if (date < 0) return std::nullopt;
    seconds = date - to_unix_seconds(now);
  }
  return std::clamp(std::chrono::seconds(*seconds), 0s, kLongestRetryAfter);
}

ErrorKind error_kind_of(int status) {
  switch (status) {
    case 401:
    case 403:
      return ErrorKind::kForbidden;
    case 404:
      return ErrorKind::kNotFound;
    case 408:
      return ErrorKind::kUnavailable;
    case 409:
    case 412:
      return ErrorKind::kConflict;
    case 429:
      return ErrorKind::kThrottled;
    default:
      return status >= 400 && status < 500 ? ErrorKind::kInvalid : ErrorKind::kUnavailable;
  }
}

HttpLane::HttpLane(HttpClient& http, LanePolicy policy)
    : http_(http),
      policy_(policy),
      bucket_(policy.per_second, policy.burst),
      places_(http.loop(), policy.concurrency) {}

Task<Result<HttpResponse>> HttpLane::send(HttpRequest request, Retry retry) {
  EventLoop& loop = http_.loop();
  bool streamed = false;
  if (request.on_data) {
    request.on_data = [&streamed, take = std::move(request.on_data)](std::string_view bytes) {
      streamed = true;
      return take(bytes);
    };
  }

  RetryDelay delay(policy_.first_delay, policy_.longest_delay);
  for (int attempt = 1;; ++attempt) {
    auto permit = co_await places_.acquire();
    if (const Duration wait = bucket_.take(loop.now()); wait > 0s) co_await loop.sleep(wait);
    auto response = co_await http_.send(request);
    permit.reset();

    const Duration asked = response ? retry_after(*response, loop.now()).value_or(0s) : 0s;
    if (retry == Retry::kNever || attempt >= policy_.attempts || streamed ||
        !is_safe_to_repeat(request, response) || asked > policy_.longest_delay) {
      co_return response;
    }
    co_await loop.sleep(std::max(asked, delay.next()));
  }
}

}  // namespace bellows
