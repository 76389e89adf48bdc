#include "cloud/azure/pool.h"

#include "cloud/azure/operation.h"

namespace bellows::azure {
namespace {

constexpr Duration kLongestSlot = 5min;

// Azure picks the machines that a lower capacity leaves no room for, so it must be plain that the
// missing ones neither exist nor are on their way. Only a Uniform scale set lists its own. The
// resource group's list, which serves the others, can leave machines out without saying so.
bool has_given_up(const Definition& definition) {
  return definition.provisioning == "failed" ||
         (definition.provisioning == "succeeded" && definition.kind == PoolKind::kUniform);
}

}  // namespace

std::vector<std::string> names_of(const std::vector<InstanceId>& ids) {
  std::vector<std::string> names;
  std::ranges::transform(ids, std::back_inserter(names), &InstanceId::str);
  return names;
}

Pool::Pool(Subscription& subscription, Definition definition)
    : subscription_(subscription),
      view_(subscription, std::move(definition)),
      resizes_(view_.backend().write_budget()),
      actions_(view_.backend().write_budget()) {}

Task<Pool::Slot> Pool::take_slot() {
  const Definition& definition = view_.definition();
  if (definition.kind != PoolKind::kVirtualMachines) co_return nullptr;
  const auto slot = subscription_.slots.try_emplace(definition.agent_pool, subscription_.loop);
  co_return co_await slot.first->second.acquire();
}

// Behind an operation that is stuck, an order is better refused, so that another group is tried.
Task<Result<>> Pool::follow_in(Slot slot, Reply accepted) {
  Timer limit(subscription_.loop);
  limit.set(kLongestSlot, [&slot] { slot.reset(); });
  co_return co_await follow(subscription_.arm, std::move(accepted));
}

Task<Result<>> Pool::prepare(Hold allowed) {
  if (auto read = co_await view_.read(); !read) co_return read;
  const Group& group = view_.group();
  if (group.selection == Selection::kExcluded)
    co_return fail(ErrorKind::kConflict, "{}", group.why_unselected);
  if (group.hold > allowed) co_return fail(ErrorKind::kConflict, "{}", group.hold_reason);
  co_return {};
}

Task<Result<>> Pool::prepare(Hold allowed, int target) {
  auto ready = co_await prepare(allowed);
  if (!ready || view_.roster().target() == target) co_return ready;
  co_return fail(ErrorKind::kConflict, "its size is {}, not {}", view_.roster().target(), target);
}

Task<Result<>> Pool::refused(Error error) {
  learn_from(error);
  if (error.kind == ErrorKind::kConflict || error.kind == ErrorKind::kUnavailable ||
      error.kind == ErrorKind::kOutOfStock) {
    std::ignore = co_await view_.read();
  }
  subscription_.report_all();
  co_return std::unexpected(std::move(error));
}

void Pool::learn_from(const Error& error) {
  const auto size = view_.size();
  if (size && error.kind == ErrorKind::kQuota)
    subscription_.quotas.learn(view_.definition(), *size, error);
}

Task<> Pool::recount_quota() {
  subscription_.quotas.doubt(view_.definition().location);
  co_await subscription_.quotas.read_if_due(view_.definition().location);
  subscription_.report_all();
}

Task<Result<>> Pool::carry_out(GrowGroup order) {
  const int fresh = order.to - order.from - static_cast<int>(order.restart.size());
  if (order.to <= order.from || fresh < 0) {
    co_return invalid("cannot grow from {} to {} with {} restarted", order.from, order.to,
                      order.restart.size());
  }
  const Growth earlier = growth_;
  if (fresh > 0) co_await wait_for_budget(subscription_.loop, resizes_);
  if (!order.restart.empty()) co_await wait_for_budget(subscription_.loop, actions_);

  Slot slot = co_await take_slot();
  const auto turn = co_await view_.take_turn();
  if (auto ready = co_await prepare(Hold::kNoShrink, order.from); !ready) co_return ready;
  if (order.from < earlier.target || (slot && earlier.target > 0)) {
    if (auto stock = co_await check_stock(earlier); !stock) co_return stock;
  }
  for (const auto& id : order.restart) {
    if (view_.roster().state_of(id) != InstanceState::kStopped) {
      co_return fail(ErrorKind::kConflict, "instance {} is no longer stopped", id);
    }
  }
  // The conditional write goes first, so that a conflict means that nothing was written.
  Result<> outcome;
  if (fresh > 0) outcome = co_await add_machines(fresh, std::move(slot));
  if (outcome && !order.restart.empty()) outcome = co_await start_machines(order.restart);
  if (!outcome) co_return co_await refused(outcome.error());
  subscription_.report_all();
  co_return {};
}

// A read may show a growth's machines gone before a poll has told that it sold out. And a growth
// that waited for the slot was ordered before that was known.
Task<Result<>> Pool::check_stock(Growth earlier) {
  const auto reply =
      co_await subscription_.arm.send({.kind = CallKind::kPoll, .url = earlier.status_url});
  const Result<> outcome = reply ? outcome_of(reply->body).value_or(Result<>()) : Result<>();
  co_return !outcome && outcome.error().kind == ErrorKind::kOutOfStock ? outcome : Result<>();
}

Task<Result<>> Pool::add_machines(int count, Slot slot) {
  const int capacity = view_.roster().real_capacity() + count;
  auto accepted = co_await view_.backend().resize(capacity);
  if (!accepted) co_return std::unexpected(accepted.error());
  view_.roster().resized(capacity);
  if (const auto size = view_.size()) subscription_.quotas.spend(view_.definition(), *size, count);
  scope_.spawn(follow_growth(std::move(*accepted), {}, std::move(slot)));
  co_return {};
}

Task<Result<>> Pool::start_machines(std::vector<InstanceId> ids) {
  auto accepted = co_await view_.backend().act(Action::kStart, names_of(ids));
  if (!accepted) co_return std::unexpected(accepted.error());
  view_.roster().expect(ids, InstanceState::kCreating);
  scope_.spawn(follow_growth(std::move(*accepted), std::move(ids), nullptr));
  co_return {};
}

Task<> Pool::follow_growth(Reply accepted, std::vector<InstanceId> started, Slot slot) {
  view_.read_soon();
  const std::string url(accepted.http.header("azure-asyncoperation"));
  if (!url.empty()) growth_ = {url, view_.roster().target()};
  const auto outcome = co_await follow_in(std::move(slot), std::move(accepted));
  if (growth_.status_url == url) growth_ = {};
  const bool has_failed =
      !outcome && outcome.error().code != kPreempted && outcome.error().code != kOutcomeUnknown;
  if (has_failed) {
    learn_from(outcome.error());
    subscription_.report_all();
    subscription_.sink->growth_failed(view_.group().id, outcome.error());
  }
  // The fall-back needs to see the failed machines, so it does not queue with routine reads.
  if (has_failed || !started.empty()) {
    std::ignore = co_await read_result(std::move(started), InstanceState::kCreating);
  } else {
    view_.read_soon();
  }
  if (has_failed && outcome.error().kind != ErrorKind::kQuota) co_await recount_quota();
}

// What was expected stands until the read is in, or a report meanwhile would show an older state.
Task<Result<>> Pool::read_result(std::vector<InstanceId> ids, InstanceState expected) {
  const auto turn = co_await view_.take_turn();
  const auto read = co_await view_.read();
  view_.roster().stop_expecting(ids, expected);
  view_.report();
  co_return read;
}

Task<Result<>> Pool::carry_out(WithdrawOrders order) {
  if (order.to >= order.from)
    co_return invalid("cannot withdraw from {} to {}", order.from, order.to);
  co_await wait_for_budget(subscription_.loop, resizes_);

  const auto turn = co_await view_.take_turn();
  if (auto ready = co_await prepare(Hold::kNone, order.from); !ready) co_return ready;
  Roster& roster = view_.roster();
  const int surplus = order.from - order.to;
  if (roster.unused_capacity() < surplus) {
    co_return fail(ErrorKind::kConflict, "only {} of its orders have no instance",
                   roster.unused_capacity());
  }
  if (!has_given_up(view_.definition())) {
    co_return fail(ErrorKind::kConflict, "Azure shows no failure, so its machines may yet appear");
  }
  const int capacity = roster.real_capacity() - surplus;
  const auto machines = co_await view_.backend().recount();
  if (!machines) co_return std::unexpected(machines.error());
  if (*machines > capacity) {
    co_return fail(ErrorKind::kConflict, "it has {} machines, though Azure listed fewer",
                   *machines);
  }
  const auto accepted = co_await view_.backend().resize(capacity);
  if (!accepted) co_return co_await refused(accepted.error());
  roster.resized(capacity);
  view_.report();
  view_.read_soon();
  scope_.spawn(recount_quota());
  co_return {};
}

}  // namespace bellows::azure
