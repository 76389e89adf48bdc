#pragma once

#include <functional>
#include <map>
#include <set>

#include "cloud/clusterapi/roster.h"
#include "cloud/clusterapi/watches.h"

namespace bellows::clusterapi {

// Carries out orders, one at a time in each group. Each write follows a fresh read and is
// conditional on it, and all that is read or written goes into the inventory.
class Scaler {
 public:
  // `changed` is told of a group whose read_error() may differ.
  Scaler(KubeClient& client, const Api& api, Inventory& inventory, const Watches& watches,
         std::function<void(const GroupId&)> changed);

  Task<Result<>> grow(GrowGroup order);
  Task<Result<>> remove(RemoveInstances order);
  Task<Result<>> withdraw(WithdrawOrders order);

  // Finishes in the background what a failed order, or an earlier process, left undone: reads a
  // group that could not be read, and takes our marks off Machines that stay.
  void tidy(const GroupId& id);

  // Drops what is kept of groups that no longer exist. No order may be under way.
  void forget_gone_groups();

  // Why the last direct read of the group failed, if it did. Its state is then not known.
  const Error* read_error(const GroupId& id) const;

 private:
  enum class Depth { kGroup, kMachines };

  // Removals that wait for the same turn, and are carried out as one.
  struct Batch {
    Batch(EventLoop& loop, RemoveInstances first) : order(std::move(first)), ended(loop) {}

    RemoveInstances order;
    bool is_shared = false;
    std::optional<Result<>> outcome;
    Signal ended;
  };

  // What is kept of a group that has had an order.
  struct Desk {
    explicit Desk(EventLoop& loop) : turn(loop) {}

    Semaphore turn;
    std::weak_ptr<Batch> open_batch;
    std::optional<Error> read_error;
    std::optional<Version> unanswered;  // A write on condition of this version may yet land.
    bool is_tidying = false;
  };

  Task<Result<>> resize(GroupId id, int from, int to);
  Task<Result<>> carry_out(std::shared_ptr<Batch> batch);
  Task<Result<>> give_up_replicas(RemoveInstances order);
  Task<> await_deletions(GroupId id);
  Task<> await_creations(GroupId id);
  Task<> keep_tidying(GroupId id);
  Task<> clear_stray_marks(GroupId id, Instant made_before);

  // On success the group is in the inventory, and the result is its text.
  Task<Result<std::string>> read(GroupId id, Depth depth);
  Task<Result<>> read_machines(Scalable group);
  Task<Result<>> write_replicas(GroupId id, std::string object, int replicas);
  Task<Result<>> set_marks(Symbol ns, std::vector<const Machine*> machines, bool marked);
  Task<Result<>> set_mark(ApiPath path, Uid uid, bool marked);

  Desk& desk(const GroupId& id);
  std::optional<Roster> roster(const GroupId& id) const;

  KubeClient& client_;
  const Api& api_;
  Inventory& inventory_;
  const Watches& watches_;
  std::function<void(const GroupId&)> changed_;
  std::map<GroupId, Desk> desks_;
  std::set<std::pair<std::string_view, Symbol>> scale_forbidden_;  // By resource and namespace.
  Scope tasks_;
};

}  // namespace bellows::clusterapi
