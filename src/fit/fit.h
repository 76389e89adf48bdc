#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "fit/refusal.h"
#include "model/cluster.h"

namespace bellows {

// Answers as the scheduler's filters would, for the placement as it stands at each call.
// Cheap to make. The placement is the cluster's own or a snapshot of it.
class Fit {
 public:
  Fit(const Cluster& cluster, Placement& placement);

  bool fits(const Shape& shape, NodeId node);
  std::optional<Refusal> refusal(const Shape& shape, NodeId node);

  // The first allowed node that fits, going round from `start`. Many nodes are ruled out far
  // faster by `skipped` than by `allowed`.
  std::optional<NodeId> find(const Shape& shape, absl::FunctionRef<bool(NodeId)> allowed,
                             NodeId start = {}, const NodeSet& skipped = {});
  std::vector<NodeId> find_all(const Shape& shape);

 private:
  struct Filters;

  // Those of the last shape asked about are kept until something changes.
  const Filters& filters(const Shape& shape);

  const Cluster* cluster_;
  Placement* placement_;
  std::shared_ptr<const Filters> last_;
};

// Whether the DaemonSet controller would put a pod of this shape on the node.
bool daemon_runs_on(const PodShape& shape, const Node& node);

}  // namespace bellows
