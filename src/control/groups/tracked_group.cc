#include "control/groups/tracked_group.h"

#include <algorithm>

namespace bellows {
namespace {

constexpr Duration kLongestDeletion = 15min;

}  // namespace

Price TrackedGroup::price() const {
  const std::vector<PredictedNode>& next = forecast.next();
  return price_of(report, settings.values,
                  next.empty() ? report.node_template.capacity : next.front().node.capacity);
}

int TrackedGroup::size() const {
  return target() + census.count(Standing::kStopped) - static_cast<int>(restartable().size());
}

int TrackedGroup::staying() const {
  return report.target - static_cast<int>(std::ranges::count_if(removing, [&](const auto& id) {
           const Member* member = census.find(id);
           return member != nullptr && member->standing < Standing::kStopped;
         }));
}

int TrackedGroup::awaited() const {
  if (!is_managed() || hold == Hold::kStopped) return 0;
  return census.awaited() + target() - report.target;
}

// With nothing but others' stopped instances it would count as stopped, and never grow again.
int TrackedGroup::floor() const {
  const bool has_any = census.count(Standing::kStopped) > 0 && has_instance_stopped_by_other();
  return std::max(settings.values.min, has_any ? 1 : 0);
}

// While the group cannot be read, only the Node's going would show that it has.
Instant TrackedGroup::known_by(Instant latest_landing) const {
  return hold == Hold::kFrozen ? after(latest_landing, kLongestDeletion) : latest_landing;
}

bool TrackedGroup::may_serve_another_cluster() const {
  if (grown_at || ordered || forecast.learned() || census.has_served()) return false;
  const auto is_running = [](const Member& member) {
    return member.instance.state == InstanceState::kRunning;
  };
  const auto has_node = [](const Member& member) { return member.node.has_value(); };
  return std::ranges::any_of(census.members(), is_running) &&
         std::ranges::none_of(census.members(), has_node);
}

bool TrackedGroup::has_instance_stopped_by_other() const {
  return std::ranges::any_of(report.instances, [&](const Instance& instance) {
    return instance.state == InstanceState::kStopped && !parked.contains(instance.id);
  });
}

std::vector<InstanceId> TrackedGroup::restartable() const {
  std::vector<InstanceId> instances;
  for (const InstanceId& instance : parked) {
    const Member* member = census.find(instance);
    if (member != nullptr && member->standing == Standing::kStopped &&
        !removing.contains(instance)) {
      instances.push_back(instance);
    }
  }
  return instances;
}

GroupMemory TrackedGroup::memory() const {
  return {forecast.learned(), backoff, grown_at, emptied_at, parked, additions, forecast.legacy()};
}

void TrackedGroup::recall(GroupMemory memory) {
  forecast.recall(std::move(memory.learned), std::move(memory.legacy));
  backoff = std::move(memory.backoff);
  grown_at = memory.grown_at;
  emptied_at = memory.emptied_at;
  parked = std::move(memory.parked);
  additions = std::move(memory.additions);
}

}  // namespace bellows
