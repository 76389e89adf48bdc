#include "playground/azure/emulator.h"

#include <stdexcept>

#include "playground/azure/gateway.h"
#include "playground/emulation/listener.h"

namespace bellows::arm {

struct Emulator::Parts {
  explicit Parts(Options options) : cloud(std::move(options), timeline) {
    const auto lock = timeline.enter();
    cloud.url = listener.url();
  }

  ~Parts() { timeline.end(); }

  Reply handle(const Request& request) {
    const auto lock = timeline.enter();
    return gateway.handle(request);
  }

  PoolState& pool(const std::string& name) {
    PoolState* found = cloud.compute.find_pool(name);
    if (found == nullptr) throw std::out_of_range("no pool " + name);
    return *found;
  }

  VmState& vm(const std::string& pool_name, const std::string& id) {
    VmState* found = pool(pool_name).find(id);
    if (found == nullptr) throw std::out_of_range(fmt::format("no VM {} in {}", id, pool_name));
    return *found;
  }

  std::string known(const std::string& agent_pool) {
    if (agent_pool.empty() || !cloud.aks.members(agent_pool).empty()) return agent_pool;
    throw std::out_of_range("no agent pool " + agent_pool);
  }

  void order(const std::string& name, const Compute::Ids& ids,
             const std::function<void(Compute&, PoolState&, const OperationPtr&)>& give) {
    const auto lock = timeline.enter();
    PoolState& target = pool(name);
    for (const std::string& id : ids) vm(name, id);
    cloud.compute.operate([&](const OperationPtr& own) { give(cloud.compute, target, own); });
  }

  Timeline timeline;
  Cloud cloud;
  Gateway gateway{cloud};
  emulation::Listener listener{[this](const Request& request) { return handle(request); }};
};

Emulator::Emulator(Options options) : parts_(std::make_unique<Parts>(std::move(options))) {}
Emulator::~Emulator() = default;

const Options& Emulator::options() const { return parts_->cloud.options; }
std::string Emulator::url() const { return parts_->listener.url(); }
std::string Emulator::node_group_scope() const { return parts_->cloud.node_group_scope(); }
std::string Emulator::cluster_scope() const { return parts_->cloud.cluster_scope(); }

std::map<std::string, std::string> Emulator::environment() const {
  return {{"ARM_SUBSCRIPTION_ID", options().subscription},
          {"ARM_RESOURCE_GROUP", options().resource_group},
          {"HOSTED_RESOURCE_PROXY_URL", url()},
          {"ARM_BASE_URL_FOR_AP_CLIENT", url()},
          {"AZURE_AUTHORITY_HOST", url()},
          {"AZURE_POD_IDENTITY_AUTHORITY_HOST", url()},
          {"ARM_USE_MANAGED_IDENTITY_EXTENSION", "true"},
          {"IDENTITY_ENDPOINT", url() + "/msi/token"},
          {"IDENTITY_HEADER", options().identity_header}};
}

std::string Emulator::issue_token() {
  const auto lock = parts_->timeline.enter();
  return parts_->cloud.issue_token();
}

Reply Emulator::handle(const Request& request) { return parts_->handle(request); }

void Emulator::add_pool(Pool pool) {
  if (pool.kind == PoolKind::kVirtualMachines) {
    if (pool.agent_pool.empty()) pool.agent_pool = pool.name.substr(0, pool.name.find('/'));
    if (pool.name.contains('/')) pool.size = pool.name.substr(pool.name.find('/') + 1);
  }
  const auto lock = parts_->timeline.enter();
  parts_->cloud.compute.add_pool(std::move(pool));
}

void Emulator::remove_pool(const std::string& name) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.compute.remove_pool(parts_->pool(name));
}

void Emulator::edit_pool(const std::string& name, const std::function<void(Pool&)>& edit) {
  parts_->order(name, {}, [&](Compute& compute, PoolState& pool, const OperationPtr& operation) {
    pool.spec.capacity = pool.capacity();
    edit(pool.spec);
    ++pool.etag;
    compute.resize(pool, pool.spec.capacity, Loss::kByOthers, operation);
  });
}

void Emulator::resize(const std::string& pool, int capacity) {
  edit_pool(pool, [&](Pool& spec) { spec.capacity = capacity; });
}

void Emulator::delete_instances(const std::string& pool, const std::vector<std::string>& ids) {
  parts_->order(pool, ids, [&](Compute& compute, PoolState& target, const OperationPtr& operation) {
    compute.remove(target, ids, Loss::kByOthers, operation);
  });
}

void Emulator::deallocate_instances(const std::string& pool, const std::vector<std::string>& ids) {
  parts_->order(pool, ids, [&](Compute& compute, PoolState& target, const OperationPtr& operation) {
    compute.deallocate(target, ids, operation);
  });
}

void Emulator::start_instances(const std::string& pool, const std::vector<std::string>& ids) {
  parts_->order(pool, ids, [&](Compute& compute, PoolState& target, const OperationPtr& operation) {
    compute.start(target, ids, operation);
  });
}

void Emulator::stop(const std::string& agent_pool, Stop how) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.aks.stop(parts_->known(agent_pool), how);
}

void Emulator::start(const std::string& agent_pool, Start how) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.aks.start(parts_->known(agent_pool), std::move(how));
}

void Emulator::set_provisioning_state(const std::string& agent_pool, const std::string& state) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.aks.state(parts_->known(agent_pool)).provisioning = state;
}

std::string Emulator::provisioning_state(const std::string& agent_pool) const {
  const auto lock = parts_->timeline.enter();
  return parts_->cloud.aks.state(parts_->known(agent_pool)).provisioning;
}

void Emulator::set_trouble(const std::string& pool, Trouble trouble) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.compute.set_trouble(parts_->pool(pool), std::move(trouble));
}

void Emulator::announce(const std::string& pool, const std::string& id, const std::string& event) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.compute.announce(parts_->pool(pool), parts_->vm(pool, id), event);
}

void Emulator::evict(const std::string& pool, const std::string& id) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.compute.evict(parts_->pool(pool), parts_->vm(pool, id));
}

void Emulator::set_quota(const std::string& name, int limit, int used_elsewhere) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.compute.set_quota(name, {limit, used_elsewhere});
}

void Emulator::grant_only(std::vector<std::string> scopes) {
  const auto lock = parts_->timeline.enter();
  parts_->gateway.granted = std::move(scopes);
}

void Emulator::revoke_tokens() {
  const auto lock = parts_->timeline.enter();
  for (auto& [token, expiry] : parts_->cloud.tokens) expiry = {};
}

void Emulator::inject(Fault fault) {
  const auto lock = parts_->timeline.enter();
  parts_->gateway.faults.push_back(std::move(fault));
}

void Emulator::clear_faults() {
  const auto lock = parts_->timeline.enter();
  parts_->gateway.faults.clear();
}

void Emulator::set_timing(Timing timing) {
  const auto lock = parts_->timeline.enter();
  parts_->cloud.options.timing = timing;
}

void Emulator::pause() {
  const auto lock = parts_->timeline.enter();
  parts_->timeline.set_paused(true);
}

void Emulator::resume() {
  const auto lock = parts_->timeline.enter();
  parts_->timeline.set_paused(false);
}

void Emulator::settle() { parts_->timeline.settle(); }

Pool Emulator::pool(const std::string& name) const {
  const auto lock = parts_->timeline.enter();
  Pool spec = parts_->pool(name).spec;
  spec.capacity = parts_->pool(name).capacity();
  return spec;
}

std::vector<Vm> Emulator::vms(const std::string& pool) const {
  const auto lock = parts_->timeline.enter();
  const std::vector<VmState>& all = parts_->pool(pool).vms;
  return {all.begin(), all.end()};
}

std::vector<LostVm> Emulator::lost() const {
  const auto lock = parts_->timeline.enter();
  return parts_->cloud.compute.lost();
}

std::vector<Call> Emulator::calls() const {
  const auto lock = parts_->timeline.enter();
  return parts_->gateway.log;
}

std::vector<Call> Emulator::calls(Api api, const std::string& resource) const {
  std::vector<Call> chosen = calls();
  std::erase_if(chosen, [&](const Call& call) {
    return call.api != api || (!resource.empty() && call.resource != resource);
  });
  return chosen;
}

std::vector<Call> Emulator::writes(const std::string& resource) const {
  std::vector<Call> chosen = calls();
  std::erase_if(chosen, [&](const Call& call) {
    return !is_write(call.api) || (!resource.empty() && call.resource != resource);
  });
  return chosen;
}

void Emulator::clear_calls() {
  const auto lock = parts_->timeline.enter();
  parts_->gateway.log.clear();
}

}  // namespace bellows::arm
