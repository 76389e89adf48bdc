#pragma once

#include <map>
#include <string>
#include <vector>

#include "playground/azure/compute.h"

namespace bellows::arm {

// Of the managed cluster or one of its agent pools.
struct AksState {
  std::string provisioning = "Succeeded";
  bool is_running = true;
};

// The managed cluster's life cycle. An empty agent pool name stands for the whole cluster.
class Aks {
 public:
  Aks(const Options& options, Timeline& timeline, Compute& compute)
      : options_(options), timeline_(timeline), compute_(compute) {}

  std::vector<std::string> agent_pools();
  std::vector<PoolState*> members(const std::string& agent_pool);
  AksState& state(const std::string& agent_pool) { return states_[agent_pool]; }

  OperationPtr stop(const std::string& agent_pool, Stop how);
  OperationPtr start(const std::string& agent_pool, Start how);

  // The agent pool is Scaling until the operation that `order` fills has ended.
  OperationPtr scale(const std::string& agent_pool,
                     const std::function<void(const OperationPtr&)>& order);

 private:
  void set_states(const std::string& agent_pool, const AksState& to);
  OperationPtr begin(const std::string& agent_pool, const AksState& meanwhile);
  void end(const std::string& agent_pool, const AksState& to, const OperationPtr& operation);
  void shut_down(PoolState& pool, const Stop& how, const OperationPtr& operation);
  void refill(PoolState& pool, const Start& how, const OperationPtr& operation);

  const Options& options_;
  Timeline& timeline_;
  Compute& compute_;
  std::map<std::string, AksState> states_;
  std::map<std::string, int> capacity_before_stop_;
};

}  // namespace bellows::arm
