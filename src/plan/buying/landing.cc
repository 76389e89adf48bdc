#include "plan/buying/landing.h"

#include <algorithm>
#include <cmath>

namespace bellows::buying {
namespace {

// LeastAllocated and BalancedAllocation add up to the free share of the scarcer resource.
double score(const Load& free, const Load& room) {
  return std::min(free.cores / std::max(room.cores, 1e-3), free.gib / std::max(room.gib, 1e-3));
}

}  // namespace

Landing::Landing(std::vector<Pods> queue, std::size_t first_late)
    : queue_(std::move(queue)), first_late_(first_late) {}

double Landing::run(std::span<const Arrival> arrivals) {
  left_.clear();
  waiting_.clear();
  hosts_.clear();
  for (const Pods& pods : queue_) left_.push_back(pods.count);
  for (std::size_t pods = 0; pods < first_late_; ++pods) waiting_.push_back(pods);

  // Pods that still wait fit none of the earlier nodes.
  for (std::size_t first = 0, next = 0; next < arrivals.size(); first = next) {
    for (; next < arrivals.size() && arrivals[next].time == arrivals[first].time; ++next) {
      hosts_.push_back({arrivals[next].kind, arrivals[next].kind->room});
    }
    for (const std::size_t pods : waiting_) land(pods, std::span(hosts_).subspan(first));
    std::erase_if(waiting_, [&](std::size_t pods) { return left_[pods] == 0; });
  }
  for (std::size_t pods = first_late_; pods < queue_.size(); ++pods) land(pods, hosts_);

  double cost = 0;
  for (std::size_t pods = 0; pods < queue_.size(); ++pods) {
    cost += left_[pods] * queue_[pods].cost_if_left;
  }
  return cost;
}

// Spreading outweighs the other scores, so replicas go round the nodes that have room.
void Landing::land(std::size_t pods, std::span<Host> hosts) {
  const Load& load = queue_[pods].load;
  int& left = left_[pods];
  while (left > 0) {
    steps_ += std::ssize(hosts);
    fitting_.clear();
    for (std::size_t index = 0; index < hosts.size(); ++index) {
      const Host& host = hosts[index];
      if (host.free.holds(load) && host.kind->takes[pods] != 0) fitting_.emplace_back(0, index);
    }
    if (std::ssize(fitting_) > left) {
      for (auto& [rank, index] : fitting_) {
        rank = -score(hosts[index].free - load, hosts[index].kind->room);
      }
      std::ranges::nth_element(fitting_, fitting_.begin() + left);
      steps_ += 4 * std::ssize(fitting_);
      fitting_.resize(left);
    }
    for (const auto& [rank, index] : fitting_) hosts[index].free = hosts[index].free - load;
    left -= static_cast<int>(fitting_.size());
    if (fitting_.empty() || queue_[pods].is_one_to_a_node) return;
  }
}

}  // namespace bellows::buying
