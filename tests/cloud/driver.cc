#include <algorithm>

#include "playground/host/wait.h"
#include "tests/cloud/contract.h"

namespace bellows::contract {

void Driver::launch(const Connect& connect) {
  provider.reset();
  groups.clear();
  listed.reset();
  provider = connect(loop, http);
  provider->start(*this);
}

bool Driver::start(const Connect& connect) {
  launch(connect);
  if (!until([&] { return listed && *listed; })) return false;
  std::vector<GroupId> ids;
  ids.reserve(groups.size());
  for (const auto& [id, group] : groups) ids.push_back(id);
  provider->track(ids);
  provider->lead();
  return until([&] {
    return std::ranges::none_of(
        groups, [](const auto& entry) { return entry.second.hold == Hold::kFrozen; });
  });
}

bool Driver::until(const std::function<bool()>& condition) {
  const Instant deadline = loop.now() + playground::kPatience;
  while (!condition()) {
    if (loop.now() > deadline) return false;
    loop.run(loop.sleep(20ms));
  }
  return true;
}

std::vector<Result<>> Driver::together(std::vector<Task<Result<>>> orders) {
  std::vector<std::optional<Result<>>> slots(orders.size());
  std::vector<Task<>> tasks;
  tasks.reserve(orders.size());
  for (std::size_t i = 0; i < orders.size(); ++i) {
    tasks.push_back(store(std::move(orders[i]), slots[i]));
  }
  loop.run(wait_for_all(loop, std::move(tasks)));
  std::vector<Result<>> outcomes;
  outcomes.reserve(slots.size());
  for (const std::optional<Result<>>& slot : slots) outcomes.push_back(slot.value());
  return outcomes;
}

std::vector<InstanceId> Driver::instances(const GroupId& id, InstanceState state) const {
  std::vector<InstanceId> ids;
  if (!groups.contains(id)) return ids;
  for (const Instance& instance : group(id).instances) {
    if (instance.state == state) ids.push_back(instance.id);
  }
  return ids;
}

int Driver::count(const GroupId& id, InstanceState state) const {
  return static_cast<int>(instances(id, state).size());
}

void Driver::group_seen(Group group) {
  const GroupId id = group.id;
  targets[id].push_back(group.target);
  groups[id] = std::move(group);
}

testing::AssertionResult succeeded(const Result<>& outcome) {
  if (outcome) return testing::AssertionSuccess();
  return testing::AssertionFailure() << outcome.error().message;
}

testing::AssertionResult failed_with(ErrorKind kind, const Result<>& outcome) {
  if (outcome) return testing::AssertionFailure() << "it succeeded";
  if (outcome.error().kind == kind) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "another kind of error: " << outcome.error().message;
}

}  // namespace bellows::contract
