#pragma once

#include <map>
#include <memory>
#include <utility>

#include "cloud/provider.h"

namespace bellows {

// A provider that keeps a Scaler for each group, and hands each order to its `carry_out`. The Site
// is what the scalers share, and outlives them.
template <typename Site, typename Scaler>
class GroupedProvider : public Provider {
 public:
  Task<Result<>> grow(GrowGroup order) final { return hand_over(std::move(order)); }
  Task<Result<>> remove(RemoveInstances order) final { return hand_over(std::move(order)); }
  Task<Result<>> withdraw(WithdrawOrders order) final { return hand_over(std::move(order)); }

 protected:
  template <typename... Parts>
  explicit GroupedProvider(Parts&&... of_site) : site_{std::forward<Parts>(of_site)...} {}

  Site site_;
  std::map<GroupId, std::shared_ptr<Scaler>> groups_;

 private:
  template <typename Order>
  Task<Result<>> hand_over(Order order) {
    const auto found = groups_.find(order.group);
    if (found == groups_.end()) {
      co_return fail(ErrorKind::kNotFound, "there is no group {}", order.group);
    }
    const std::shared_ptr<Scaler> kept_alive = found->second;
    co_return co_await kept_alive->carry_out(std::move(order));
  }
};

}  // namespace bellows
