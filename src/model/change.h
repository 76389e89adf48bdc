#pragma once

#include <variant>

#include "model/node.h"
#include "model/pod.h"
#include "model/volume.h"

namespace bellows {

// The kinds of API object that the model is made of.
enum class Kind {
  kPod,
  kNode,
  kBudget,
  kNamespace,
  kDaemonSet,
  kReplicaSet,
  kReplicationController,
  kStatefulSet,
  kJob,
  kVolumeClaim,
  kVolume,
  kStorageClass,
  kCsiNode,
  kCsiDriver,
  kStorageCapacity,
  kVolumeAttachment,
};
inline constexpr std::size_t kKindCount = static_cast<std::size_t>(Kind::kVolumeAttachment) + 1;

// The object was deleted or, if a pod, has finished. An unknown one is ignored.
struct Gone {
  Kind kind = Kind::kPod;
  Uid uid;

  bool operator==(const Gone&) const = default;
};

// An object as it now is. It replaces one of the same UID or, pods apart, of the same name.
using Change = std::variant<Gone, Pod, Node, Workload, Budget, Namespace, Claim, Volume,
                            StorageClass, CsiNode, CsiDriver, StorageCapacity, VolumeAttachment>;

}  // namespace bellows
