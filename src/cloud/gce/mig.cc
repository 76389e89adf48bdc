#include "cloud/gce/mig.h"

#include "cloud/common/admission.h"
#include "cloud/gce/errors.h"

namespace bellows::gce {
namespace {

using enum InstanceState;

constexpr std::size_t kMostPerRequest = 1000;
constexpr int kMostAtOnce = 100'000;   // Well short of the names that four characters give.
constexpr Duration kGathering = 50ms;  // Lets the removals of one decision share a call.
constexpr Duration kLongestQueue = 30s;
constexpr Duration kLongestOperation = 10min;
constexpr Duration kLongestLag = 30s;  // Of the lists, behind an operation that has ended.

bool has_left(const Reading& reading, const InstanceId& id) {
  return reading.state_of(id).value_or(kDeleting) == kDeleting;
}

}  // namespace

Task<Result<>> Mig::prepare(Hold allowed, std::optional<int> target) {
  if (auto read = co_await view_.read(); !read) co_return read;
  const Group group = view_.group();
  if (group.selection == Selection::kExcluded) {
    co_return fail(ErrorKind::kConflict, "{}", group.why_unselected);
  }
  if (group.hold > allowed) co_return fail(ErrorKind::kConflict, "{}", group.hold_reason);
  if (target && group.target != target) {
    co_return fail(ErrorKind::kConflict, "its size is {}, not {}", group.target, *target);
  }
  co_return {};
}

// Stops at the first refusal, and leaves in `ids` those that were accepted.
Task<Result<>> Mig::send_in_parts(std::string method, Ids& ids,
                                  std::function<Json(std::span<const InstanceId>)> body,
                                  Change& change) {
  for (std::size_t sent = 0; sent < ids.size(); sent += kMostPerRequest) {
    const auto part = std::span(ids).subspan(sent, std::min(kMostPerRequest, ids.size() - sent));
    auto operation = co_await site_.compute.write(
        fmt::format("{}/{}", view_.name().manager_path(), method), body(part));
    if (!operation) {
      ids.resize(sent);
      co_return std::unexpected(operation.error());
    }
    change.operations.push_back(*std::move(operation));
  }
  co_return {};
}

// The verdict is kUnavailable if an operation could not be followed.
Task<> Mig::follow(Change change, std::optional<Result<>>& verdict, Signal& ended) {
  Result<> outcome;
  for (Json& operation : change.operations) {
    const auto done = co_await site_.compute.wait_for(view_.name().zone, std::move(operation));
    if (!done) {
      outcome = fail(ErrorKind::kUnavailable, "its operation could not be followed: {}",
                     done.error().message);
    } else if (const auto failure = failure_of(items_at(*done, {"error", "errors"}))) {
      if (change.is_growth) site_.sink->growth_failed(view_.id(), *failure);
      outcome = std::unexpected(*failure);
      break;
    }
  }
  verdict = std::move(outcome);
  ended.notify();
}

// A slow operation is no failure, and the lists may show its effect before it ends or after. No
// reading from before the effect is adopted while the effect may yet come.
Task<Result<>> Mig::see_through(Change change) {
  EventLoop& loop = site_.loop;
  std::optional<Result<>> verdict;
  Signal ended(loop);
  Scope following;
  following.spawn(follow(change, verdict, ended));

  Instant deadline = loop.now() + kLongestOperation;
  for (RetryDelay pause(1s, 10s);;) {
    co_await ended.wait(pause.next());
    if (verdict) deadline = std::min(deadline, loop.now() + kLongestLag);
    const bool has_failed =
        verdict && !*verdict && verdict->error().kind != ErrorKind::kUnavailable;
    auto reading = co_await view_.fetch();
    const bool shows = reading && change.shows(*reading);
    const bool is_gone = !reading && reading.error().kind == ErrorKind::kNotFound;
    if (!shows && !has_failed && !is_gone && loop.now() < deadline) continue;

    std::ignore = co_await view_.adopt(std::move(reading));
    if (shows) co_return {};
    if (verdict && !*verdict) co_return *verdict;
    co_return fail(ErrorKind::kUnavailable, "Google accepted the write, but does not show it");
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the turn is held until this ends.
Task<> Mig::see_growth_through(Change change, Semaphore::Permit /*turn*/) {
  std::ignore = co_await see_through(std::move(change));
}

Mig::Ids Mig::new_names(int count) const {
  constexpr std::string_view kLetters = "bcdfghjklmnpqrstvwxz0123456789";
  std::set<InstanceId> names;
  for (const InstanceId& id : in_doubt_) {  // One name cannot be bought twice.
    if (std::ssize(names) < count && !view_.reading().state_of(id)) names.insert(id);
  }
  while (std::ssize(names) < count) {
    std::string name = view_.reading().manager.base_name + '-';
    std::uint64_t bits = random_bits();
    for (int i = 0; i < 4; ++i, bits /= kLetters.size()) name += kLetters[bits % kLetters.size()];
    if (!view_.reading().state_of(InstanceId(name))) names.emplace(name);
  }
  return {names.begin(), names.end()};
}

// Naming the new instances only ever adds. A resize could undo another writer's growth.
Task<Result<>> Mig::carry_out(GrowGroup order) {
  if (order.to <= order.from || order.to - order.from > kMostAtOnce || !order.restart.empty()) {
    co_return invalid("cannot grow from {} to {} with {} restarted", order.from, order.to,
                      order.restart.size());
  }
  std::optional<Semaphore::Permit> turn;
  co_await ends_within(site_.loop, kLongestQueue, store(view_.take_turn(), turn));
  if (!turn) co_return fail(ErrorKind::kConflict, "an earlier operation on it has not ended");
  if (auto ready = co_await prepare(Hold::kNoShrink, order.from); !ready) co_return ready;

  Ids names = new_names(order.to - order.from);
  Change change{.is_growth = true};
  const auto body = [](std::span<const InstanceId> part) {
    Json instances;
    for (const InstanceId& id : part) instances.push_back({{"name", id.str()}});
    return Json{{"instances", std::move(instances)}};
  };
  in_doubt_ = names;
  const Result<> sent = co_await send_in_parts("createInstances", names, body, change);
  if (sent || sent.error().kind != ErrorKind::kUnavailable) in_doubt_.clear();
  if (names.empty()) {
    std::ignore = co_await view_.read();
    co_return sent;
  }
  view_.expect(names);
  change.shows = [names = std::move(names)](const Reading& reading) {
    return std::ranges::all_of(names, [&](const auto& id) { return !!reading.state_of(id); });
  };
  scope_.spawn(see_growth_through(std::move(change), *std::move(turn)));
  co_return sent;
}

Task<Result<>> Mig::carry_out(RemoveInstances order) {
  if (order.stop_only) co_return invalid("instances on Compute Engine are deleted, not stopped");
  const auto removal = std::make_shared<Removal>(Removal{std::move(order)});
  for (const InstanceId& id : removal->order.instances) {
    removal->states_when_ordered[id] = view_.reading().state_of(id);
  }
  removals_.push_back(removal);
  co_await site_.loop.sleep(kGathering);
  for (;;) {
    const auto turn = co_await view_.take_turn();
    if (!removal->outcome) co_await send_removals();
    if (removal->outcome) co_return *removal->outcome;
  }
}

// Carries out every removal that waits.
Task<> Mig::send_removals() {
  std::erase_if(removals_, [](const auto& weak) { return weak.expired() || weak.lock()->outcome; });
  const auto waiting = removals_;  // A later one was not ordered before the read.
  const Result<> ready = co_await prepare(Hold::kNone);

  std::vector<std::shared_ptr<Removal>> admitted;
  std::set<InstanceId> leaving;
  int target = view_.reading().target();
  for (const auto& weak : waiting) {
    const auto removal = weak.lock();
    if (!removal) continue;  // Its task was cancelled.
    if (auto allowed = ready ? admit(*removal, leaving, target) : ready; !allowed) {
      removal->outcome = std::move(allowed);
    } else {
      admitted.push_back(removal);
    }
  }
  const Result<> outcome = co_await delete_instances({leaving.begin(), leaving.end()});
  for (const auto& removal : admitted) {
    const bool is_done = std::ranges::all_of(removal->order.instances,
                                             std::bind_front(has_left, std::cref(view_.reading())));
    removal->outcome = is_done ? Result<>() : outcome;
  }
}

Result<> Mig::admit(const Removal& removal, std::set<InstanceId>& leaving, int& target) const {
  std::vector<Departure> departures;
  for (const auto& [id, was] : removal.states_when_ordered) {
    if (leaving.contains(id)) continue;
    departures.push_back({id, view_.reading().state_of(id).value_or(kDeleting), was});
  }
  const auto admitted = admit_removal(removal.order, departures, target);
  if (!admitted) return std::unexpected(admitted.error());
  target = admitted->target;
  leaving.insert(admitted->instances.begin(), admitted->instances.end());
  return {};
}

Task<Result<>> Mig::delete_instances(Ids ids) {
  if (ids.empty()) co_return {};
  const auto body = [&](std::span<const InstanceId> part) {
    Json links;
    for (const InstanceId& id : part) {
      links.push_back(fmt::format("zones/{}/instances/{}", view_.name().zone.name, id));
    }
    return Json{{"instances", std::move(links)}, {"skipInstancesOnValidationError", true}};
  };
  Change change;
  const Result<> sent = co_await send_in_parts("deleteInstances", ids, body, change);
  if (ids.empty()) {
    std::ignore = co_await view_.read();
    co_return sent;
  }
  change.shows = [&](const Reading& reading) {
    return std::ranges::all_of(ids, std::bind_front(has_left, std::cref(reading)));
  };
  const Result<> seen = co_await see_through(std::move(change));
  co_return sent ? seen : sent;
}

// If an order is filled just before the write, Google picks an instance to delete, drained or not.
// So only a group that has none is resized. In any other, an order is removed once it has a name.
Task<Result<>> Mig::carry_out(WithdrawOrders order) {
  if (order.to >= order.from || order.to < 0) {
    co_return invalid("cannot withdraw from {} to {}", order.from, order.to);
  }
  const auto turn = co_await view_.take_turn();
  if (auto ready = co_await prepare(Hold::kNone, order.from); !ready) co_return ready;
  const Reading& before = view_.reading();
  if (!before.instances.empty() || before.manager.machines() > 0) {
    co_return fail(ErrorKind::kConflict, "it has instances, and a lower size might cost it one");
  }
  auto operation = co_await site_.compute.write(view_.name().manager_path() + "/resize", nullptr,
                                                {{"size", std::to_string(order.to)}});
  if (!operation) {
    std::ignore = co_await view_.read();
    co_return std::unexpected(operation.error());
  }
  Change change{.shows = [&](const Reading& reading) { return reading.target() != order.from; }};
  change.operations.push_back(*std::move(operation));
  co_return co_await see_through(std::move(change));
}

}  // namespace bellows::gce
