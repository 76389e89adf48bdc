#pragma once

#include "cloud/aws/group_view.h"
#include "cloud/aws/protection.h"
#include "model/orders.h"

namespace bellows::aws {

// Carries out the orders for one Auto Scaling group, and says when to read it. AWS has no
// conditional write, so orders take turns, and each write follows a fresh read within its turn.
class ScalingGroup {
 public:
  ScalingGroup(Account& account, Asg asg);

  GroupView& view() { return view_; }

  void listed(Asg asg, Instant asked_at);
  Instant next_read() const;
  void read_within(Duration gap);  // Of the last read.

  template <typename Order>
  Task<Result<>> carry_out(Order order);

 private:
  // Takes back as much of a withdrawal as has been launched after all.
  struct Readmit {};
  struct Unprotect {};

  Task<> absorb(Asg asg, Instant asked_at);
  template <typename Order>
  Task<> follow_up(Order order, std::string_view purpose);
  bool is_in_flux() const;
  int readmittable() const;

  Task<Result<>> act(GrowGroup order);
  Task<Result<>> act(RemoveInstances order);
  Task<Result<>> act(WithdrawOrders order);
  Task<Result<>> act(Readmit);
  Task<Result<>> act(Unprotect) { return protection_.lift(view_.asg()); }

  Result<> check(Hold allowed, std::optional<int> target = {}) const;
  Result<> check_unfilled(int desired, bool only_if_failed) const;
  Task<Result<>> lower_to(int desired, bool only_if_failed);
  Task<Result<>> set_desired(int desired);
  Task<Result<>> terminate(std::string instance);
  Task<Result<>> write(Call call, int desired, std::string terminated);

  Account& account_;
  GroupView view_;
  Protection protection_;
  Semaphore turn_;
  Instant polled_at_;
  Instant stirred_at_;  // When it was last written to, or at rest.
  Instant wanted_at_ = kNever;
  int withdrawn_ = 0;
  Instant withdrawn_at_;
  Scope scope_;
};

}  // namespace bellows::aws
