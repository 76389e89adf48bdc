#pragma once

#include <cstddef>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "net/event_loop.h"
#include "net/http_client.h"

namespace bellows {

// Waits that double up to a limit, each shortened at random by up to half.
class RetryDelay {
 public:
  RetryDelay(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next();
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

class TokenBucket {
 public:
  TokenBucket(double per_second, int burst);  // A rate of 0 or less is no limit.

  // Takes a token, and says how long to wait before using it.
  Duration take(Instant now);

 private:
  Duration interval_;
  Duration reserve_;
  Instant full_at_;
};

// The Retry-After header, in seconds or as a date.
std::optional<Duration> retry_after(const HttpResponse& response, Instant now);

// The kind that a failing status usually means.
ErrorKind error_kind_of(int status);

struct LanePolicy {
  std::size_t concurrency = 16;
  double per_second = 0;  // 0 for no limit.
  int burst = 10;
  int attempts = 4;
  Duration first_delay = 200ms;
  Duration longest_delay = 10s;  // A longer Retry-After is handed to the caller instead.
};

enum class Retry {
  kIfSafe,  // After 429 or a request that never left; for GET, also after 408, 5xx or no answer.
  kNever,
};

// Requests that share one bound on concurrency, one rate and one way of retrying. Requests of one
// lane never wait for another's.
class HttpLane {
 public:
  HttpLane(HttpClient& http, LanePolicy policy);

  // The last attempt's outcome. A streamed request is not repeated once data has arrived.
  Task<Result<HttpResponse>> send(HttpRequest request, Retry retry = Retry::kIfSafe);

 private:
  HttpClient& http_;
  LanePolicy policy_;
  TokenBucket bucket_;
  Semaphore places_;
};

}  // namespace bellows
