#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/group.h"
#include "model/node.h"
#include "model/orders.h"
#include "net/task.h"

namespace bellows {

// Where a provider sends what it learns. Calls come on the event loop, and must not call back.
class GroupSink {
 public:
  virtual ~GroupSink() = default;

  // Every candidate group is reported, managed or not, and again whenever it changes.
  virtual void group_seen(Group group) = 0;
  virtual void group_gone(const GroupId& id) = 0;

  // Success once every group has been reported. An error while none can be read; it is shown in
  // the status and is never fatal, and success follows when reading works again.
  virtual void groups_listed(Result<> outcome) = 0;

  // A growth that was accepted has failed since.
  virtual void growth_failed(const GroupId& id, Error error) = 0;
};

// One request to a cloud, for the metric <cloud>_request_duration_seconds.
struct CloudCall {
  std::string_view cloud;
  std::string_view endpoint;
  std::string_view status;  // "success", the cloud's code for the error, or "error".
  Duration took;
};
using CallObserver = std::function<void(const CloudCall&)>;

// Translates between one cloud and the model. It keeps no back-off, time-out, bound or setting.
//
// Before an order's task ends, the provider reports the group as the order left it, or, after a
// conflict or an unknown outcome, as it now is (frozen, if it cannot be read). It never reports
// an older state after a newer one. A growth or a withdrawal may be ordered while removals from
// the same group are under way.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual ProviderTraits traits() const = 0;

  // Begins reading. Nothing is written but by the three orders, or to undo what one left half done.
  virtual void start(GroupSink& sink) = 0;

  // This process alone gives orders from now on, so it may undo what an earlier one left half done.
  virtual void lead() {}

  virtual void time_calls(const CallObserver&) {}

  // The groups that are managed. A provider whose reads are dear may leave the others' instances
  // unread, reporting them as frozen.
  virtual void track(const std::vector<GroupId>& groups) = 0;

  // Puts the provider ID in canonical spelling, and reads the cloud's notices on the node.
  virtual void interpret(Node& node) const = 0;

  // A Node with this canonical ID has appeared, vanished or stopped being ready.
  virtual void node_changed(const ProviderId& id) = 0;

  virtual Task<Result<>> grow(GrowGroup order) = 0;          // Ends when the order is accepted.
  virtual Task<Result<>> remove(RemoveInstances order) = 0;  // Ends when the removal is certain.
  virtual Task<Result<>> withdraw(WithdrawOrders order) = 0;
};

}  // namespace bellows
