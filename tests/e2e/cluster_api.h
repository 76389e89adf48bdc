#pragma once

#include "playground/capi/cluster_api.h"
#include "tests/e2e/harness.h"

namespace bellows::playground {

inline Arguments on_cluster_api(Arguments arguments = {}) {
  arguments.emplace_back("--cloud-provider=clusterapi");
  return arguments;
}

// Later flags win, so a test can set one of the timers back.
inline Arguments shrinking_quickly(const Arguments& more = {}) {
  Arguments arguments = on_cluster_api(quick_scale_down());
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

// For App::pod.
inline Json in_group(const std::string& group) {
  return {{"spec", {{"nodeSelector", {{kGroupLabel, group}}}}}};
}

class OnClusterApi : public EndToEnd {
 protected:
  // Adds the group and waits for its Nodes.
  void add_running(const MachineGroup& group) {
    capi.add(group);
    EVENTUALLY(count_at(api.get(capi.path(group.name)), {"status", "readyReplicas"}) ==
               group.replicas);
  }

  // An empty node that bellows is free to remove. Once it is gone, bellows has had its chance to
  // remove the others, so a test that they stay cannot pass merely by being quick.
  void await_removal_of_a_spare_node() {
    capi.add({.name = "spare", .replicas = 1, .node = {.taints = {kRepelsPods}}});
    EVENTUALLY(capi.replicas("spare") == 0 && capi.machines("spare").empty());
  }

  bool has_node(const std::string& name) { return api.find("/api/v1/nodes/" + name).has_value(); }

  bool has_event(const std::string& reason, std::string_view text = "") {
    return std::ranges::any_of(events(api, reason),
                               [&](const std::string& message) { return message.contains(text); });
  }

  std::string status() {
    const auto map =
        api.find("/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status");
    return map ? to_text(value_at(*map, {"data"})) : "";
  }

  inline static const Json kRepelsPods = {
      {"key", "dedicated"}, {"value", "yes"}, {"effect", "NoSchedule"}};

  ClusterApi capi{plane, kubelets};
};

}  // namespace bellows::playground
