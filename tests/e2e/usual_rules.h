#pragma once

#include <string_view>

namespace bellows::playground {

// What Cluster Autoscaler's Helm chart grants: no patch on Nodes or Machines, and nothing on
// Clusters or infrastructure.
inline constexpr std::string_view kUsualRules = R"(
    - {apiGroups: [""], verbs: [get, list, watch], resources: [pods, nodes, namespaces, services,
       replicationcontrollers, persistentvolumes, persistentvolumeclaims, configmaps]}
    - {apiGroups: [apps], verbs: [get, list, watch],
       resources: [daemonsets, replicasets, statefulsets]}
    - {apiGroups: [batch], verbs: [get, list, watch], resources: [jobs, cronjobs]}
    - {apiGroups: [storage.k8s.io], verbs: [get, list, watch], resources: [storageclasses, csinodes,
       csidrivers, csistoragecapacities, volumeattachments]}
    - {apiGroups: [resource.k8s.io], verbs: [get, list, watch],
       resources: [resourceslices, resourceclaims, deviceclasses]}
    - {apiGroups: [policy], verbs: [list, watch], resources: [poddisruptionbudgets]}
    - {apiGroups: [""], verbs: [update], resources: [nodes, pods/status]}
    - {apiGroups: [""], verbs: [create], resources: [pods/eviction, configmaps]}
    - {apiGroups: [""], verbs: [create, patch], resources: [events]}
    - {apiGroups: [""], verbs: [get, update, delete], resources: [configmaps],
       resourceNames: [cluster-autoscaler-status]}
    - {apiGroups: [coordination.k8s.io], verbs: [create], resources: [leases]}
    - {apiGroups: [coordination.k8s.io], verbs: [get, update], resources: [leases],
       resourceNames: [cluster-autoscaler]}
    - {apiGroups: [cluster.x-k8s.io], verbs: [get, list, watch, update],
       resources: [machinedeployments, machinepools, machines, machinesets]}
    - {apiGroups: [cluster.x-k8s.io], verbs: [get, patch, update],
       resources: [machinedeployments/scale, machinepools/scale]}
  )";

}  // namespace bellows::playground
