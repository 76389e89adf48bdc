#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "playground/emulation/guests.h"

namespace bellows::arm {

using Tags = std::map<std::string, std::string>;

struct VmSize {
  std::string name;
  std::string family;
  int vcpus = 0;
  double memory_gib = 0;
  int max_data_disks = 8;
  int gpus = 0;
  bool is_arm = false;
  std::optional<int> vcpus_available;  // Of a constrained size.
  bool is_restricted = false;          // Not offered to this subscription.
};

// Standard_D{2,4,8,16}s_v5, D{2,4,8}s_v3, D{4,8}as_v5, D4ps_v5, E{4,8}s_v5, F{4,8}s_v2, B2s,
// M8-2ms and NC4as_T4_v3.
std::vector<VmSize> common_sizes();

enum class PoolKind {
  kUniform,
  kFlexible,
  kVirtualMachines,  // One size of an AKS VirtualMachines pool. It has no scale set.
};

// The eviction policy, for spot machines.
enum class Spot { kNo, kDelete, kDeallocate };

// Machines that are alike and are counted together.
struct Pool {
  std::string name;  // The scale set's name, or "<agent pool>/<size>".
  PoolKind kind = PoolKind::kUniform;
  std::string size = "Standard_D4s_v5";
  int capacity = 0;
  Tags tags;
  std::vector<std::string> zones;  // "1", "2", "3".
  Spot spot = Spot::kNo;
  bool restores_spot = false;  // Shown as spotRestorePolicy; start_instances() does the restoring.
  int os_disk_gib = 128;
  bool has_ephemeral_disk = false;

  // What its kubelets register with. Only an agent pool shows these through the API.
  Tags node_labels;
  std::vector<std::string> node_taints;  // "key=value:Effect".
  int max_pods = 110;
  std::string custom_data;  // Shown in the scale set, although Azure itself leaves it out.

  std::string agent_pool;  // If set, it belongs to this pool of the managed cluster.
  bool is_system = false;
  bool has_aks_autoscaler = false;
};

enum class Provisioning { kCreating, kUpdating, kSucceeded, kFailed, kDeleting };
enum class Power { kUnknown, kStarting, kRunning, kDeallocating, kDeallocated };

struct Vm {
  std::string id;  // What instanceIds and machineNames call it.
  std::string name;
  std::string node_name;
  std::string provider_id;  // As the cloud controller spells it.
  std::string zone;
  Provisioning provisioning = Provisioning::kCreating;
  Power power = Power::kUnknown;
  std::string error_code;
};

// What goes wrong in a pool until it is told otherwise.
struct Trouble {
  // Past this many allocated machines, new ones and restarted ones fail with `stock_out_code`.
  std::optional<int> stock;
  std::string stock_out_code = "AllocationFailed";
  bool drops_failed_vms = false;  // Otherwise they stay listed and counted in the capacity.

  bool bootstrap_fails = false;  // New machines run, but end Failed and never register.
  bool never_registers = false;  // New machines look well, but never register.
  bool creation_hangs = false;   // New machines stay Creating.
  bool deletion_hangs = false;   // Deleted machines stay Deleting.
  int failing_deletes = 0;       // This many deletes are accepted and then fail.

  // A write ends the operations before it with OperationPreempted. Their work goes on.
  bool preempts_operations = false;
};

struct Timing {
  Duration create = 50ms;  // Also how long a failed allocation takes to show.
  Duration remove = 50ms;
  Duration power = 50ms;    // To start or deallocate a machine.
  Duration cluster = 50ms;  // Each step of a cluster's stop or start.
};

enum class Loss {
  kDeleted,          // By name, through the API.
  kCapacityLowered,  // Azure chose it, because a write through the API lowered the capacity.
  kEvicted,
  kByOthers,  // By a method of the emulator, standing for another owner.
};

struct LostVm {
  std::string pool;
  Vm vm;  // As it was when it was picked.
  Loss cause = Loss::kDeleted;
};

// Its scheduled events are "Preempt", "Terminate", "Freeze", "Reboot" and "Redeploy".
using emulation::Guests;
using emulation::Machine;  // The amounts follow AKS's reservations.

// Microsoft does not document what a stop leaves behind, so each possibility can be chosen.
struct Stop {
  bool deallocates = false;  // Otherwise the machines are deleted and the capacity goes to 0.
  bool keeps_nodes = false;  // Guests hear that deleted machines halted, so their Nodes go stale.
};

struct Start {
  std::map<std::string, int> capacities;  // By pool name. Others return to their former size.
  bool fails = false;                     // The machines come up, but the start ends Failed.
};

}  // namespace bellows::arm
