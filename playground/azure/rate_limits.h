#pragma once

#include <map>
#include <optional>
#include <string>

#include "playground/azure/calls.h"

namespace bellows::arm {

// The token buckets that Microsoft publishes for ARM, Compute and AKS.
class RateLimits {
 public:
  // Takes a token from each bucket that the call needs, or says how many seconds to wait.
  std::optional<int> charge(const Call& call);

 private:
  struct Bucket {
    double spent = 0;
    Instant updated;
  };

  std::map<std::string, Bucket> buckets_;
};

}  // namespace bellows::arm
