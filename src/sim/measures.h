#pragma once

#include <vector>

#include "base/time.h"

namespace bellows::sim {

// What became of the pods so far. DaemonSet pods are left out.
struct PodMeasures {
  int running = 0;
  int waiting = 0;
  int evicted = 0;    // By the autoscaler.
  int preempted = 0;  // By the scheduler.
  int killed = 0;     // With their machine or Node.

  // For each pod that the scheduler has bound, in that order: how long it had no node.
  std::vector<Duration> waits;
  double waiting_seconds = 0;  // Summed over all pods, with those that never got a node.

  Duration wait_at(double quantile) const;  // 0.5 for the median, 1 for the longest.
};

// What the machines have come to so far. One is paid for from its order until it is gone or off.
struct MachineMeasures {
  int count = 0;
  int peak = 0;
  int bought = 0;   // Created or started after the beginning.
  int removed = 0;  // Deleted or stopped, by anyone.
  double hours = 0;
  double hourly_cost = 0;
  double cost = 0;
};

struct Measures {
  PodMeasures pods;
  MachineMeasures machines;
  int nodes = 0;  // Node objects, in whatever state and group.
};

}  // namespace bellows::sim
