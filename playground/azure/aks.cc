#include "playground/azure/aks.h"

#include <set>

namespace bellows::arm {

std::vector<std::string> Aks::agent_pools() {
  std::set<std::string> names;
  for (const PoolState* pool : members("")) names.insert(pool->spec.agent_pool);
  return {names.begin(), names.end()};
}

std::vector<PoolState*> Aks::members(const std::string& agent_pool) {
  std::vector<PoolState*> pools = compute_.pools();
  std::erase_if(pools, [&](const PoolState* pool) {
    return agent_pool.empty() ? pool->spec.agent_pool.empty() : pool->spec.agent_pool != agent_pool;
  });
  return pools;
}

OperationPtr Aks::stop(const std::string& agent_pool, Stop how) {
  const OperationPtr whole = begin(agent_pool, {"Stopping", false});
  timeline_.after(options_.timing.cluster, [=, this] {
    compute_.operate([&](const OperationPtr& machines) {
      for (PoolState* pool : members(agent_pool)) shut_down(*pool, how, machines);
      machines->then = [=, this] { end(agent_pool, {"Succeeded", false}, whole); };
    });
  });
  return whole;
}

OperationPtr Aks::start(const std::string& agent_pool, Start how) {
  const OperationPtr whole = begin(agent_pool, {"Starting", true});
  if (how.fails) whole->fail({"ReconcileVMSSAgentPoolFailed", "An agent pool did not start."});
  const auto bring_up = [=, this, how = std::move(how)] {
    compute_.operate([&](const OperationPtr& machines) {
      for (PoolState* pool : members(agent_pool)) refill(*pool, how, machines);
      machines->then = [=, this] {
        end(agent_pool, {whole->failure ? "Failed" : "Succeeded", true}, whole);
      };
    });
  };
  timeline_.after(options_.timing.cluster, bring_up);
  return whole;
}

OperationPtr Aks::scale(const std::string& agent_pool,
                        const std::function<void(const OperationPtr&)>& order) {
  state(agent_pool).provisioning = "Scaling";
  return compute_.operate([&](const OperationPtr& operation) {
    order(operation);
    operation->then = [this, agent_pool, &failure = operation->failure] {
      state(agent_pool).provisioning = failure ? "Failed" : "Succeeded";
    };
  });
}

void Aks::set_states(const std::string& agent_pool, const AksState& to) {
  state(agent_pool) = to;
  for (const PoolState* pool : members(agent_pool)) state(pool->spec.agent_pool) = to;
}

OperationPtr Aks::begin(const std::string& agent_pool, const AksState& meanwhile) {
  set_states(agent_pool, meanwhile);
  return compute_.operate([](const OperationPtr& operation) { ++operation->tasks; });
}

void Aks::end(const std::string& agent_pool, const AksState& to, const OperationPtr& operation) {
  timeline_.after(options_.timing.cluster, [=, this] {
    set_states(agent_pool, to);
    operation->end_task();
  });
}

void Aks::shut_down(PoolState& pool, const Stop& how, const OperationPtr& operation) {
  capacity_before_stop_[pool.spec.name] = pool.capacity();
  if (how.deallocates) {
    compute_.deallocate(pool, pool.ids(), operation);
    return;
  }
  if (how.keeps_nodes) compute_.abandon_nodes(pool);
  compute_.resize(pool, 0, Loss::kByOthers, operation);
}

void Aks::refill(PoolState& pool, const Start& how, const OperationPtr& operation) {
  const std::vector<std::string> kept = pool.ids();
  const auto chosen = how.capacities.find(pool.spec.name);
  const int before =
      capacity_before_stop_.try_emplace(pool.spec.name, pool.capacity()).first->second;
  capacity_before_stop_.erase(pool.spec.name);
  compute_.resize(pool, chosen == how.capacities.end() ? before : chosen->second, Loss::kByOthers,
                  operation);
  compute_.start(pool, kept, operation);
}

}  // namespace bellows::arm
