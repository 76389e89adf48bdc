#pragma once

#include <functional>
#include <string>

#include "base/time.h"
#include "kube/client.h"
#include "kube/events.h"

namespace bellows {

struct LeaseOptions {
  std::string name = "cluster-autoscaler";
  std::string identity;  // Empty for the host's name and a random suffix.
  Duration duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;

  Result<> check() const;  // Each of the three must be longer than the next.
};

// Leader election on a Lease, in client-go's record, by get, create and update alone.
// Only our own clock is trusted: a Lease has run out once it has been seen unchanged for long.
class Lease {
 public:
  Lease(KubeClient& client, std::string ns, LeaseOptions options);

  // Ends once the Lease is ours.
  Task<> acquire();

  // Renews it, and ends once it is lost or `safe_until` has passed. Calls back after each renewal.
  Task<> hold(std::function<void()> renewed);

  // Lets a standby take over at once. Does nothing if the Lease is not ours.
  Task<> release();

  // Nobody else can hold the Lease before this, with time to spare.
  Instant safe_until() const { return after(renewed_at_, options_.renew_deadline); }
  const std::string& identity() const { return options_.identity; }

  // What client-go records on a Lease that it has taken.
  KubeEvent became_leader() const;

 private:
  // False if someone else holds it.
  Task<Result<bool>> renew();
  Task<Result<bool>> try_to_take();

  Task<Result<>> write_claim(Json lease);
  Task<Result<Json>> call(const std::string& verb, const Json& lease);

  KubeClient& client_;
  LeaseOptions options_;
  ApiPath path_;
  Json seen_;        // As it was last read or written.
  Instant seen_at_;  // When its record last changed.
  Instant renewed_at_;
};

}  // namespace bellows
