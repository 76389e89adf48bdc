#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cloud/azure/arm_client.h"
#include "cloud/azure/cluster_watch.h"
#include "cloud/azure/resources.h"

namespace bellows::azure {

struct Reading {
  Definition definition;
  std::vector<Vm> vms;
};

enum class Action { kDelete, kDeallocate, kStart };

// The calls behind one kind of group. A write answers with the reply that accepted it.
class Backend {
 public:
  virtual ~Backend() = default;

  // The machines are read first, so that the capacity is the newer of the two.
  virtual Task<Result<Reading>> read() = 0;

  // How many machines it has, by the word of the resource itself and not of the list that was read.
  virtual Task<Result<int>> recount() = 0;

  // On the condition that the resource is as it was last read.
  virtual Task<Result<Reply>> resize(int capacity) = 0;
  virtual Task<Result<Reply>> act(Action action, std::vector<std::string> instances) = 0;

  // Azure's budget for one kind of write.
  virtual TokenBucket write_budget() const = 0;

  // Whether a machine that was not listed yet could be the group's, going by its canonical ID.
  virtual bool may_own(std::string_view provider_id) const = 0;

  // The machine's Node has changed, so what is remembered of it may be out of date.
  virtual void doubt(std::string_view /*provider_id*/) {}
};

std::unique_ptr<Backend> scale_set_backend(ArmClient& arm, const Definition& definition,
                                           bool force_delete);
std::unique_ptr<Backend> vm_pool_backend(ArmClient& arm, const Definition& definition,
                                         const ClusterWatch& cluster);

}  // namespace bellows::azure
