#pragma once

#include <map>
#include <optional>
#include <vector>

#include "fit/refusal.h"
#include "model/change.h"

namespace bellows::test {

// The scheduler's filters, written as plainly as can be: no index, no cache, and everything
// counted again for each question. It does not follow what placed pods do to unbound claims.
struct Reference {
  struct Host {
    Node node;
    std::vector<Shape> pods;
  };

  explicit Reference(const std::vector<Change>& objects);

  // The first filter that refuses.
  std::optional<Filter> verdict(const PodShape& pod, const NodeName& node) const;

  std::map<NodeName, Host> hosts;
  std::vector<Namespace> namespaces;
  std::vector<Claim> claims;
  std::vector<Volume> volumes;
  std::vector<StorageClass> classes;
  std::vector<CsiNode> csi_nodes;
  std::vector<CsiDriver> drivers;
  std::vector<StorageCapacity> capacities;
  std::vector<VolumeAttachment> attachments;
};

}  // namespace bellows::test
