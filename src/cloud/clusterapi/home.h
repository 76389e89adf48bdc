#pragma once

#include <optional>
#include <string>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "cloud/clusterapi/inventory.h"

namespace bellows::clusterapi {

// Which of the management cluster's Clusters is the workload cluster: the first that is found to
// have a Machine among its Nodes.
class Home {
 public:
  // Each says whether the groups are worth another look.
  bool note_node(const ProviderId& id);
  bool look_in(const Inventory& inventory, const GroupId& id);

  // Empty unless the group is known to be another Cluster's.
  std::string why_foreign(const Scalable& group) const;

 private:
  std::optional<std::pair<Symbol, Symbol>> cluster_;  // Namespace and name.
  absl::flat_hash_set<ProviderId> nodes_;             // Kept until it is found.
};

}  // namespace bellows::clusterapi
