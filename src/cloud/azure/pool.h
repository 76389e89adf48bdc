#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cloud/azure/pool_view.h"
#include "model/orders.h"

namespace bellows::azure {

// Carries out the orders for one group. Each write follows a fresh read within the same turn.
// Long operations are followed outside the turn, so one that is stuck holds nothing up.
class Pool {
 public:
  Pool(Subscription& subscription, Definition definition);

  PoolView& view() { return view_; }

  Task<Result<>> carry_out(GrowGroup order);
  Task<Result<>> carry_out(WithdrawOrders order);
  Task<Result<>> carry_out(RemoveInstances order);

 private:
  struct Removal;
  struct Growth {
    std::string status_url;
    int target = 0;
  };
  using Removals = std::vector<std::shared_ptr<Removal>>;

  // AKS refuses a second operation on a pool, for whichever size. The slot is taken before the turn
  // and kept until the operation has ended. A scale set needs none.
  using Slot = Semaphore::Permit;
  Task<Slot> take_slot();
  Task<Result<>> follow_in(Slot slot, Reply accepted);

  // Reads afresh, and fails unless the group is under no more than this hold.
  Task<Result<>> prepare(Hold allowed);
  Task<Result<>> prepare(Hold allowed, int target);
  Task<Result<>> refused(Error error);

  Task<Result<>> check_stock(Growth earlier);
  Task<Result<>> add_machines(int count, Slot slot);
  Task<Result<>> start_machines(std::vector<InstanceId> ids);
  Task<> follow_growth(Reply accepted, std::vector<InstanceId> started, Slot slot);
  Task<Result<>> read_result(std::vector<InstanceId> ids, InstanceState expected);
  void learn_from(const Error& error);
  Task<> recount_quota();

  Task<> send_removals();
  Task<> send_batch();
  Result<> admit(Removal& removal);
  Task<> follow_removals(Reply accepted, Removals batch, Slot slot);
  void enqueue(std::shared_ptr<Removal> removal);

  Subscription& subscription_;
  PoolView view_;
  TokenBucket resizes_;
  TokenBucket actions_;
  Growth growth_;  // The last one, until its end has been reported.
  Removals waiting_;
  bool is_sending_ = false;
  Scope scope_;
};

std::vector<std::string> names_of(const std::vector<InstanceId>& ids);

}  // namespace bellows::azure
