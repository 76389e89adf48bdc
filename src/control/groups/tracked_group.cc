#include "control/groups/tracked_group.h"

#include <algorithm>

namespace bellows {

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

std::vector<InstanceId> TrackedGroup::restartable() const {
  std::vector<InstanceId> instances;
  for (const InstanceId& instance : parked) {
    const Member* member = census.find(instance);
    if (member != nullptr && member->standing == Standing::kStopped) instances.push_back(instance);
  }
  return instances;
}

GroupMemory TrackedGroup::memory() const {
  return {forecast.learned(), backoff, grown_at, emptied_at, parked};
}

void TrackedGroup::recall(GroupMemory memory) {
  forecast.recall(std::move(memory.learned));
  backoff = std::move(memory.backoff);
  grown_at = memory.grown_at;
  emptied_at = memory.emptied_at;
  parked = std::move(memory.parked);
}

}  // namespace bellows
