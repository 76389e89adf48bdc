#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/identity.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/taint.h"

namespace bellows {

// Written with the deletion taint. Its value says whose the cordon is: "v1:ours" or "v1:other".
inline constexpr std::string_view kCordonAnnotation = "bellows/cordon";

// A true condition that the kubelet does not own, such as a cloud's notice of maintenance.
struct NodeCondition {
  std::string type;
  std::string reason;
  std::string message;

  bool operator==(const NodeCondition&) const = default;
};

// Holds nothing that a heartbeat changes.
struct Node {
  Uid uid;
  NodeName name;
  ProviderId provider_id;
  Labels labels;
  std::vector<Taint> taints;
  Resources capacity;
  Resources allocatable;
  std::vector<NodeCondition> conditions;
  std::vector<Symbol> features;  // Declared by its kubelet.
  Instant created;

  // By CSI driver, for a predicted node. A real one's come from its CSINode.
  std::map<Symbol, int> attach_limits;

  bool ready = false;  // Ready, with neither DiskPressure nor NetworkUnavailable.
  bool cordoned = false;
  bool suspended = false;
  bool terminating = false;
  bool scale_down_disabled = false;
  bool deletion_delayed = false;  // It has a delay-deletion annotation.
  bool preempted = false;         // The cloud is about to take it back; its provider sets this.
  bool is_unreadable = false;     // It could not be decoded, so it is never removed.

  const Taint* taint(const Symbol& key) const {
    const auto found = std::ranges::find(taints, key, &Taint::key);
    return found == taints.end() ? nullptr : &*found;
  }
  ObjectRef ref() const { return {.uid = uid, .name = name.str()}; }
  bool operator==(const Node&) const = default;
};

}  // namespace bellows
