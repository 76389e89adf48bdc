#include <algorithm>

#include "base/text.h"
#include "sim/checks/auditor.h"

namespace bellows::sim {
namespace {

constexpr double kBusy = 0.5;
constexpr int kBusyNotices = 5;

// The least that any setting makes of it. A GPU node goes by its GPUs, so it is not judged.
double utilization(const Cluster& cluster, const Node& node) {
  if (!gpu_resource(node.allocatable).empty()) return 0;
  Resources used;
  for (const Pod* pod : cluster.pods_on(*cluster.find_node(node.name))) {
    if (pod->traits->is_daemon || pod->traits->is_mirror || pod->is_terminating() ||
        cluster.is_expendable(*pod->traits))
      continue;
    used.cpu += pod->shape->requests.cpu;
    used.memory += pod->shape->requests.memory;
  }
  const auto share = [&](std::int64_t Resources::* amount) {
    return static_cast<double>(used.*amount) / static_cast<double>(node.allocatable.*amount);
  };
  return std::max(share(&Resources::cpu), share(&Resources::memory));
}

bool is_sensitive(const Cluster& cluster, const Pod& pod) {
  const Workload* owner = cluster.find_owner(pod);
  return pod.traits->owner_kind == WorkloadKind::kStatefulSet ||
         pod.traits->owner_kind == WorkloadKind::kJob || owner == nullptr || owner->replicas <= 1;
}

}  // namespace

void Auditor::review(const Notice& notice) {
  if (notice.reason == "ConsolidationPlanned") {
    announced_at_.try_emplace(NodeName(notice.object.name), sim_.timeline.now());
  } else if (notice.reason == "Consolidated" || notice.reason == "ConsolidationFailed") {
    move_.reset();
  } else if (notice.reason == "Consolidating") {
    move_ = {.told = read_move(notice.message), .ready_before = ready_nodes()};
    for (const NodeName& name : move_->told.going) review_leaver(*told_.node(name));
    if (!move_->told.going.empty()) review_purchase(move_->told);
  }
}

std::set<NodeName> Auditor::ready_nodes() const {
  std::set<NodeName> names;
  const Placement& placement = told_.cluster.placement();
  for (const NodeId id : placement.node_ids()) {
    if (placement.node(id).ready) names.insert(placement.node(id).name);
  }
  return names;
}

void Auditor::note_arrivals() {
  if (!move_) return;
  for (const NodeName& name : ready_nodes()) {
    const Briefing::Known* group = told_.group_of(name);
    if (group != nullptr && !move_->ready_before.contains(name))
      move_->arrived[group->report.id].insert(name);
  }
}

void Auditor::review_leaver(const Node& node) {
  const Options& options = sim_.bellows.options;
  const GroupSettings& defaults = options.group_defaults;
  const auto setting = [&](const char* name) {
    return told_.setting(*told_.group_of(node.name), name);
  };
  require(parse_bool(setting("consolidate")).value_or(defaults.consolidate), "opted-out",
          node.name.str());

  const double share = utilization(told_.cluster, node);
  const double ceiling =
      parse_number(setting("scaledownutilizationthreshold"))
          .value_or(options.consolidation.has_threshold ? defaults.utilization_threshold : share);
  require(share <= ceiling, "over-threshold", node.name.str());

  const Duration notice =
      parse_duration(setting("scaledownunneededtime")).value_or(defaults.unneeded_time) *
      (share > kBusy ? kBusyNotices : 1);
  const auto announced = announced_at_.find(node.name);
  require(announced != announced_at_.end() && announced->second + notice <= sim_.timeline.now(),
          "short-notice", node.name.str());

  if (share <= kBusy || parse_bool(setting("consolidatesensitive")).value_or(false)) return;
  for (const Pod* pod : told_.cluster.pods_on(*told_.cluster.find_node(node.name))) {
    require(!is_workload(*pod) || pod->is_terminating() || !is_sensitive(told_.cluster, *pod),
            "sensitive-pod", pod->ref.name);
  }
}

void Auditor::review_purchase(const ToldMove& move) {
  const Options& options = sim_.bellows.options;
  const auto rank = [&](const Briefing::Known& group) {
    return std::ranges::count(options.scale_up.purchase.expanders, Expander::kPriority) > 0
               ? told_.priorities.of(group.report.id)
               : std::nullopt;
  };
  bool are_priced = true;
  bool are_ranked = true;
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  const auto trade = [&](const Briefing::Known& group, const Resources& capacity, int nodes) {
    are_priced &= !told_.setting(group, "price").empty();
    are_ranked &= rank(group).has_value();
    cpu += nodes * capacity.cpu;
    memory += nodes * capacity.memory;
  };
  for (const NodeName& name : move.going)
    trade(*told_.group_of(name), told_.node(name)->capacity, -1);

  for (const auto& [id, nodes] : move.bought) {
    const Briefing::Known& to = told_.groups.at(id);
    trade(to, to.report.node_template.capacity, nodes);
    require(
        parse_bool(told_.setting(to, "consolidate")).value_or(options.group_defaults.consolidate),
        "opted-out", id.str());
    const auto may_move_there = [&](const NodeName& name) {
      const Briefing::Known& from = *told_.group_of(name);
      return rank(to) != rank(from) ? rank(to) > rank(from)
                                    : from.report.is_spot || !to.report.is_spot;
    };
    require(std::ranges::any_of(move.going, may_move_there), "worse-node", id.str());
  }
  require(are_priced || are_ranked || (cpu <= 0 && memory <= 0 && cpu + memory < 0),
          "doubtful-price");
}

void Auditor::review_move_eviction(const Node& node) {
  if (!move_ || !move_->told.going.contains(node.name)) return;
  for (const auto& [id, nodes] : move_->told.bought) {
    require(
        std::ssize(move_->arrived[id]) >= nodes, "early-eviction",
        fmt::format("{} of {} new nodes of {} are ready", move_->arrived[id].size(), nodes, id));
  }
  const Briefing::Known* group = told_.group_of(node.name);
  if (group == nullptr) return;
  const GroupSettings& defaults = sim_.bellows.options.group_defaults;
  const WeeklyHours quiet =
      parse_weekly_hours(told_.setting(*group, "quiethours")).value_or(defaults.quiet_hours);
  const std::string zone = told_.setting(*group, "timezone");
  require(!quiet.contains(sim_.timeline.now() + sim_.bellows.clock_error,
                          zone.empty() ? defaults.time_zone : TimeZone{zone}),
          "quiet-hours");
}

}  // namespace bellows::sim
