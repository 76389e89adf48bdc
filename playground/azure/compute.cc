#include "playground/azure/compute.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "playground/azure/machine.h"

namespace bellows::arm {
namespace {

constexpr int kDefaultQuota = 100'000;

std::string base36(int number) {
  std::string digits(6, '0');
  for (auto digit = digits.rbegin(); number > 0; ++digit, number /= 36) {
    *digit = "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36];
  }
  return digits;
}

// Azure balances zones as far as it can.
std::string emptiest_zone(const PoolState& pool) {
  if (pool.spec.zones.empty()) return "";
  return std::ranges::min(pool.spec.zones, {}, [&](const std::string& zone) {
    return std::ranges::count(pool.vms, zone, &Vm::zone);
  });
}

bool holds_hardware(const Vm& vm) {
  return vm.power == Power::kRunning || vm.power == Power::kDeallocating;
}

std::string quota_title(const std::string& name) {
  if (name == "cores") return "Total Regional Cores";
  return name == "lowPriorityCores" ? "LowPriorityCores" : name + " Cores";
}

}  // namespace

int PoolState::capacity() const {
  return static_cast<int>(std::ranges::count(vms, true, &VmState::is_counted));
}

bool PoolState::is_busy() const {
  return std::ranges::any_of(operations,
                             [](const auto& operation) { return operation->tasks > 0; });
}

VmState* PoolState::find(std::string_view id) {
  const auto found = std::ranges::find(vms, lower(id), [](const Vm& vm) { return lower(vm.id); });
  return found == vms.end() ? nullptr : &*found;
}

std::vector<std::string> PoolState::ids() const {
  std::vector<std::string> all;
  all.reserve(vms.size());
  for (const Vm& vm : vms) all.push_back(vm.id);
  return all;
}

void Compute::add_pool(Pool spec) {
  size_of(spec);
  auto& pool = pools_[lower(spec.name)];
  if (pool) throw std::invalid_argument(fmt::format("the pool {} exists", spec.name));
  pool = std::make_shared<PoolState>(PoolState{.spec = std::move(spec)});
  for (int i = 0; i < pool->spec.capacity; ++i) boot(*pool, create(*pool));
}

void Compute::remove_pool(PoolState& pool) {
  while (!pool.vms.empty()) {
    record_loss(pool, pool.vms.back(), Loss::kByOthers);
    destroy(pool, pool.vms.back());
  }
  set_trouble(pool, {});
  pools_.erase(lower(pool.spec.name));
}

PoolState* Compute::find_pool(std::string_view name) {
  const auto found = pools_.find(lower(name));
  return found == pools_.end() ? nullptr : found->second.get();
}

std::vector<PoolState*> Compute::pools() {
  std::vector<PoolState*> all;
  all.reserve(pools_.size());
  for (const auto& [name, pool] : pools_) all.push_back(pool.get());
  return all;
}

const VmSize& Compute::size_of(const Pool& pool) const {
  const auto found = std::ranges::find(options_.sizes, pool.size, &VmSize::name);
  if (found == options_.sizes.end()) throw std::out_of_range("no VM size " + pool.size);
  return *found;
}

std::string Compute::vm_id(const Pool& pool, const Vm& vm, std::string_view resource_group) const {
  const std::string parent =
      pool.kind == PoolKind::kUniform ? fmt::format("/virtualMachineScaleSets/{}", pool.name) : "";
  return fmt::format(
      "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Compute{}/virtualMachines/{}",
      options_.subscription, resource_group, parent, vm.id);
}

OperationPtr Compute::operate(const std::function<void(const OperationPtr&)>& order) {
  const std::string id = fmt::format("0be7a710-0000-4000-8000-{:012x}", operations_.size());
  const auto operation = std::make_shared<Operation>(Operation{.id = id, .tasks = 1});
  operations_[id] = operation;
  order(operation);
  operation->end_task();
  return operation;
}

const Operation* Compute::find_operation(const std::string& id) const {
  const auto found = operations_.find(id);
  return found == operations_.end() ? nullptr : found->second.get();
}

void Compute::resize(PoolState& pool, int capacity, Loss cause, const OperationPtr& operation) {
  join(pool, operation);
  if (capacity != pool.capacity()) ++pool.etag;
  while (pool.capacity() < capacity) {
    schedule(pool, create(pool), options_.timing.create, operation,
             [this, operation](PoolState& owner, VmState& vm) {
               if (owner.trouble.creation_hangs) return false;
               finish_creating(owner, vm, *operation);
               return true;
             });
  }

  // The default scale-in policy takes the highest IDs, whatever runs on them.
  Ids surplus;
  for (auto vm = pool.vms.rbegin(); pool.capacity() > capacity; ++vm) {
    if (std::exchange(vm->is_counted, false)) surplus.push_back(vm->id);
  }
  remove(pool, surplus, cause, operation);
}

void Compute::remove(PoolState& pool, const Ids& ids, Loss cause, const OperationPtr& operation) {
  join(pool, operation);
  const bool fails = cause == Loss::kDeleted && pool.trouble.failing_deletes > 0;
  if (fails) --pool.trouble.failing_deletes;
  for (const std::string& id : ids) {
    VmState& vm = *pool.find(id);
    if (!fails && vm.provisioning != Provisioning::kDeleting) {
      record_loss(pool, vm, cause);
    }
    const Provisioning before = std::exchange(vm.provisioning, Provisioning::kDeleting);
    if (!options_.capacity_counts_deleting) vm.is_counted = false;
    schedule(pool, vm, options_.timing.remove, operation,
             [this, operation, fails, before](PoolState& owner, VmState& leaving) {
               if (owner.trouble.deletion_hangs) return false;
               if (fails) {
                 operation->fail({"InternalExecutionError",
                                  "An internal execution error occurred. Please retry later."});
                 leaving.provisioning = before;
                 leaving.is_counted = true;
               } else {
                 destroy(owner, leaving);
               }
               return true;
             });
  }
}

void Compute::deallocate(PoolState& pool, const Ids& ids, const OperationPtr& operation) {
  join(pool, operation);
  for (const std::string& id : ids) {
    VmState& vm = *pool.find(id);
    if (vm.provisioning == Provisioning::kDeleting || vm.power == Power::kDeallocated) continue;
    vm.provisioning = Provisioning::kUpdating;
    vm.power = Power::kDeallocating;
    schedule(pool, vm, options_.timing.power, operation,
             [this](PoolState& owner, VmState& stopping) {
               halt(owner, stopping);
               return true;
             });
  }
}

void Compute::start(PoolState& pool, const Ids& ids, const OperationPtr& operation) {
  join(pool, operation);
  for (const std::string& id : ids) {
    VmState& vm = *pool.find(id);
    if (vm.provisioning == Provisioning::kDeleting || vm.power == Power::kRunning) continue;
    vm.provisioning = Provisioning::kUpdating;
    vm.power = Power::kStarting;
    schedule(pool, vm, options_.timing.power, operation,
             [this, operation](PoolState& owner, VmState& starting) {
               starting.power = Power::kDeallocated;
               if (allocate(owner, starting, *operation)) boot(owner, starting);
               return true;
             });
  }
}

void Compute::announce(PoolState& pool, const VmState& vm, const std::string& event) {
  if (!vm.has_node) return;
  tell(pool, vm,
       [event](Guests& guests, const Machine& machine) { guests.notified(machine, event); });
}

void Compute::evict(PoolState& pool, VmState& vm) {
  if (pool.spec.spot == Spot::kNo) throw std::invalid_argument(vm.name + " is not a spot machine");
  if (vm.provisioning == Provisioning::kDeleting) return;
  ++vm.turn;
  if (pool.spec.spot == Spot::kDeallocate) {
    halt(pool, vm);
  } else {
    record_loss(pool, vm, Loss::kEvicted);
    destroy(pool, vm);
  }
}

void Compute::abandon_nodes(PoolState& pool) {
  for (VmState& vm : pool.vms) {
    if (std::exchange(vm.has_node, false)) tell(pool, vm, &Guests::halted);
  }
}

void Compute::set_trouble(PoolState& pool, Trouble trouble) {
  pool.trouble = std::move(trouble);
  for (const Timeline::Step& step : std::exchange(pool.hanging, {})) step();
}

std::vector<std::string> Compute::quotas_of(const Pool& pool) const {
  if (pool.spot != Spot::kNo) return {"lowPriorityCores"};
  return {size_of(pool).family, "cores"};
}

std::map<std::string, Usage> Compute::usages() const {
  std::map<std::string, Usage> all = quotas_;
  all.insert({{"cores", {kDefaultQuota}}, {"lowPriorityCores", {kDefaultQuota}}});
  for (const VmSize& size : options_.sizes) all.insert({size.family, {kDefaultQuota}});
  for (const auto& [name, pool] : pools_) {
    for (const std::string& quota : quotas_of(pool->spec)) {
      all[quota].used += static_cast<int>(pool->vms.size()) * size_of(pool->spec).vcpus;
    }
  }
  return all;
}

std::optional<Failure> Compute::exceeds_quota(const PoolState& pool, int capacity) const {
  const int required = (capacity - pool.capacity()) * size_of(pool.spec).vcpus;
  for (const std::string& name : quotas_of(pool.spec)) {
    const Usage usage = usages().at(name);
    if (required <= 0 || usage.used + required <= usage.limit) continue;
    return Failure{"OperationNotAllowed",
                   fmt::format("Operation could not be completed as it results in exceeding "
                               "approved {} quota. Additional details - Deployment Model: Resource "
                               "Manager, Location: {}, Current Limit: {}, Current Usage: {}, "
                               "Additional Required: {}, (Minimum) New Limit Required: {}.",
                               quota_title(name), options_.location, usage.limit, usage.used,
                               required, usage.used + required)};
  }
  return std::nullopt;
}

void Compute::join(PoolState& pool, const OperationPtr& operation) {
  std::erase_if(pool.operations,
                [&](const auto& old) { return old->tasks == 0 || old == operation; });
  for (const OperationPtr& earlier : pool.operations) {
    if (!pool.trouble.preempts_operations || earlier->ended) continue;
    earlier->failure = {"OperationPreempted",
                        "Operation execution has been preempted by a more recent operation."};
    earlier->is_canceled = true;
    earlier->ended = Timeline::now();
  }
  pool.operations.push_back(operation);
}

void Compute::schedule(PoolState& pool, VmState& vm, Duration wait, const OperationPtr& operation,
                       Task task) {
  ++operation->tasks;
  timeline_.after(wait, [this, owner = std::weak_ptr(pools_.at(lower(pool.spec.name))), id = vm.id,
                         turn = ++vm.turn, operation,
                         task = std::move(task)] { attempt(owner, id, turn, operation, task); });
}

void Compute::attempt(const std::weak_ptr<PoolState>& owner, const std::string& id, int turn,
                      const OperationPtr& operation, const Task& task) {
  const auto pool = owner.lock();
  VmState* vm = pool ? pool->find(id) : nullptr;
  if (vm != nullptr && vm->turn == turn && !task(*pool, *vm)) {
    pool->hanging.emplace_back([=, this] { attempt(owner, id, turn, operation, task); });
  } else {
    operation->end_task();
  }
}

VmState& Compute::create(PoolState& pool) {
  const Pool& spec = pool.spec;
  const int serial = pool.next_serial++;
  VmState vm;
  vm.zone = emptiest_zone(pool);
  vm.node_name = lower(spec.name) + base36(serial);
  switch (spec.kind) {
    case PoolKind::kUniform:
      vm.id = std::to_string(serial);
      vm.name = fmt::format("{}_{}", spec.name, serial);
      break;
    case PoolKind::kFlexible:
      vm.id = vm.name = fmt::format("{}_{:08x}", spec.name, (serial + 1U) * 0x9e3779b1U);
      break;
    case PoolKind::kVirtualMachines:
      vm.id = vm.name = vm.node_name =
          fmt::format("aks-{}-24569115-vms{}", spec.agent_pool, ++machines_made_);
      break;
  }
  vm.provider_id = "azure://" + vm_id(spec, vm, lower(options_.resource_group));
  return pool.vms.emplace_back(std::move(vm));
}

bool Compute::allocate(PoolState& pool, VmState& vm, Operation& operation) {
  const Trouble& trouble = pool.trouble;
  if (!trouble.stock || std::ranges::count_if(pool.vms, holds_hardware) < *trouble.stock) {
    return true;
  }
  vm.provisioning = Provisioning::kFailed;
  vm.error_code = trouble.stock_out_code;
  operation.fail(
      {vm.error_code,
       "Allocation failed. We do not have sufficient capacity for the requested VM size."});
  return false;
}

void Compute::finish_creating(PoolState& pool, VmState& vm, Operation& operation) {
  if (!allocate(pool, vm, operation)) {
    if (pool.trouble.drops_failed_vms) destroy(pool, vm);
  } else if (pool.trouble.bootstrap_fails) {
    vm.provisioning = Provisioning::kFailed;
    vm.power = Power::kRunning;
    vm.error_code = "VMExtensionProvisioningError";
    operation.fail(
        {vm.error_code, "VM has reported a failure when processing extension 'vmssCSE'."});
  } else {
    boot(pool, vm);
  }
}

void Compute::boot(PoolState& pool, VmState& vm) {
  vm.provisioning = Provisioning::kSucceeded;
  vm.power = Power::kRunning;
  vm.error_code.clear();
  if (pool.trouble.never_registers) return;
  vm.has_node = true;
  tell(pool, vm, &Guests::booted);
}

void Compute::halt(PoolState& pool, VmState& vm) {
  vm.provisioning = Provisioning::kSucceeded;
  vm.power = Power::kDeallocated;
  if (vm.has_node) tell(pool, vm, &Guests::halted);
}

void Compute::record_loss(const PoolState& pool, const Vm& vm, Loss cause) {
  lost_.push_back({pool.spec.name, vm, cause});
}

void Compute::destroy(PoolState& pool, const VmState& vm) {
  if (vm.has_node) tell(pool, vm, &Guests::deleted);
  pool.vms.erase(pool.vms.begin() + (&vm - pool.vms.data()));
}

void Compute::tell(const PoolState& pool, const Vm& vm,
                   std::function<void(Guests&, const Machine&)> news) {
  if (options_.guests == nullptr) return;
  timeline_.call_outside(
      [guests = options_.guests, news = std::move(news),
       machine = describe_machine(pool.spec, vm, size_of(pool.spec), options_.location,
                                  options_.resource_group)] { news(*guests, machine); });
}

}  // namespace bellows::arm
