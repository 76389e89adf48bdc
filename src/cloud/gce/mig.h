#pragma once

#include <functional>
#include <list>
#include <memory>
#include <set>

#include "cloud/gce/mig_view.h"

namespace bellows::gce {

// Carries out the orders for one managed instance group. Compute Engine has no conditional write,
// so each order holds the group's turn from its read until its effect shows.
class Mig {
 public:
  Mig(Site& site, ZonalName name, bool is_at_home, Manager listed)
      : site_(site), view_(site, std::move(name), is_at_home, std::move(listed)) {}

  MigView& view() { return view_; }

  Task<Result<>> carry_out(GrowGroup order);
  Task<Result<>> carry_out(RemoveInstances order);
  Task<Result<>> carry_out(WithdrawOrders order);

 private:
  using Ids = std::vector<InstanceId>;

  // Writes that were accepted, and how a reading shows that they have taken effect.
  struct Change {
    std::vector<Json> operations;
    std::function<bool(const Reading&)> shows;
    bool is_growth = false;
  };

  struct Removal {
    RemoveInstances order;
    std::map<InstanceId, std::optional<InstanceState>> states_when_ordered;
    std::optional<Result<>> outcome;
  };

  Task<Result<>> prepare(Hold allowed, std::optional<int> target = {});
  Task<Result<>> send_in_parts(std::string method, Ids& ids,
                               std::function<Json(std::span<const InstanceId>)> body,
                               Change& change);
  Task<> follow(Change change, std::optional<Result<>>& verdict, Signal& ended);
  Task<Result<>> see_through(Change change);
  Task<> see_growth_through(Change change, Semaphore::Permit turn);

  Ids new_names(int count) const;
  Result<> admit(const Removal& removal, std::set<InstanceId>& leaving, int& target) const;
  Task<> send_removals();
  Task<Result<>> delete_instances(Ids ids);

  Site& site_;
  MigView view_;
  Ids in_doubt_;  // The names of the last growth, if it may yet take effect.
  std::list<std::weak_ptr<Removal>> removals_;
  Scope scope_;
};

}  // namespace bellows::gce
