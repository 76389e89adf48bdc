#pragma once

#include <memory>
#include <string>

#include "cloud/provider.h"
#include "control/autoscaler.h"

namespace bellows {

// Upstream's metrics. Only text() may be called from another thread than the loop's.
class Metrics {
 public:
  Metrics(ClusterLimits limits, bool per_group, bool removal_latency);
  ~Metrics();

  void stepped(const Decisions& decisions, Duration took, Instant now);
  void show(const Status& status);
  void called(const CloudCall& call);

  // The Prometheus exposition. Until the first step it has only the process's own metrics, so
  // that a standby's zeros set off no alert.
  std::string text() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
