#include "sim/checks/at_rest.h"

#include <algorithm>

#include "base/text.h"
#include "fit/fit.h"

namespace bellows::sim {
namespace {

class Inspection {
 public:
  Inspection(Simulation& sim, const std::set<NodeName>& awaiting)
      : sim_(sim), api_(sim.kubernetes.api()), awaiting_(awaiting) {}

  std::vector<std::string> run() {
    for (const Pool* pool : sim_.cloud.pools()) {
      const Group& group = pool->group;
      if (group.selection != Selection::kSelected || group.hold != Hold::kNone ||
          pool->fault != Pool::Fault::kNone)
        continue;
      if (has_only_strangers(group)) continue;
      inspect_size(group);
      for (const Instance& instance : group.instances) inspect(group, instance);
      if (can_grow(group)) inspect_waiting_pods(group);
    }
    return std::move(findings_);
  }

 private:
  static int bound(const Group& group, const char* name) {
    return static_cast<int>(
        group.tags.contains(name) ? parse_integer(group.tags.at(name)).value_or(0) : 0);
  }

  // They may be another cluster's nodes, so the group is rightly left alone.
  bool has_only_strangers(const Group& group) const {
    return std::ranges::count(group.instances, InstanceState::kRunning, &Instance::state) > 0 &&
           std::ranges::none_of(group.instances, [&](const Instance& instance) {
             return api_.node(NodeName(instance.id.str())) != nullptr;
           });
  }

  bool can_grow(const Group& group) const {
    int machines = 0;
    for (const Pool* pool : sim_.cloud.pools()) machines += pool->group.target;
    const int most = sim_.bellows.options.limits.max_nodes;
    return group.target < bound(group, "max") &&
           (most == 0 || std::max(machines, sim_.measures().nodes) < most) &&
           std::ranges::all_of(
               group.quotas, [](const Quota& quota) { return quota.remaining >= quota.per_node; });
  }

  void inspect_size(const Group& group) {
    const int least = std::max(bound(group, "min"), bound(group, "opt/headroom"));
    if (group.target < least && can_grow(group)) find("under-minimum", group.id);
    if (std::max<int>(static_cast<int>(std::ranges::count_if(group.instances, counts)),
                      bound(group, "min")) < group.target)
      find("unfilled-order", group.id);
  }

  void inspect(const Group& group, const Instance& instance) {
    if (instance.state == InstanceState::kStopped) return;
    const NodeName name(instance.id.str());
    const Node* node = api_.node(name);
    const bool is_spare = group.target > bound(group, "min");
    if (node == nullptr || !counts(instance)) {
      if (!counts(instance) ||
          (!instance.has_joined && (is_spare || instance.state == InstanceState::kFailed)))
        find("dead-machine", name);
      return;
    }
    if (node->taint(kDeletionTaint) != nullptr || sim_.kubernetes.is_cordoned_by_bellows(name))
      find("mark-left", name);
    const std::vector<const Pod*> pods = api_.pods_on(name);
    const bool is_empty =
        std::ranges::all_of(pods, [](const Pod* pod) { return pod->traits->is_daemon; });
    if (node->taint(kCandidateTaint) != nullptr && !awaiting_.contains(name))
      find("soft-taint-left", name);
    if (is_empty && is_spare && !group.tags.contains("opt/headroom") && !node->scale_down_disabled)
      find("empty-node", name);
  }

  // Whether the machine that the group would really make next takes a pod that waits.
  void inspect_waiting_pods(const Group& group) {
    Cluster& cluster = api_.cluster();
    Placement& placement = cluster.placement();
    const Trial trial(placement);
    const auto node = std::make_shared<const Node>(sim_.cloud.next_node(group.id));
    const NodeId id = placement.add_node(node);
    for (const Workload* set : cluster.daemon_sets()) {
      if (daemon_runs_on(*set->shape, *node)) placement.add_pod(id, set->shape);
    }
    for (const Pod* pod : cluster.unbound_pods()) {
      if (pod->traits->priority.value_or(0) >= sim_.bellows.options.expendable_cutoff &&
          Fit(cluster, placement).fits(pod->shape, id)) {
        find("pod-waits", fmt::format("{} would fit group {}", pod->ref.name, group.id));
        return;
      }
    }
  }

  void find(std::string_view check, const auto& subject) {
    findings_.push_back(
        fmt::format("{} {}: {}", format_duration(sim_.timeline.elapsed()), check, subject));
  }

  Simulation& sim_;
  ApiServer& api_;
  const std::set<NodeName>& awaiting_;
  std::vector<std::string> findings_;
};

}  // namespace

std::vector<std::string> check_at_rest(Simulation& sim, const std::set<NodeName>& awaiting) {
  return Inspection(sim, awaiting).run();
}

}  // namespace bellows::sim
