#pragma once

#include "playground/aks/aks_nodes.h"
#include "playground/azure/emulator.h"
#include "tests/e2e/harness.h"

namespace bellows::playground {

inline constexpr const char* kDiscovery =
    "--node-group-auto-discovery=label:scaled=yes,min=0,max=20";
inline const std::string kTemplateTag = "k8s.io_cluster-autoscaler_node-template_";

// Long enough for bellows to read Azure again and to act on a node that is unneeded.
inline constexpr Duration kWhile = 3s;

// A cluster whose nodes come from the emulator. Every test also checks that Azure was never left
// to choose machines to destroy.
class OnAzure : public EndToEnd {
 protected:
  explicit OnAzure(arm::Options options = {});
  void TearDown() override;

  // Tags the pool for discovery, and waits for its nodes. Its nodes are labelled and tainted for
  // one team, the pool's name unless given, so that stories in one cluster stay apart.
  void add(arm::Pool pool, std::string team = "");

  // A Deployment of the team's name, each of whose pods fills a node of 4 cores.
  void need(const std::string& team, int pods, const std::string& cpu = "3");

  Environment environment() const;
  Bellows& start(const Arguments& more = {}, const Environment& variables = {});
  Bellows& start_and_await(const Arguments& more = {}, const Environment& variables = {});
  void prefer(const std::string& first, const std::string& second);  // With --expander=priority.

  int capacity(const std::string& pool) const { return azure.pool(pool).capacity; }
  int machines(const std::string& pool, arm::Power power = arm::Power::kRunning) const;
  std::vector<int> capacities_written(const std::string& pool) const;  // Those accepted.
  int running(const std::string& team) { return ready_pods(api, team); }
  arm::Vm host_of(const std::string& team, const std::string& pool);  // Of its first pod.

  std::string status();                            // The status ConfigMap's page, in lower case.
  std::string status_of(const std::string& pool);  // The part of it about a managed group.
  bool has_event(const std::string& reason, std::string_view text);

  AksNodes aks_nodes{plane.kubeconfig(), kubelets};
  arm::Emulator azure;
};

using Sizes = std::vector<int>;

}  // namespace bellows::playground
