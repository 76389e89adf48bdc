#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "playground/azure/operation.h"
#include "playground/azure/options.h"

namespace bellows::arm {

struct VmState : Vm {
  bool is_counted = true;  // In its pool's capacity.
  bool has_node = false;
  int turn = 0;  // Raised by each order, so that an overtaken one does nothing.
};

struct PoolState {
  Pool spec;  // Its capacity is not kept current.
  Trouble trouble;
  std::vector<VmState> vms;
  int etag = 1;
  int next_serial = 0;
  Instant created = Timeline::now();
  std::vector<OperationPtr> operations;
  std::vector<Timeline::Step> hanging;

  int capacity() const;
  bool is_busy() const;
  VmState* find(std::string_view id);
  std::vector<std::string> ids() const;
};

struct Usage {
  int limit = 0;
  int used = 0;
};

// The machines, and what becomes of them. It needs the timeline's lock.
class Compute {
 public:
  using Ids = std::vector<std::string>;

  Compute(const Options& options, Timeline& timeline) : options_(options), timeline_(timeline) {}

  void add_pool(Pool spec);
  void remove_pool(PoolState& pool);
  PoolState* find_pool(std::string_view name);  // In any case.
  std::vector<PoolState*> pools();
  const VmSize& size_of(const Pool& pool) const;
  std::string vm_id(const Pool& pool, const Vm& vm, std::string_view resource_group) const;

  // Runs `order`, which gives the operation its tasks.
  OperationPtr operate(const std::function<void(const OperationPtr&)>& order);
  const Operation* find_operation(const std::string& id) const;

  void resize(PoolState& pool, int capacity, Loss cause, const OperationPtr& operation);
  void remove(PoolState& pool, const Ids& ids, Loss cause, const OperationPtr& operation);
  void deallocate(PoolState& pool, const Ids& ids, const OperationPtr& operation);
  void start(PoolState& pool, const Ids& ids, const OperationPtr& operation);

  void announce(PoolState& pool, const VmState& vm, const std::string& event);
  void evict(PoolState& pool, VmState& vm);
  void abandon_nodes(PoolState& pool);  // They halt, and outlive their machines.
  void set_trouble(PoolState& pool, Trouble trouble);

  void set_quota(const std::string& name, Usage usage) { quotas_[name] = usage; }
  std::map<std::string, Usage> usages() const;
  std::optional<Failure> exceeds_quota(const PoolState& pool, int capacity) const;

  const std::vector<LostVm>& lost() const { return lost_; }

 private:
  // Returns false to hang until the pool's trouble changes.
  using Task = std::function<bool(PoolState&, VmState&)>;

  void join(PoolState& pool, const OperationPtr& operation);
  void schedule(PoolState& pool, VmState& vm, Duration wait, const OperationPtr& operation,
                Task task);
  void attempt(const std::weak_ptr<PoolState>& owner, const std::string& id, int turn,
               const OperationPtr& operation, const Task& task);
  VmState& create(PoolState& pool);
  bool allocate(PoolState& pool, VmState& vm, Operation& operation);
  void finish_creating(PoolState& pool, VmState& vm, Operation& operation);
  void boot(PoolState& pool, VmState& vm);
  void halt(PoolState& pool, VmState& vm);
  void record_loss(const PoolState& pool, const Vm& vm, Loss cause);
  void destroy(PoolState& pool, const VmState& vm);
  void tell(const PoolState& pool, const Vm& vm, std::function<void(Guests&, const Machine&)> news);
  std::vector<std::string> quotas_of(const Pool& pool) const;

  const Options& options_;
  Timeline& timeline_;
  std::map<std::string, std::shared_ptr<PoolState>> pools_;  // By name in lower case.
  std::map<std::string, OperationPtr> operations_;
  std::map<std::string, Usage> quotas_;
  std::vector<LostVm> lost_;
  int machines_made_ = 0;
};

}  // namespace bellows::arm
