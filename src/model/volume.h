#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/identity.h"
#include "model/labels.h"

namespace bellows {

// Older volumes carry these instead of the stable labels.
inline const Symbol kBetaZoneLabel("failure-domain.beta.kubernetes.io/zone");
inline const Symbol kBetaRegionLabel("failure-domain.beta.kubernetes.io/region");

// The zone label of a volume may name several: "a__b".
std::vector<Symbol> split_zones(const Symbol& label_value);

// A volume as a node's attach limit counts it. One without a driver is not counted.
struct DriverVolume {
  Symbol driver;
  Symbol handle;
  Symbol claim_namespace;  // Set when the handle is the name of a claim that has no volume yet.

  BELLOWS_VALUE(DriverVolume, driver, handle, claim_namespace)
};

struct ClaimUse {
  Symbol name;
  std::optional<Uid> owner;  // For an ephemeral volume: the pod, which must own the claim.

  BELLOWS_VALUE(ClaimUse, name, owner)
};

// A disk that a pod names itself, without a claim.
struct InlineDisk {
  // Two pods that name the same one clash on a node, unless both only read it. Empty if never.
  Symbol identity;
  bool read_only = false;
  DriverVolume attached;

  BELLOWS_VALUE(InlineDisk, identity, read_only, attached)
};

// The volumes that bear on where a pod may run.
struct PodVolumes {
  std::vector<ClaimUse> claims;
  std::vector<InlineDisk> disks;

  BELLOWS_VALUE(PodVolumes, claims, disks)
};

// What a claim asks for, and a volume gives.
struct VolumeTerms {
  enum Access : std::uint8_t {
    kReadWriteOnce = 1,
    kReadOnlyMany = 2,
    kReadWriteMany = 4,
    kReadWriteOncePod = 8,
  };

  Symbol storage_class;
  Symbol attributes_class;
  std::int64_t bytes = 0;
  unsigned access = kReadWriteOnce;
  bool is_block = false;

  bool operator==(const VolumeTerms&) const = default;
};

// A PersistentVolumeClaim.
struct Claim {
  ObjectRef ref;
  VolumeTerms terms;
  Selector selector;
  Symbol volume;
  NodeName selected_node;  // Where the scheduler has asked for its volume to be made.
  std::optional<Uid> controller;
  bool bind_completed = false;
  bool lost = false;
  bool terminating = false;

  bool is_bound() const { return !volume.empty() && bind_completed; }
  bool operator==(const Claim&) const = default;
};

// A PersistentVolume.
struct Volume {
  ObjectRef ref;
  VolumeTerms terms;
  Labels labels;
  std::optional<NodeSelector> affinity;
  std::optional<ObjectRef> claim;  // Its UID is zero when any claim of that name will do.
  DriverVolume attached;
  bool available = false;
  bool terminating = false;

  // For a disk of an in-tree plug-in: its name, and the affinity on nodes that have moved to CSI.
  Symbol in_tree_plugin;
  std::optional<NodeSelector> migrated_affinity;

  bool reaches(const Labels& node) const { return !affinity || affinity->matches(node, {}); }
  bool operator==(const Volume&) const = default;
};

struct StorageClass {
  ObjectRef ref;
  Symbol provisioner;  // Empty when it has none.
  Symbol driver;       // The provisioner or, if that is in-tree, the CSI driver that replaces it.
  bool waits_for_consumer = false;
  std::optional<NodeSelector> allowed_topologies;

  bool operator==(const StorageClass&) const = default;
};

// Has the name of its node.
struct CsiNode {
  ObjectRef ref;
  std::map<Symbol, int> attach_limits;
  std::vector<Symbol> migrated_plugins;

  bool operator==(const CsiNode&) const = default;
};

struct CsiDriver {
  ObjectRef ref;
  bool reports_capacity = false;
  Symbol unevaluable;  // Names a rule of its own that bellows cannot evaluate.

  bool operator==(const CsiDriver&) const = default;
};

// A CSIStorageCapacity.
struct StorageCapacity {
  ObjectRef ref;
  Symbol storage_class;
  Selector nodes;
  std::optional<std::int64_t> largest_volume;

  bool operator==(const StorageCapacity&) const = default;
};

struct VolumeAttachment {
  ObjectRef ref;
  NodeName node;
  Symbol driver;
  Symbol volume;

  bool operator==(const VolumeAttachment&) const = default;
};

}  // namespace bellows
