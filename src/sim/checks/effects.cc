#include <algorithm>

#include "sim/checks/auditor.h"
#include "sim/transcript.h"

namespace bellows::sim {

Auditor::Auditor(Simulation& simulation) : sim_(simulation) {
  sim_.bellows.observers.push_back(
      {.started =
           [this] {
             told_ = {};
             told_.cluster = Cluster(sim_.bellows.options.expendable_cutoff);
             drains_.clear();
             marked_at_.clear();
             unanswered_at_.clear();
             move_.reset();
           },
       .decided = [this](const Decisions& decisions) { review(decisions); },
       .arriving = [this](const Action& action) { foresee(action); },
       .carried_out = [this](const Action& action,
                             const Outcome& outcome) { record(action, outcome); },
       .told = [this](const Input& input) { told_.take(input, sim_.timeline.now()); }});
}

void Auditor::foresee(const Action& action) {
  harms_.clear();
  const auto* order = std::get_if<RemoveInstances>(&action.what);
  if (order == nullptr) return;
  const Group& group = sim_.cloud.pool(order->group).group;
  int left = group.target;
  int min = 0;
  for (const InstanceId& id : order->instances) {
    const Instance* instance = find_instance(group, id);
    if (instance == nullptr || !counts(*instance)) continue;
    --left;
    if (verdicts_.at(id).had_node) min = verdicts_.at(id).min;
    foresee_loss(*order, id);
  }
  if (left < min) harms_.emplace_back("minimum", fmt::format("leaves {} of {}", left, min));
}

// What nobody could have known is excused: a machine that registers in the moment that it is given
// up, and a pod that lands after the last read because it tolerates the taint or another lifted it.
void Auditor::foresee_loss(const RemoveInstances& order, const InstanceId& id) {
  const Verdict& verdict = verdicts_.at(id);
  const NodeName name(id.str());
  const Node* node = sim_.kubernetes.api().node(name);
  if (node == nullptr || (order.never_ran && !verdict.had_node)) return;
  // The flags may cap the grace period of a pod that someone else deleted, too.
  const RemovalOptions& options = sim_.bellows.options.removal;
  const Duration cap = options.bands.empty() ? options.max_grace : options.bands.front().max_grace;
  const auto grace_end = [&](const Pod& pod) {
    const bool is_capped = pod.is_terminating() && cap > 0s && cap < pod.traits->grace;
    return is_capped ? pod.deletion - pod.traits->grace + cap : pod.deletion;
  };
  for (const Pod* pod : sim_.kubernetes.api().pods_on(name)) {
    const bool is_over =
        grace_end(*pod) <= sim_.timeline.now() || (pod->is_terminating() && !node->ready);
    const bool came_unseen =
        !verdict.listed.contains(pod->ref.uid) && !released_by_us_.contains(name);
    if (is_workload(*pod) && !is_over && !came_unseen) {
      harms_.emplace_back("pod-destroyed", pod->ref.name);
    }
  }
}

void Auditor::record(const Action& action, const Outcome& outcome) {
  action_ = &action;
  // An order that gets no answer may still land.
  const bool may_land =
      outcome || (outcome.error().kind == ErrorKind::kUnavailable && group_of(action) != nullptr &&
                  sim_.cloud.pool(*group_of(action)).fault == Pool::Fault::kLateRemoval);
  for (const auto& [check, detail] : harms_) require(!may_land, check, detail);
  action_ = nullptr;
  if (const auto* order = std::get_if<RemoveInstances>(&action.what);
      order != nullptr && !outcome && outcome.error().kind == ErrorKind::kUnavailable) {
    for (const InstanceId& id : order->instances) {
      const NodeName name(id.str());
      if (drains_.contains(name)) unanswered_at_[name] = sim_.timeline.now();
    }
  }
  if (!may_land) return;

  if (const auto* write = std::get_if<MarkNode>(&action.what)) {
    const NodeName name(write->node.name);
    if (write->mark != MarkNode::Mark::kDeleting) {
      released_by_us_.insert(name);
    } else {
      released_by_us_.erase(name);
      if (drains_.contains(name)) drains_[name].is_tainted = true;
    }
  } else if (const auto* read = std::get_if<ListPods>(&action.what)) {
    const auto drain = drains_.find(read->node);
    if (drain == drains_.end() || !drain->second.is_tainted) return;
    drain->second.listed = *outcome;
    drain->second.listed_at = sim_.timeline.now();
  }
}

bool Auditor::is_workload(const Pod& pod) const {
  return !pod.traits->is_daemon && !pod.traits->is_mirror &&
         pod.traits->priority.value_or(0) >= sim_.bellows.options.expendable_cutoff;
}

void Auditor::require(bool holds, std::string_view check, std::string_view detail) {
  if (holds) return;
  violations_.push_back(fmt::format("{} {}: {}{}{}", format_duration(sim_.timeline.elapsed()),
                                    check, action_ != nullptr ? describe(*action_) : "",
                                    detail.empty() ? "" : ": ", detail));
}

}  // namespace bellows::sim
