#include "kube/decode/kinds.h"

#include <array>
#include <utility>

namespace bellows {
namespace {

constexpr std::string_view kStorage = "storage.k8s.io";

constexpr auto kKinds = std::to_array<KindInfo>({
    {Kind::kPod, "Pod", "", "pods"},
    {Kind::kNode, "Node", "", "nodes", false},
    {Kind::kBudget, "PodDisruptionBudget", "policy", "poddisruptionbudgets"},
    {Kind::kNamespace, "Namespace", "", "namespaces", false},
    {Kind::kDaemonSet, "DaemonSet", "apps", "daemonsets"},
    {Kind::kReplicaSet, "ReplicaSet", "apps", "replicasets"},
    {Kind::kReplicationController, "ReplicationController", "", "replicationcontrollers"},
    {Kind::kStatefulSet, "StatefulSet", "apps", "statefulsets"},
    {Kind::kJob, "Job", "batch", "jobs"},
    {Kind::kVolumeClaim, "PersistentVolumeClaim", "", "persistentvolumeclaims"},
    {Kind::kVolume, "PersistentVolume", "", "persistentvolumes", false},
    {Kind::kStorageClass, "StorageClass", kStorage, "storageclasses", false},
    {Kind::kCsiNode, "CSINode", kStorage, "csinodes", false},
    {Kind::kCsiDriver, "CSIDriver", kStorage, "csidrivers", false},
    {Kind::kStorageCapacity, "CSIStorageCapacity", kStorage, "csistoragecapacities"},
    {Kind::kVolumeAttachment, "VolumeAttachment", kStorage, "volumeattachments", false},
});

static_assert(std::ranges::all_of(kKinds, [](const KindInfo& info) {
  return &info == &kKinds[std::to_underlying(info.kind)];
}));

}  // namespace

std::string KindInfo::api_version() const {
  return group.empty() ? "v1" : fmt::format("{}/v1", group);
}

std::string KindInfo::path() const {
  return fmt::format("/{}/{}/{}", group.empty() ? "api" : "apis", api_version(), resource);
}

std::span<const KindInfo> all_kinds() { return kKinds; }
const KindInfo& kind_info(Kind kind) { return kKinds[std::to_underlying(kind)]; }

}  // namespace bellows
