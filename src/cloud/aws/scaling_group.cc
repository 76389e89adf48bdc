#include "cloud/aws/scaling_group.h"

#include "cloud/common/admission.h"

namespace bellows::aws {
namespace {

using enum ErrorKind;

constexpr Duration kQuickestPoll = 1s;
constexpr int kPollsPerWait = 10;  // News is late by at most a tenth of the time it took to come.
constexpr Duration kLateLaunch = 1min;

bool is_staying(const Machine* machine) {
  return machine != nullptr && machine->state != InstanceState::kDeleting;
}

}  // namespace

ScalingGroup::ScalingGroup(Account& account, Asg asg)
    : account_(account),
      view_(account, std::move(asg)),
      protection_(account),
      turn_(account.loop),
      stirred_at_(account.loop.now()) {}

void ScalingGroup::listed(Asg asg, Instant asked_at) {
  polled_at_ = asked_at;
  wanted_at_ = kNever;
  scope_.spawn(absorb(std::move(asg), asked_at));
}

Task<> ScalingGroup::absorb(Asg asg, Instant asked_at) {
  auto turn = co_await turn_.acquire();
  if (!is_in_flux()) stirred_at_ = asked_at;
  if (!view_.take(std::move(asg), asked_at)) co_return read_within(kQuickestPoll);
  turn.reset();
  if (readmittable() > 0) co_await follow_up(Readmit(), "make room for a late instance");
  if (protection_.may_be_lifted(view_.asg())) {
    co_await follow_up(Unprotect(), "lift the scale-in protection");
  }
  view_.report();
}

template <typename Order>
Task<> ScalingGroup::follow_up(Order order, std::string_view purpose) {
  if (const Result<> done = co_await carry_out(order); !done) {
    spdlog::warn("Cannot {} in group {}: {}", purpose, view_.asg().name, done.error().message);
  }
}

bool ScalingGroup::is_in_flux() const {
  const Asg& asg = view_.asg();
  const auto is_changing = [](const Machine& machine) {
    return machine.state && machine.state != InstanceState::kRunning;
  };
  return asg.desired != asg.counted() || std::ranges::any_of(asg.machines, is_changing) ||
         account_.loop.now() < withdrawn_at_ + kLateLaunch;
}

Instant ScalingGroup::next_read() const {
  if (!view_.is_managed()) return kNever;
  Duration gap = account_.refresh;
  if (is_in_flux()) {
    gap = std::min(gap, std::max(kQuickestPoll, (polled_at_ - stirred_at_) / kPollsPerWait));
  }
  return std::min(wanted_at_, polled_at_ + gap);
}

void ScalingGroup::read_within(Duration gap) {
  if (polled_at_ + gap >= wanted_at_) return;
  wanted_at_ = polled_at_ + gap;
  account_.schedule_changed.notify();
}

template <typename Order>
Task<Result<>> ScalingGroup::carry_out(Order order) {
  const auto turn = co_await turn_.acquire();
  RetryDelay delay = retry_delay();
  for (int attempt = 1;; ++attempt) {
    if (Result<> read = co_await view_.read(); !read) co_return read;
    const Result<> outcome = co_await act(order);
    view_.report();
    if (outcome || outcome.error().kind != kThrottled ||
        attempt >= account_.client.config().attempts) {
      co_return outcome;
    }
    co_await account_.loop.sleep(delay.next());
  }
}

template Task<Result<>> ScalingGroup::carry_out(GrowGroup);
template Task<Result<>> ScalingGroup::carry_out(RemoveInstances);
template Task<Result<>> ScalingGroup::carry_out(WithdrawOrders);

Result<> ScalingGroup::check(Hold allowed, std::optional<int> target) const {
  const auto [hold, reason] = view_.hold();
  if (hold > allowed) return fail(kConflict, "{}", reason);
  if (target && *target != view_.asg().desired) {
    return fail(kConflict, "its desired capacity is {}, no longer {}", view_.asg().desired,
                *target);
  }
  return {};
}

Task<Result<>> ScalingGroup::act(GrowGroup order) {
  if (Result<> allowed = check(Hold::kNoShrink, order.from); !allowed) co_return allowed;
  if (order.to <= order.from) co_return invalid("{} is no growth from {}", order.to, order.from);
  // AWS would accept the size, and then do nothing and report nothing.
  if (view_.asg().suspended.contains("Launch")) {
    co_return std::unexpected(
        Error{kInvalid, "its Launch process is suspended", "LaunchSuspended"});
  }
  // Orders that cannot be withdrawn would pile up, and all be filled once there is stock.
  if (const auto& failure = view_.launches().failure(); failure && view_.unfilled() > 0) {
    co_return std::unexpected(*failure);
  }
  co_return co_await set_desired(order.to);
}

Task<Result<>> ScalingGroup::act(WithdrawOrders order) {
  if (Result<> allowed = check(Hold::kNone, order.from); !allowed) co_return allowed;
  co_return co_await lower_to(order.to, /*only_if_failed=*/false);
}

Task<Result<>> ScalingGroup::act(RemoveInstances order) {
  const Asg& asg = view_.asg();
  std::set<InstanceId> unfilled;
  for (int number = 1; number <= view_.unfilled(); ++number) unfilled.insert(unfilled_id(number));
  std::vector<Departure> departures;
  for (const InstanceId& id : std::set(order.instances.begin(), order.instances.end())) {
    if (const Machine* machine = asg.find(id.str())) {
      departures.push_back({id, machine->state.value_or(InstanceState::kStopped)});
    } else if (unfilled.contains(id)) {
      departures.push_back({id, InstanceState::kFailed});
    }
  }
  order.floor = std::max(order.floor, asg.bounds.min.value_or(0));
  auto admitted = admit_removal(order, departures, asg.desired);
  if (!admitted) co_return std::unexpected(admitted.error());
  if (admitted->instances.empty()) co_return {};
  if (Result<> allowed = check(Hold::kNone); !allowed) co_return allowed;

  const auto orders = static_cast<int>(std::erase_if(
      admitted->instances, [&](const InstanceId& id) { return unfilled.contains(id); }));
  if (orders > 0) {
    const Result<> lowered = co_await lower_to(asg.desired - orders, /*only_if_failed=*/true);
    if (!lowered) co_return lowered;
  }
  for (const InstanceId& id : admitted->instances) {
    if (Result<> done = co_await terminate(id.str()); !done) co_return done;
  }
  co_return {};
}

Result<> ScalingGroup::check_unfilled(int desired, bool only_if_failed) const {
  if (view_.asg().counted() > desired || view_.launches().has_unlisted() ||
      (only_if_failed && !view_.launches().failure())) {
    return fail(kConflict, "AWS has launched an instance for the order, or is doing so");
  }
  return {};
}

// If a launch slips in before the write, the size ends below the number of instances, and AWS
// picks one to terminate, drained or not. With all others protected, it can only pick the new one.
Task<Result<>> ScalingGroup::lower_to(int desired, bool only_if_failed) {
  const int from = view_.asg().desired;
  if (desired >= from) co_return invalid("{} is no withdrawal from {}", desired, from);
  if (Result<> read = co_await view_.read_launches(Lane::kOrders); !read) co_return read;
  if (Result<> idle = check_unfilled(desired, only_if_failed); !idle) co_return idle;
  if (Result<> raised = co_await protection_.raise(view_.asg()); !raised) co_return raised;

  if (Result<> read = co_await view_.read(); !read) co_return read;
  if (Result<> allowed = check(Hold::kNone, from); !allowed) co_return allowed;
  if (Result<> idle = check_unfilled(desired, only_if_failed); !idle) co_return idle;
  if (!protection_.covers(view_.asg())) co_return fail(kConflict, "it has a new instance");
  const bool follows_another = account_.loop.now() < withdrawn_at_ + kLateLaunch;
  withdrawn_ = from - desired + (follows_another ? withdrawn_ : 0);
  withdrawn_at_ = account_.loop.now();
  co_return co_await set_desired(desired);
}

int ScalingGroup::readmittable() const {
  if (account_.loop.now() >= withdrawn_at_ + kLateLaunch || !view_.is_as_written()) return 0;
  return std::min(withdrawn_, view_.asg().counted() - view_.asg().desired);
}

Task<Result<>> ScalingGroup::act(Readmit) {
  const int late = readmittable();
  if (late <= 0) co_return {};
  const Result<> raised = co_await set_desired(view_.asg().desired + late);
  if (raised) withdrawn_ -= late;
  co_return raised;
}

Task<Result<>> ScalingGroup::set_desired(int desired) {
  return write({Service::kAutoScaling,
                "SetDesiredCapacity",
                {{"AutoScalingGroupName", view_.asg().name},
                 {"DesiredCapacity", std::to_string(desired)},
                 {"HonorCooldown", "false"}}},
               desired, "");
}

Task<Result<>> ScalingGroup::terminate(std::string instance) {
  const Result<> done =
      co_await write({Service::kAutoScaling,
                      "TerminateInstanceInAutoScalingGroup",
                      {{"InstanceId", instance}, {"ShouldDecrementDesiredCapacity", "true"}}},
                     view_.asg().desired - 1, instance);
  co_return is_staying(view_.asg().find(instance)) ? done : Result<>();
}

Task<Result<>> ScalingGroup::write(Call call, int desired, std::string terminated) {
  call.is_write = true;
  const auto reply = co_await account_.client.send(Lane::kOrders, std::move(call));
  polled_at_ = stirred_at_ = account_.loop.now();
  read_within(kQuickestPoll);
  if (reply) {
    view_.wrote(desired, terminated);
    co_return {};
  }
  if (reply.error().kind != kThrottled) {
    const Result<> read = co_await view_.read();
    if (!read) view_.doubt(read.error());
    // Only the reply was lost.
    if (read && terminated.empty() && view_.asg().desired == desired) view_.wrote(desired);
  }
  co_return std::unexpected(reply.error());
}

}  // namespace bellows::aws
