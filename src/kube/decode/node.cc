#include <algorithm>

#include "base/text.h"
#include "kube/decode/common.h"
#include "kube/decode/objects.h"

namespace bellows {
namespace {

void read_conditions(const Reader& status, Node& node) {
  bool is_impaired = false;
  status.each({4, "conditions"}, [&](const Reader& condition) {
    if (condition.text({2, "status"}) != "True") return;
    const std::string_view type = condition.text({1, "type"});
    if (type == "Ready") {
      node.ready = true;
    } else if (type == "DiskPressure" || type == "NetworkUnavailable") {
      is_impaired = true;
    } else if (type == "Suspended") {
      node.suspended = true;
    } else if (type != "MemoryPressure" && type != "PIDPressure") {
      node.conditions.push_back({.type = std::string(type),
                                 .reason = std::string(condition.text({5, "reason"})),
                                 .message = std::string(condition.text({6, "message"}))});
    }
  });
  std::ranges::sort(node.conditions, {}, &NodeCondition::type);
  if (is_impaired) node.ready = false;
}

}  // namespace

Node read_node(const ApiObject& object) {
  const Reader spec = object.body.child(kSpec);
  const Reader status = object.body.child(kStatus);
  Node node{.uid = object.ref.uid,
            .name = NodeName(object.ref.name),
            .provider_id = ProviderId(spec.text({3, "providerID"})),
            .labels = read_labels(object.metadata, kLabels),
            .taints = read_taints(spec, {5, "taints"}),
            .capacity = read_resources(status, {1, "capacity"}),
            .allocatable = read_resources(status, {2, "allocatable"}),
            .features = read_symbols(status, {14, "declaredFeatures"}),
            .created = object.metadata.time(kCreationTimestamp).value_or(Instant()),
            .cordoned = spec.flag({4, "unschedulable"}),
            .terminating = object.metadata.has(kDeletionTimestamp)};
  read_conditions(status, node);
  object.metadata.each_pair(kAnnotations, [&](std::string_view key, std::string_view value) {
    if (key == "cluster-autoscaler.kubernetes.io/scale-down-disabled") {
      node.scale_down_disabled = lower(trim(value)) == "true";
    } else if (key.starts_with("delay-deletion.cluster-autoscaler.kubernetes.io/")) {
      node.deletion_delayed = true;
    }
  });
  node.is_unreadable = object.body.has_fault();
  return node;
}

}  // namespace bellows
