#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "playground/cluster/api.h"

namespace bellows::playground {

using Strings = std::map<std::string, std::string>;

// What a kubelet would register.
struct NodeSpec {
  std::string name;
  std::string provider_id;
  Strings capacity = {{"cpu", "4"}, {"memory", "16Gi"}};  // "pods" is 110 unless given.
  Strings allocatable;                                    // Where it differs from capacity.
  Strings labels;  // Host name, linux and amd64 unless given.
  Strings annotations;
  std::vector<Json> taints;  // {"key": ..., "value": ..., "effect": ...}

  // Each delay counts from the step before it.
  Duration register_after{};
  Duration ready_after{};
  Duration settle_after{};  // Then the start-up taints go and the late resources appear.
  std::vector<Json> startup_taints;
  Strings late_resources;
};

Json new_node_object(const NodeSpec& spec, Instant now);

// On a pod, how long it takes to stop once it is deleted, as a duration. At once without it.
inline constexpr const char* kStopAfter = "playground.bellows.dev/stop-after";
// On a pod, how long it takes to run and be Ready once it is bound. At once without it.
inline constexpr const char* kStartAfter = "playground.bellows.dev/start-after";

// Stands in for the kubelets of the machines handed to it, on a thread of its own. Calls may come
// from any thread and return at once; the work is retried until the API server takes it.
class Kubelets {
 public:
  explicit Kubelets(const Path& kubeconfig);
  ~Kubelets();

  // Registers the Node, or takes up the one of that name, and runs the pods bound to it.
  void boot(NodeSpec node);

  // The kubelet reports Ready=False, with the not-ready taint, or recovers.
  void set_ready(const std::string& node, bool ready);

  // The Node stays, with Ready=Unknown and the unreachable taint, until it is booted again. Its
  // pods neither start nor finish.
  void power_off(const std::string& node);

  // Deletes the Node and its pods. The pods of a Node that another deletes go too.
  void remove(const std::string& node);

  // Whether its Node exists by now.
  bool registered(const std::string& node) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::playground
