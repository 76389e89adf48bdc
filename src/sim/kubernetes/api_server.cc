#include "sim/kubernetes/api_server.h"

#include <algorithm>

#include "base/overloaded.h"

namespace bellows::sim {
namespace {

Kind kind_of(WorkloadKind kind) {
  switch (kind) {
    case WorkloadKind::kDaemonSet:
      return Kind::kDaemonSet;
    case WorkloadKind::kReplicationController:
      return Kind::kReplicationController;
    case WorkloadKind::kStatefulSet:
      return Kind::kStatefulSet;
    case WorkloadKind::kJob:
      return Kind::kJob;
    default:
      return Kind::kReplicaSet;
  }
}

}  // namespace

Kind kind_of(const Change& change) {
  return std::visit(
      Overloaded{[](const Gone& gone) { return gone.kind; }, [](const Pod&) { return Kind::kPod; },
                 [](const Node&) { return Kind::kNode; },
                 [](const Workload& workload) { return kind_of(workload.kind); },
                 [](const Budget&) { return Kind::kBudget; },
                 [](const Namespace&) { return Kind::kNamespace; },
                 [](const Claim&) { return Kind::kVolumeClaim; },
                 [](const Volume&) { return Kind::kVolume; },
                 [](const StorageClass&) { return Kind::kStorageClass; },
                 [](const CsiNode&) { return Kind::kCsiNode; },
                 [](const CsiDriver&) { return Kind::kCsiDriver; },
                 [](const StorageCapacity&) { return Kind::kStorageCapacity; },
                 [](const VolumeAttachment&) { return Kind::kVolumeAttachment; }},
      change);
}

Uid uid_of(const Change& change) {
  return std::visit(
      [](const auto& object) {
        if constexpr (requires { object.uid; }) {
          return object.uid;
        } else {
          return object.ref.uid;
        }
      },
      change);
}

bool ApiServer::apply(const Change& change) {
  if (!cluster_.apply(change)) return false;
  if (const Kind kind = kind_of(change); kind != Kind::kPod && kind != Kind::kNode) {
    others_.erase({kind, uid_of(change)});
    if (!std::holds_alternative<Gone>(change))
      others_.emplace(std::pair(kind, uid_of(change)), change);
  }
  watch_(change);
  return true;
}

std::vector<Change> ApiServer::list() const {
  std::vector<Change> all;
  for (const Node* node : nodes()) {
    all.emplace_back(*node);
    for (const Pod* pod : pods_on(node->name)) all.emplace_back(*pod);
  }
  for (const Pod* pod : cluster_.unbound_pods()) all.emplace_back(*pod);
  for (const auto& [key, object] : others_) all.push_back(object);
  return all;
}

const Node* ApiServer::node(const NodeName& name) const {
  const std::optional<NodeId> id = cluster_.find_node(name);
  return id ? &cluster_.placement().node(*id) : nullptr;
}

std::vector<const Node*> ApiServer::nodes() const {
  std::vector<const Node*> all;
  for (const NodeId id : cluster_.placement().node_ids())
    all.push_back(&cluster_.placement().node(id));
  std::ranges::sort(all, {}, &Node::name);
  return all;
}

std::vector<const Pod*> ApiServer::pods_on(const NodeName& name) const {
  std::vector<const Pod*> pods;
  if (const std::optional<NodeId> id = cluster_.find_node(name)) {
    for (const Pod* pod : cluster_.pods_on(*id)) {
      if (!pod->node.empty()) pods.push_back(pod);
    }
  }
  std::ranges::sort(pods, {}, [](const Pod* pod) { return std::tie(pod->ref.name, pod->ref.ns); });
  return pods;
}

}  // namespace bellows::sim
