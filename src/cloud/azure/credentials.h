#pragma once

#include <string>

#include "cloud/azure/config.h"
#include "cloud/common/oauth.h"

namespace bellows::azure {

// Fails if a file that the identity needs cannot be used. It sends nothing.
Result<> check_identity(const Config& config);

// Keeps one access token for ARM, and renews it before it expires.
class Credentials {
 public:
  Credentials(EventLoop& loop, const Config& config);

  Renewed<std::string>& token() { return token_; }

  // The subscription of the machine that we run on.
  Task<Result<std::string>> find_subscription();

 private:
  Task<Result<Token>> fetch();

  EventLoop& loop_;
  const Config& config_;
  HttpClient http_;  // Its own: a replica that may not write must still POST for a token.
  HttpLane lane_;
  Renewed<std::string> token_;
};

}  // namespace bellows::azure
