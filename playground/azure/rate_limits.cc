#include "playground/azure/rate_limits.h"

#include <algorithm>
#include <cmath>

namespace bellows::arm {
namespace {

constexpr std::chrono::duration<double> kMinute = 1min;

struct Limit {
  std::string bucket;
  double size = 0;
  double refill_per_minute = 0;
};

// Per subscription, or per resource where that is the tighter. Listing a scale set's instances and
// acting on them have no published limit, and are charged as their nearest kin.
Limit service_limit(const Call& call) {
  switch (call.api) {
    case Api::kListScaleSets:
    case Api::kListInstances:
      return {"list scale sets", 1080, 360};
    case Api::kGetScaleSet:
      return {"get " + call.resource, 36, 12};
    case Api::kUpdateScaleSet:
      return {"update " + call.resource, 12, 4};
    case Api::kDeleteInstances:
    case Api::kDeallocateInstances:
    case Api::kStartInstances:
      return {"act on " + call.resource, 12, 4};
    case Api::kGetInstance:
    case Api::kGetVm:
      return {"get " + call.request.target, 36, 12};
    case Api::kListVms:
      return {"list VMs", 900, 300};
    case Api::kPollOperation:
      return {"poll " + call.request.target, 45, 15};
    case Api::kUpdateAgentPool:
      return {"put " + call.resource, 20, 1};
    default:
      return {fmt::format("other {}", std::to_underlying(call.api)), 60, 60};
  }
}

}  // namespace

std::optional<int> RateLimits::charge(const Call& call) {
  const Limit front = is_write(call.api) ? Limit{"writes", 200, 600} : Limit{"reads", 250, 1500};
  for (const Limit& limit : {front, service_limit(call)}) {
    Bucket& bucket = buckets_[limit.bucket];
    const double minutes = (call.time - std::exchange(bucket.updated, call.time)) / kMinute;
    bucket.spent = std::max(0.0, bucket.spent - (minutes * limit.refill_per_minute));
    const double lacking = bucket.spent + 1 - limit.size;
    if (lacking > 0) return static_cast<int>(std::ceil(60 * lacking / limit.refill_per_minute));
    ++bucket.spent;
  }
  return std::nullopt;
}

}  // namespace bellows::arm
