#pragma once

#include <map>
#include <string>

#include "playground/capi/cluster_api.h"
#include "playground/cluster/stand_in.h"

namespace bellows::playground {

// What Cluster API's controllers and an infrastructure provider would do for the groups that they
// are told of. All but `stand_in.tell` belongs to the stand-in's thread.
class Controllers {
 public:
  struct Group {
    MachineGroup definition;
    int revision = 1;
    bool keeps_old_machines = false;
    bool ending = false;  // Its Machines go at once, paused or not.
    int machines_made = 0;
  };

  Controllers(const Path& kubeconfig, Kubelets& kubelets, std::string version,
              const Mirror::Observer& group_seen);
  ~Controllers() { stand_in.stop(); }

  StandIn stand_in;
  std::map<std::string, Group, std::less<>> groups;

 private:
  struct Progress {
    Boot boot = Boot::kJoins;
    bool booted = false;
    Instant gone_at = kNever;
    bool removed = false;
  };

  Mirror& mirror_of(const std::string& plural);
  void plan();
  void plan_deployment(Group& group, const Json& deployment);
  void plan_machines(Group& group, Mirror& owners, const Json& owner);
  void remove_surplus(Mirror& owners, const Json& owner, std::vector<const Json*> members);
  void plan_bare_pool(Group& group, const Json& pool);
  void plan_machine(Group& group, const Json& machine);
  void end_machine(const Group& group, const Json& machine, Progress& progress);

  bool is_paused(const Json& object) const;
  void report_size(Mirror& mirror, const Json& object, int replicas, int ready);

  Kubelets& kubelets_;
  std::string version_;
  Mirror& clusters_ = mirror_of("clusters");
  Mirror& deployments_ = mirror_of("machinedeployments");
  Mirror& sets_ = mirror_of("machinesets");
  Mirror& pools_ = mirror_of("machinepools");
  Mirror& machines_ = mirror_of("machines");
  std::map<std::string, Progress> progress_;  // By Machine.
  std::map<Uid, int> reread_for_generation_;  // By owner.
};

}  // namespace bellows::playground
