#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cloud/azure/resources.h"
#include "model/identity.h"

namespace bellows::azure {

// Tells apart the scale sets of clusters that share a resource group, by the cluster's ID that
// aks-engine tags them with. Ours is the ID of those that have had a Node here.
class Kinship {
 public:
  void listed(const std::vector<Definition>& definitions);
  bool note_node(const ProviderId& id);  // Whether it is its scale set's first.

  // Empty unless the scale set is known to be another cluster's.
  std::string why_foreign(const Definition& definition) const;

 private:
  std::map<std::string, std::string> clusters_;  // By the scale set's canonical ID.
  std::set<std::string> with_nodes_;
};

}  // namespace bellows::azure
