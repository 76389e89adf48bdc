#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "control/autoscaler.h"
#include "sim/measures.h"

namespace bellows::sim::whatif {

// What one history came to.
struct Run {
  // Of one slice of time. Nodes are machines that are paid for.
  struct Sample {
    Duration end;
    std::map<GroupId, double> nodes;  // On average.
    double hourly_cost = 0;           // Likewise.
    double cores_offered = 0;         // At its end.
    double cores_requested = 0;
    int waiting = 0;  // The most at once.
    int evictions = 0;
  };
  struct OfGroup {
    Price price;
    int nodes = 0;
    int peak = 0;
    double hours = 0;
    double cost = 0;
  };
  struct OfWorkload {
    int waited = 0;
    Duration longest_wait = 0s;
    int evictions = 0;
    int waiting = 0;  // At the end.
    std::string why_waiting;
  };

  std::string title;
  Duration length;
  std::vector<Sample> samples;
  std::map<GroupId, OfGroup> groups;
  std::map<ScopedName, OfWorkload> workloads;  // Those that waited or were evicted.
  int peak_nodes = 0;
  int added = 0;
  int removed = 0;
  double cpu_share = 0;  // Of what nodes offered, the part that pods requested.
  double memory_share = 0;

  // Its waits are of the pods that were found unschedulable, with those that still are.
  PodMeasures pods;
};

// Measures a history by what the core is told, so that a recorded one and a simulated one compare.
class Meter {
 public:
  static constexpr int kSlices = 288;

  Meter(Instant start, Duration length);

  // Call it before anything that happens at a later time. The core gives the prices.
  void advance_to(Instant now, const Autoscaler& core);

  void told(const Input& input);
  void decided(std::span<const Action> actions);
  void noticed(const Notice& notice);
  void answered(ActionId id, const Outcome& outcome);

  Run finish(const Autoscaler& core) &&;

 private:
  struct Seen {
    ScopedName workload;
    Shape shape;
    bool is_daemon = false;
    bool is_bound = false;
    std::optional<Instant> waiting_since;
  };

  void see(const Pod& pod);
  void forget_pod(Uid uid);
  void end_wait(Seen& pod);
  void count_nodes(const GroupId& group, int nodes);
  void close_slice(const Autoscaler& core);

  Instant start_;
  Instant now_;
  Run run_;
  Run::Sample slice_;  // Its nodes are in hours until it is closed.
  absl::flat_hash_map<Uid, Seen> pods_;
  absl::flat_hash_map<Uid, Resources> nodes_;
  std::map<ActionId, ScopedName> evicting_;
  Resources offered_;
  Resources requested_;
  std::array<double, 2> offered_hours_{};  // Of CPU and memory.
  std::array<double, 2> requested_hours_{};
  int node_count_ = 0;
};

}  // namespace bellows::sim::whatif
