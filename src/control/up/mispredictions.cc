#include "control/up/mispredictions.h"

#include <algorithm>
#include <array>

#include <absl/container/flat_hash_set.h>

#include "fit/fit.h"

namespace bellows {
namespace {

constexpr auto kWaits = std::to_array<Duration>({1min, 10min});

// A cordon or a deletion taint says nothing of the group's next node.
std::shared_ptr<const Node> reopened(Node node) {
  static const Symbol kCordonTaint("node.kubernetes.io/unschedulable");
  node.cordoned = false;
  std::erase_if(node.taints, [](const Taint& taint) {
    return taint.key == kDeletionTaint || taint.key == kCordonTaint;
  });
  return std::make_shared<const Node>(std::move(node));
}

}  // namespace

Mispredictions::Mispredictions(Cluster& cluster, Fleet& fleet, Turn& turn)
    : cluster_(cluster), fleet_(fleet), turn_(turn) {}

void Mispredictions::bought(const Shape& shape, const GroupId& group) {
  records_[shape].purchases.try_emplace(group, turn_.now());
}

std::optional<std::string> Mispredictions::hold(const Shape& shape) {
  const auto found = records_.find(shape);
  if (found == records_.end()) return std::nullopt;
  Record& record = found->second;

  std::optional<std::string> miss;
  std::erase_if(record.purchases, [&](const auto& purchase) {
    const TrackedGroup* group = fleet_.find(purchase.first);
    if (group == nullptr) return true;
    // A group that keeps growing may always have a node on its way, so the wait has an end.
    const bool owes_nodes = group->ordered || group->census.arriving() > 0;
    if (owes_nodes && turn_.now() < after(purchase.second, group->settings.values.provision_time))
      return false;
    if (!miss) miss = judge(shape, *group, purchase.second);
    return !owes_nodes || miss.has_value();
  });
  if (miss) {
    const bool is_last = std::cmp_greater_equal(record.strikes, kWaits.size());
    record.held_until = is_last ? kNever : turn_.now() + kWaits.at(record.strikes);
    record.why = fmt::format("{}; buying for it {}", *miss,
                             is_last ? "has stopped until a group's definition changes"
                                     : "resumes at " + format_time(record.held_until));
    ++record.strikes;
  }
  return turn_.now() < record.held_until ? std::optional(record.why) : std::nullopt;
}

// A new node that other pods merely filled first is no misprediction, and nor is one that the cloud
// is taking back or that has taught the forecast better.
std::optional<std::string> Mispredictions::judge(const Shape& shape, const TrackedGroup& group,
                                                 Instant since) {
  Placement& placement = cluster_.placement();
  Fit fit(cluster_, placement);
  std::optional<std::string> miss;
  for (const Member& member : group.census.members()) {
    if (member.standing != Standing::kReady || member.usable_since < since) continue;
    if (placement.node(*member.node).preempted) continue;
    const Trial trial(placement);
    placement.replace_node(*member.node, reopened(placement.node(*member.node)));
    for (const Pod* pod : cluster_.pods_on(*member.node)) {
      if (!pod->traits->is_daemon && !pod->traits->is_mirror &&
          !cluster_.is_expendable(*pod->traits)) {
        placement.remove_pod(*member.node, pod->shape);
      }
    }
    const std::optional<Refusal> refusal = fit.refusal(shape, *member.node);
    if (!refusal) return std::nullopt;
    miss = fmt::format("node {} was bought for it from group {} and does not take it: {}",
                       placement.node(*member.node).name, group.id(), refusal->reason);
  }
  const bool still_promised = std::ranges::any_of(group.forecast.next(), [&](const auto& next) {
    const Trial trial(placement);
    return fit.fits(shape, add_predicted(placement, next));
  });
  return still_promised ? miss : std::nullopt;
}

void Mispredictions::keep_only(std::span<const Waiting> waiting) {
  absl::flat_hash_set<Shape> shapes;
  for (const Waiting& pods : waiting) shapes.insert(pods.shape);
  absl::erase_if(records_, [&](const auto& entry) { return !shapes.contains(entry.first); });
}

Instant Mispredictions::next_release() const {
  Instant next = kNever;
  for (const auto& [shape, record] : records_) {
    if (record.held_until > turn_.now()) next = std::min(next, record.held_until);
  }
  return next;
}

}  // namespace bellows
