#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "control/inputs.h"

namespace bellows::bench {

inline constexpr Instant kStart{1'800'000'000s};
inline constexpr int kPodsPerNode = 30;

// How a cluster differs from that of the outside benchmark.
struct Variety {
  std::string_view name;
  int groups = 18;
  int namespaces = 1;
  bool own_shapes = false;  // No two pods have the same labels or requests.
  bool all_apart = false;   // Every app has anti-affinity, where usually one in ten has.
  bool stateful = false;    // Every app has a budget, and one in five a volume for each pod.
};

// The inputs that describe a large cluster to the core.
class LargeCluster {
 public:
  // The pods request this share of the nodes' CPU.
  LargeCluster(const Variety& variety, int nodes, double fullness);

  void list(const std::function<void(Input)>& observe) const;

  Node node(int index) const;
  Pod running_pod(int layer, int node_index) const;
  Group& group(const GroupId& id);

 private:
  const Group& group_of(int node_index) const { return groups_[node_index % groups_.size()]; }
  int app_of(int layer, int node_index) const;
  void list_app(const Pod& first, const std::function<void(Input)>& observe) const;

  Variety variety_;
  int nodes_;
  double fullness_;
  std::vector<Group> groups_;
};

}  // namespace bellows::bench
