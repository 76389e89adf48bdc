#pragma once

#include <atomic>

#include "tests/cloud/proxy.h"
#include "tests/e2e/cluster_api.h"

namespace bellows::playground {

// Tests with "Slow" in their name are run by `make chaos` alone.
class Chaos : public OnClusterApi {
 protected:
  Bellows& start_behind(const std::string& url, Arguments more = {}) {
    more.push_back("--kubeconfig=" + plane.kubeconfig_through(url).string());
    return start_bellows(shrinking_quickly(more));
  }

  // Of two nodes, one has a pod that must stay, and the other a pod that fits beside it. Cluster
  // API, left to choose, would take the first.
  void set_up_a_drain() {
    add_running({.name = "md", .replicas = 1});
    const Json stays = {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"}};
    deploy(api,
           {.name = "keeper", .cpu = "2500m", .pod = {{"metadata", {{"annotations", stays}}}}});
    EVENTUALLY(ready_pods(api) == 1);
    keeper_ = uid_of(pods(api, "keeper").front());
    capi.resize("md", 2);
    EVENTUALLY(ready_nodes(api) == 2);
    deploy(api, {.name = "mover", .cpu = "1"});
    EVENTUALLY(ready_pods(api) == 2);
    ASSERT_EQ(text_at(pods(api, "mover").front(), {"spec", "nodeName"}), "md-002");
  }

  bool is_drained() { return nodes(api).size() == 1 && ready_pods(api) == 2; }

  void expect_a_clean_drain() {
    EXPECT_EQ(capi.sizes("md"), (std::vector{1, 2, 1}));
    EXPECT_EQ(uid_of(pods(api, "keeper").at(0)), keeper_);
    EXPECT_EQ(value_at(nodes(api).at(0), {"spec", "taints"}), Json());
    EXPECT_FALSE(to_text(capi.machines("md").at(0)).contains("delete-machine"));
  }

 private:
  Uid keeper_;
};

}  // namespace bellows::playground
