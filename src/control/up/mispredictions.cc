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

std::optional<Mispredictions::Hold> Mispredictions::hold(const Waiting& pods) {
  const auto found = records_.find(pods.shape);
  if (found == records_.end()) return std::nullopt;
  Record& record = found->second;
  review(pods.shape, record);
  if (record.miss.empty()) return std::nullopt;

  const auto because = [&](const std::string& buying) {
    return fmt::format("{}; buying for it {}", record.miss, buying);
  };
  if (record.held_until == kNever) {
    return Hold{.why = because("has stopped until a group's definition changes")};
  }
  if (turn_.now() < record.held_until) {
    return Hold{.why = because("resumes at " + format_time(record.held_until))};
  }
  const int allowed = seats_for(pods) + 1;
  if (allowed >= pods.count()) return std::nullopt;
  return Hold{allowed, because("resumes once a new node has taken such a pod")};
}

void Mispredictions::review(const Shape& shape, Record& record) {
  std::optional<std::string> miss;
  bool is_taken = false;
  std::erase_if(record.purchases, [&](const auto& purchase) {
    const auto& [id, since] = purchase;
    const TrackedGroup* group = fleet_.find(id);
    if (group == nullptr) return true;
    // A group that keeps growing may always have a node on its way, so the wait has an end.
    const bool owes_nodes = group->ordered || group->census.arriving() > 0;
    const bool may_wait =
        owes_nodes && turn_.now() < after(since, group->settings.values.provision_time);
    Verdict verdict = judge(shape, *group, since);
    if (may_wait && !verdict.is_final) return false;
    is_taken |= verdict.is_taken;
    if (!miss) miss = verdict.miss;
    return !owes_nodes || verdict.is_taken || verdict.miss.has_value();
  });
  if (miss) {
    const bool is_last = std::cmp_greater_equal(record.strikes, kWaits.size());
    record.held_until = is_last ? kNever : turn_.now() + kWaits.at(record.strikes);
    record.miss = *miss;
    ++record.strikes;
  } else if (is_taken) {
    record = {.purchases = std::move(record.purchases)};
  }
}

// A new node that other pods merely filled first is no misprediction, and nor is one that the cloud
// is taking back or that has taught the forecast better.
Mispredictions::Verdict Mispredictions::judge(const Shape& shape, const TrackedGroup& group,
                                              Instant since) {
  if (group.census.last_arrival() <= since) return {};
  Placement& placement = cluster_.placement();
  Fit fit(cluster_, placement);
  std::set<Symbol> promised_zones;
  for (const PredictedNode& next : group.forecast.next()) {
    const Trial trial(placement);
    if (fit.fits(shape, add_predicted(placement, next)))
      promised_zones.insert(next.node.labels.get(kZoneLabel));
  }

  Verdict verdict;
  for (const Member& member : group.census.members()) {
    if (member.standing != Standing::kReady || member.usable_since <= since) continue;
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
    if (!refusal) return {.is_taken = true, .is_final = true};
    if (promised_zones.empty()) continue;
    const Node& node = placement.node(*member.node);
    verdict.miss = fmt::format("node {} was bought for it from group {} and does not take it: {}",
                               node.name, group.id(), refusal->reason);
    verdict.is_final |= promised_zones.contains(node.labels.get(kZoneLabel));
  }
  return verdict;
}

// On the nodes that are there. Pods that the scheduler leaves off them must not use up the one try.
int Mispredictions::seats_for(const Waiting& pods) {
  Placement& placement = cluster_.placement();
  const Trial trial(placement);
  Fit fit(cluster_, placement);
  int seats = 0;
  for (; seats < pods.count(); ++seats) {
    const std::optional<NodeId> host = fit.find(pods.shape, [](NodeId) { return true; });
    if (!host) break;
    placement.add_pod(*host, pods.shape);
  }
  return seats;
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
