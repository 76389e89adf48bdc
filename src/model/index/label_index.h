#pragma once

#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/placement.h"

namespace bellows {

// Finds the nodes where a query's pods may be, without looking at every pod. It indexes a label
// key only once a query has used it.
class LabelIndex {
 public:
  std::vector<NodeId> nodes_for(const Placement& placement, const PodQuery& query);
  void count_pod(NodeId id, const PodShape& shape, int delta);

 private:
  struct Column {
    Symbol key;  // Empty for all pods.
    bool by_namespace = false;

    // By the interned namespace and value: how many such pods each node has.
    absl::flat_hash_map<std::pair<const std::string*, const std::string*>,
                        absl::flat_hash_map<NodeId, int>>
        nodes;

    void count_pod(NodeId id, const PodShape& shape, int delta);
  };

  const Column& column(const Placement& placement, const Symbol& key, bool by_namespace);
  std::vector<NodeId> nodes_with(const Placement& placement, const PodQuery& query,
                                 const Requirement& requirement);

  std::vector<Column> columns_;
};

}  // namespace bellows
