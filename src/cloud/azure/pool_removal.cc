#include "cloud/azure/operation.h"
#include "cloud/azure/pool.h"
#include "cloud/common/admission.h"

namespace bellows::azure {
namespace {

using enum InstanceState;

constexpr Duration kGathering = 50ms;  // Lets the orders of one decision share a call.

InstanceState goal_of(const RemoveInstances& order) {
  return order.stop_only ? kStopped : kDeleting;
}

}  // namespace

struct Pool::Removal {
  Removal(EventLoop& loop, RemoveInstances given) : order(std::move(given)), ended(loop) {}

  void end(Result<> result) {
    outcome = std::move(result);
    ended.notify();
  }

  // Azure gives a deleted machine's instance ID to a later one, which is not the one that was
  // named.
  std::optional<InstanceState> state_of(const InstanceId& id, const Roster& roster) const {
    const std::string& named = when_ordered.at(id).unique_id;
    return named.empty() || named == roster.unique_id_of(id) ? roster.state_of(id) : std::nullopt;
  }

  struct Named {
    std::optional<InstanceState> state;
    std::string unique_id;
  };

  RemoveInstances order;
  std::map<InstanceId, Named> when_ordered;
  std::vector<InstanceId> sent;
  bool is_repeat = false;
  Result<> outcome;
  Signal ended;
};

Task<Result<>> Pool::carry_out(RemoveInstances order) {
  const auto removal = std::make_shared<Removal>(subscription_.loop, std::move(order));
  for (const auto& id : removal->order.instances)
    removal->when_ordered[id] = {view_.roster().state_of(id), view_.roster().unique_id_of(id)};
  enqueue(removal);
  co_await removal->ended.wait();
  co_return removal->outcome;
}

void Pool::enqueue(std::shared_ptr<Removal> removal) {
  waiting_.push_back(std::move(removal));
  if (!std::exchange(is_sending_, true)) scope_.spawn(send_removals());
}

Task<> Pool::send_removals() {
  EventLoop& loop = subscription_.loop;
  while (!waiting_.empty()) {
    co_await loop.sleep(std::max(kGathering, actions_.take(loop.now())));
    co_await send_batch();
  }
  is_sending_ = false;
}

Task<> Pool::send_batch() {
  Slot slot = co_await take_slot();
  const auto turn = co_await view_.take_turn();
  const Removals candidates = std::exchange(waiting_, {});
  const auto ready = co_await prepare(Hold::kNone);

  const RemoveInstances& first = candidates.front()->order;
  Removals batch;
  std::vector<InstanceId> ids;
  for (const auto& removal : candidates) {
    if (removal.use_count() == 1) continue;  // Its task was cancelled.
    if (removal->order.stop_only != first.stop_only) {
      waiting_.push_back(removal);
    } else if (auto admitted = ready ? admit(*removal) : ready; !admitted) {
      removal->end(std::move(admitted));
    } else {
      batch.push_back(removal);
      ids.insert(ids.end(), removal->sent.begin(), removal->sent.end());
    }
  }

  Result<> outcome;
  if (!ids.empty()) {
    // Until Azure accepts, a report must not show them as leaving.
    view_.roster().stop_expecting(ids, goal_of(first));
    auto accepted = co_await view_.backend().act(
        first.stop_only ? Action::kDeallocate : Action::kDelete, names_of(ids));
    if (accepted) {
      view_.roster().expect(ids, goal_of(first));
      view_.report();
      scope_.spawn(follow_removals(std::move(*accepted), std::move(batch), std::move(slot)));
      co_return;
    }
    outcome = co_await refused(accepted.error());
  }
  for (const auto& removal : batch) removal->end(outcome);
}

// Marks its instances as leaving, so that the next order of the batch meets the lower target.
Result<> Pool::admit(Removal& removal) {
  const RemoveInstances& order = removal.order;
  if (order.stop_only && !view_.group().can_stop_instances)
    return invalid("its instances cannot be deallocated");
  Roster& roster = view_.roster();
  std::vector<Departure> departures;
  departures.reserve(removal.when_ordered.size());
  for (const auto& [id, was] : removal.when_ordered) {
    departures.push_back({id, removal.state_of(id, roster).value_or(kDeleting), was.state});
  }
  auto admitted = admit_removal(order, departures, roster.target());
  if (!admitted) return std::unexpected(admitted.error());
  removal.sent = std::move(admitted->instances);
  roster.expect(removal.sent, goal_of(order));
  return {};
}

Task<> Pool::follow_removals(Reply accepted, Removals batch, Slot slot) {
  const auto outcome = co_await follow_in(std::move(slot), std::move(accepted));
  const InstanceState goal = goal_of(batch.front()->order);
  std::vector<InstanceId> in_doubt;
  // A confirmed delete stands even if the next list lags behind it.
  if (!outcome || goal == kStopped) {
    for (const auto& removal : batch)
      std::ranges::copy(removal->sent, std::back_inserter(in_doubt));
  }
  const auto read = co_await read_result(std::move(in_doubt), goal);

  for (const auto& removal : batch) {
    const auto has_left = [&](const InstanceId& id) {
      const auto state = removal->state_of(id, view_.roster());
      return !state || (removal->order.stop_only && state == kStopped);
    };
    if (outcome || (read && std::ranges::all_of(removal->sent, has_left))) {
      removal->end({});
    } else if (outcome.error().code == kPreempted && !std::exchange(removal->is_repeat, true)) {
      enqueue(removal);
    } else {
      removal->end(outcome);
    }
  }
  scope_.spawn(recount_quota());
}

}  // namespace bellows::azure
