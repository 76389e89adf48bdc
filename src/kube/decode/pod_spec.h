#pragma once

#include "kube/decode/reader.h"
#include "model/pod.h"

// What a stored pod and a workload's template have in common.
namespace bellows {

inline constexpr Field kContainers{2, "containers"};
inline constexpr Field kInitContainers{20, "initContainers"};
inline constexpr Field kNodeName{10, "nodeName"};
inline constexpr Field kHostNetwork{11, "hostNetwork"};

inline constexpr std::string_view kUnreadableField = "a field that could not be read";

struct PodSource {
  const Reader& metadata;
  const Reader& spec;
  const Reader* status = nullptr;  // Given for a pod on a node, where a resize may be under way.
  bool is_template = false;        // The API server has yet to apply its defaults for a pod.
};

bool is_sidecar(const Reader& init_container);

// What the scheduler charges a node for the pod.
Resources read_requests(const PodSource& pod);

NodeRules read_node_rules(const Reader& spec);
PodShape read_shape(const PodSource& pod, const Symbol& ns, NodeRules rules);
PodTraits read_traits(const PodSource& pod, WorkloadKind owner_kind, Symbol owner);

}  // namespace bellows
