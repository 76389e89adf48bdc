#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "cloud/provider.h"
#include "control/autoscaler.h"
#include "daemon/report/health.h"

namespace bellows {

struct MonitorOptions {
  std::string address = ":8085";
  HealthLimits health;
  bool per_group_metrics = false;
  bool removal_latency = false;
  bool serve_snapshot = false;
};

// Serves /metrics, /health-check and /snapshotz from threads of its own, so that no client can
// hold up the event loop. Its methods belong to the loop's thread.
class Monitor {
 public:
  // Is called from a server thread, and must run the job on the loop's thread.
  using Post = std::function<void(std::function<void()> job)>;

  // Fails if the address cannot be bound. The autoscaler is only read, by posted jobs, and must
  // outlive the monitor.
  static Result<std::unique_ptr<Monitor>> start(const MonitorOptions& options,
                                                const ClusterLimits& limits,
                                                const Autoscaler& autoscaler, Post post);
  ~Monitor();

  int port() const;

  // Starts the health check's clocks. Until then this is a standby, which is always healthy.
  void lead();

  // After every step, with how long it took.
  void stepped(const Decisions& decisions, Duration took, Instant now);

  // Sets the gauges. Once a second or so is often enough.
  void show(const Status& status);

  void called(const CloudCall& call);

 private:
  struct Parts;
  explicit Monitor(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
