#pragma once

#include <set>
#include <vector>

#include <absl/functional/function_ref.h>

#include "model/change.h"
#include "model/index/catalog.h"
#include "model/index/selector_index.h"

namespace bellows {

// The cluster's claims and volumes, and what its CSI drivers report.
class Storage {
 public:
  // Each returns whether anything differs.
  bool put(Claim claim);
  bool put(Volume volume);
  bool put(StorageClass storage_class);
  bool put(CsiNode node);
  bool put(CsiDriver driver);
  bool put(StorageCapacity capacity);
  bool put(VolumeAttachment attachment);
  bool erase(const Gone& gone);

  std::uint64_t version() const { return version_; }  // Grows with every change.

  const Claim* claim(const ScopedName& name) const { return claims_.find(name); }
  const Volume* volume(const Symbol& name) const { return volumes_.find({{}, name}); }
  const StorageClass* class_of(const Claim& claim) const;
  const CsiDriver* driver(const Symbol& name) const { return drivers_.find({{}, name}); }
  const std::set<ScopedName>& unbound_claims() const { return unbound_claims_; }

  // Whether the claim is left unbound until a pod that uses it has a node.
  bool awaits_consumer(const Claim& claim) const;

  // The existing volume that such a claim would be bound to on this node.
  const Volume* match(const Claim& claim, const Node& node,
                      absl::FunctionRef<bool(const Volume&)> taken) const;

  // Whether the class's driver has room for the claim at this node, as far as it tells.
  bool has_capacity(const Claim& claim, const Node& node) const;

  // Whether the node can use the volume that a claim is already bound to.
  bool reaches(const Volume& volume, const Node& node) const;

  DriverVolume attached_as(const Claim& claim) const;
  const std::map<Symbol, int>& attach_limits(const Node& node) const;
  const std::vector<const VolumeAttachment*>& attachments(const Node& node) const;

 private:
  void index(const Claim& claim, bool present);
  void index(const Volume& volume, bool present);
  void index(const StorageCapacity& capacity, bool present);
  void index(const VolumeAttachment& attachment, bool present);
  void index(const auto& /*object*/, bool /*present*/) {}
  auto indexer() {
    return [this](const auto& object, bool present) {
      ++version_;
      index(object, present);
    };
  }

  Catalog<Claim> claims_;
  Catalog<Volume> volumes_;
  Catalog<StorageClass> classes_;
  Catalog<CsiNode> csi_nodes_;
  Catalog<CsiDriver> drivers_;
  Catalog<StorageCapacity> capacities_;
  Catalog<VolumeAttachment> attachments_;

  std::set<ScopedName> unbound_claims_;
  absl::flat_hash_map<ScopedName, std::vector<const Volume*>> volumes_by_claim_;
  absl::flat_hash_map<NodeName, std::vector<const VolumeAttachment*>> attachments_by_node_;

  // By class and node labels, because local storage has some for every node.
  SelectorIndex<Volume> available_volumes_;
  SelectorIndex<StorageCapacity> capacities_by_node_;

  std::uint64_t version_ = 0;
};

}  // namespace bellows
