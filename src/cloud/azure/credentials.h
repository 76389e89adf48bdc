#pragma once

#include <optional>
#include <string>

#include "cloud/azure/config.h"
#include "net/retry.h"

namespace bellows::azure {

// Fails if a file that the identity needs cannot be used. It sends nothing.
Result<> check_identity(const Config& config);

// Keeps one access token for ARM, and renews it before it expires.
class Credentials {
 public:
  Credentials(EventLoop& loop, const Config& config);

  Task<Result<std::string>> token();
  void reject(const std::string& token);  // ARM refused it, so the next call fetches another.

  // The subscription of the machine that we run on.
  Task<Result<std::string>> find_subscription();

 private:
  Task<Result<>> renew();

  EventLoop& loop_;
  const Config& config_;
  HttpClient http_;  // Its own: a replica that may not write must still POST for a token.
  HttpLane lane_;
  Semaphore renewing_;

  std::string token_;
  Instant expires_;
  Instant ask_at_;  // When to renew the token or, after a failure, to try again.
  Error failure_;
  RetryDelay delay_{1s, 1min};
};

}  // namespace bellows::azure
