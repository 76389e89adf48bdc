#include "control/moves/appraiser.h"

#include <algorithm>

#include "control/up/market.h"
#include "plan/frailty.h"

namespace bellows {
namespace {

using enum Unmoved::Cause;

// Upstream leaves a node above this alone, so moving it may come as a surprise.
constexpr double kBusy = 0.5;
constexpr int kBusyNotices = 5;

constexpr Duration kFirstShelving = 5min;
constexpr Duration kLongestShelving = 24h;

const Symbol kAmd64("amd64");
const Symbol kLinux("linux");

Symbol label_or(const Node& node, const Symbol& key, const Symbol& usual) {
  const Symbol* value = node.labels.find(key);
  return value != nullptr ? *value : usual;
}

}  // namespace

Appraiser::Appraiser(const DownContext& context)
    : context_(context),
      allowance_(context.cluster, context.options.consolidation.eviction_allowance) {}

void Appraiser::set_priorities(Priorities priorities) {
  priorities_ = std::move(priorities);
  ranks_.clear();
}

std::expected<Prospect, Stay> Appraiser::appraise(NodeId id) const {
  const auto stay = [](Unmoved::Cause cause, std::string facts, std::optional<Instant> until = {},
                       std::optional<Blocker> blocker = {}) {
    return std::unexpected(
        Stay{.blocker = std::move(blocker), .unmoved = Unmoved{cause, std::move(facts), until}});
  };
  std::expected<Candidate, Stay> candidate = context_.eligibility.test_however_busy(id);
  if (!candidate) return std::unexpected(std::move(candidate.error()));
  if (!candidate->is_ready) return std::unexpected(Stay{.facts = "it is not ready"});

  const Instant now = context_.turn.now();
  const TrackedGroup& group = *context_.fleet.find(candidate->group);
  const GroupSettings& settings = group.settings.values;
  if (!settings.consolidate) return stay(kRemovalOnly, "consolidate is false for its group");
  if (const auto most = ceiling(group, *candidate); most && candidate->utilization > *most) {
    return stay(kOverCeiling, fmt::format("its utilisation of {:.2f} is above the threshold of {}",
                                          candidate->utilization, *most));
  }
  if (const auto found = shelved_.find(candidate->name);
      found != shelved_.end() && now < found->second.until) {
    return stay(kCalledOff, "its last move was called off: " + found->second.why,
                found->second.until);
  }
  if (context_.removals.is_refused(group.id())) {
    return stay(kCalledOff, "the last removal from its group failed");
  }

  Drain drain = assess_drain(context_.cluster.pods_on(id), context_.cluster, context_.rules, now);
  if (!drain.blockers.empty()) {
    return stay(kBlockedByPod, drain.blockers.front().text(), {}, drain.blockers.front());
  }
  if (drain.awaits_completion) return stay(kBlockedByPod, "a pod has asked to run to completion");

  if (candidate->utilization > kBusy && !settings.consolidate_sensitive) {
    for (const Pod* pod : drain.movers) {
      if (const std::optional<std::string> what = sensitivity(*pod)) {
        return stay(kSensitivePod,
                    fmt::format("it is over half full, pod {} {}, and consolidatesensitive is "
                                "false for its group",
                                pod->ref.text(), *what));
      }
    }
  }
  if (const auto shortage = allowance_.shortage(drain.movers, now)) {
    return stay(
        kAllowanceSpent,
        fmt::format("the eviction allowance of {} does not cover its pods", shortage->workload),
        shortage->until);
  }
  return Prospect{*candidate, std::move(drain.movers)};
}

Duration Appraiser::notice(const Candidate& candidate) const {
  const Duration usual = context_.fleet.find(candidate.group)->settings.values.unneeded_time;
  if (candidate.utilization <= kBusy) return usual;
  return kBusyNotices * std::min(usual, Duration::max() / kBusyNotices);
}

// Someone who set only the common threshold expects GPU nodes to keep their default.
std::optional<double> Appraiser::ceiling(const TrackedGroup& group,
                                         const Candidate& candidate) const {
  const ConsolidationOptions& options = context_.options.consolidation;
  const auto is_set = [&](const char* name) {
    return group.settings.sources.at(name) != "default";
  };
  const bool has_common = options.has_threshold || is_set("scaledownutilizationthreshold");
  const GroupSettings& settings = group.settings.values;
  if (!candidate.of_gpus) {
    return has_common ? std::optional(settings.utilization_threshold) : std::nullopt;
  }
  return has_common || options.has_gpu_threshold || is_set("scaledowngpuutilizationthreshold")
             ? std::optional(settings.gpu_utilization_threshold)
             : std::nullopt;
}

std::optional<std::string> Appraiser::sensitivity(const Pod& pod) const {
  if (pod.is_terminating()) return std::nullopt;
  if (pod.traits->owner_kind == WorkloadKind::kStatefulSet) return "belongs to a StatefulSet";
  if (pod.traits->owner_kind == WorkloadKind::kJob) return "belongs to a Job";
  const Workload* owner = context_.cluster.find_owner(pod);
  if (owner == nullptr) return "is not known to have other replicas";
  if (owner->replicas <= 1) return "is its workload's only replica";
  return std::nullopt;
}

moving::Grade Appraiser::grade(const TrackedGroup* group, const Node& node) const {
  moving::Grade grade{.architecture = label_or(node, kArchLabel, kAmd64),
                      .system = label_or(node, kOsLabel, kLinux)};
  if (group == nullptr) return grade;
  const auto& expanders = context_.options.scale_up.purchase.expanders;
  if (group->is_managed() && std::ranges::count(expanders, Expander::kPriority) > 0) {
    const auto [rank, is_new] = ranks_.try_emplace(group->id());
    if (is_new) rank->second = priorities_.of(group->id());
    grade.rank = rank->second;
  }
  grade.is_managed = group->is_managed();
  grade.is_priced = group->price().source == PriceSource::kSetting;
  grade.is_spot = is_spot(group->report, node);
  grade.is_burstable = is_burstable(group->report, node);
  return grade;
}

moving::Grade Appraiser::grade(NodeId id) const {
  const Node& node = context_.cluster.placement().node(id);
  return grade(context_.fleet.membership(node.name).group, node);
}

// After a failure, waiting pods get the first try at a group, and a move waits as long again.
bool Appraiser::may_buy_from(const TrackedGroup& group) const {
  const Instant now = context_.turn.now();
  return group.is_managed() && group.settings.values.consolidate && group.hold == Hold::kNone &&
         !why_not_selling(group, now) &&
         (!group.backoff || now >= after(group.backoff->until(), group.backoff->length));
}

void Appraiser::shelve(const NodeName& node, const std::string& why) {
  std::erase_if(shelved_, [&](const auto& one) { return !context_.cluster.find_node(one.first); });
  Shelved& entry = shelved_[node];
  entry.length = std::clamp(2 * entry.length, kFirstShelving, kLongestShelving);
  entry.until = context_.turn.now() + entry.length;
  entry.why = why;
}

}  // namespace bellows
