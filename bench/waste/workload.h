#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// The workloads of the waste test, as plain values that a real cluster or a simulated one can run.
namespace bellows::bench {

// Dollars an hour. The test keeps its own rates, so that no contestant is its own judge.
inline double list_price(double cores, double gib) { return 0.0365 * cores + 0.0033 * gib; }

struct WasteGroup {
  std::string name;
  int cores = 0;
  int gib = 0;
  Duration boot{};  // From an order to a Ready node.

  double price() const { return list_price(cores, gib); }
};

struct WasteApp {
  std::string name;
  int millicores = 0;
  int mib = 0;
  bool is_one_to_a_node = false;
  int peak = 0;  // Replicas.
  int trough = 0;

  double pod_price() const { return list_price(millicores / 1000.0, mib / 1024.0); }
};

struct WasteWorkload {
  struct Step {
    Duration at;  // Since the first step.
    std::size_t app = 0;
    int replicas = 0;
  };

  std::string_view mix;
  std::string name;                // "standard:1"
  std::vector<WasteGroup> groups;  // Each starts at zero.
  std::vector<WasteApp> apps;
  std::vector<Step> rise;   // In order. They bring each app from nothing to its peak.
  bool is_backlog = false;  // The autoscaler starts only once all pods wait.

  // The price of the nodes over that of the pods' requests, less one.
  double waste(double node_price, int WasteApp::* replicas) const;
};

inline constexpr Duration kScaleDownTimers = 2s;
inline constexpr Duration kStillness = 20s;  // Of the groups' sizes, before waste is read.
inline constexpr Duration kLongestPhase = 10min;
inline constexpr int kGroupMaximum = 500;

// From a list such as "standard:1,rollout:1-20". A mix without seeds gets seed 1, and the mix "all"
// stands for each in turn.
Result<std::vector<WasteWorkload>> make_workloads(std::string_view cases);

}  // namespace bellows::bench
