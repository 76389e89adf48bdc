#pragma once

#include <string>
#include <vector>

#include "cloud/clusterapi/inventory.h"
#include "model/orders.h"

namespace bellows::clusterapi {

// A group's Machines, sorted by what Cluster API is about to do with them. While a group has more
// Machines than replicas, it counts the deleting ones first, and then deletes marked ones by name.
// It lasts until the inventory next changes.
struct Roster {
  Roster(const Inventory& inventory, const Scalable& of);

  int present() const { return static_cast<int>(staying.size() + without_machine.size()); }
  std::vector<Instance> instances() const;
  std::vector<const Machine*> stray_marks() const;  // Ours, on Machines that stay.

  // Each is empty when nothing stands in the way.
  std::string why_frozen() const;
  std::string why_no_shrink() const;  // By any means.
  std::string why_no_removal(const std::vector<InstanceId>& named = {}) const;

  const Scalable& group;
  int replicas = 0;
  std::vector<const Machine*> deleting;
  std::vector<const Machine*> condemned;  // Marked, and their replicas are given up.
  std::vector<const Machine*> staying;
  std::vector<ProviderId> without_machine;  // Members of a MachinePool.

 private:
  const Inventory& inventory_;
};

// What remains to be done for Cluster API to delete exactly the named Machines.
struct RemovalStep {
  std::vector<const Machine*> to_mark;
  std::vector<const Machine*> to_unmark;
  int replicas = 0;  // To be written once the marks are right.
  bool is_done = false;
};

Result<RemovalStep> next_step(const Roster& roster, const RemoveInstances& order);

}  // namespace bellows::clusterapi
