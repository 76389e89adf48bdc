#pragma once

#include <memory>
#include <string>
#include <vector>

#include "playground/cluster/control_plane.h"
#include "playground/cluster/kubelets.h"

namespace bellows::playground {

struct ClusterApiOptions {
  std::string version = "v1beta2";  // Or "v1beta1". One control plane serves only one.
  // Cluster API's own CRDs are used when they are in ../shared/data/cluster-api.
  bool prefer_real_crds = true;
};

// What becomes of a group's new Machines.
enum class Boot {
  kJoins,
  kFails,      // The infrastructure reports a failure.
  kNoVm,       // It stays in Provisioning.
  kNeverJoins  // It gets a provider ID but no Node.
};

// A group of cluster "playground" in the default namespace, with its infrastructure template.
struct MachineGroup {
  std::string name;
  std::string kind = "MachineDeployment";  // Or "MachineSet" or "MachinePool".
  int replicas = 0;
  int min = 0;
  int max = 10;  // With 0, the size annotations are left out.
  std::string cpu = "4";
  std::string memory = "16Gi";
  bool capacity_annotations = true;  // Else only the infrastructure template says the two above.
  std::string zone;
  Strings annotations;
  Strings labels;

  // Its Nodes, apart from name, provider ID, cpu, memory and zone. The labels and taints are also
  // declared in the group's scale-from-zero annotations.
  NodeSpec node;
  Boot boot = Boot::kJoins;
  Duration delete_after{};    // How long a Machine takes to go.
  bool pool_machines = true;  // Whether a MachinePool has Machines.
};

inline constexpr const char* kGroupLabel = "playground.bellows.dev/group";  // On Nodes, Machines.

// Installs Cluster API's CRDs in `management` and stands in for its controllers, on a thread of
// its own. Machines become Nodes through `kubelets`, which may serve another control plane. Like
// the real controllers, it honours delete-machine marks and pauses; unlike them, it drains nothing,
// so that a pod lost with its Machine shows.
class ClusterApi {
 public:
  ClusterApi(ControlPlane& management, Kubelets& kubelets, const ClusterApiOptions& options = {});
  ~ClusterApi();  // Deletes the groups and their Machines.

  void add(const MachineGroup& group);
  void remove(const std::string& group);               // Its Machines follow a moment later.
  void set_boot(const std::string& group, Boot boot);  // For Machines made from now on.

  std::string path(const std::string& group) const;
  std::string collection(std::string_view plural) const;  // "machines", "clusters"
  int replicas(const std::string& group);
  void resize(const std::string& group, int replicas);
  void annotate(const std::string& group, const std::string& key, const Json& value_or_null);
  std::vector<Json> machines(const std::string& group);

  // Each spec.replicas that the group was seen to have, in order.
  std::vector<int> sizes(const std::string& group) const;

  // Gives a MachineDeployment a newer MachineSet. The old Machines stay until the rollout is
  // finished, and are replaced then.
  void begin_rollout(const std::string& group);
  void finish_rollout(const std::string& group);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::playground
