#include "sim/whatif/meter.h"

#include <algorithm>

#include "base/overloaded.h"

namespace bellows::sim::whatif {
namespace {

bool is_paid_for(const Instance& instance) {
  return instance.state == InstanceState::kCreating || instance.state == InstanceState::kRunning;
}

double in_hours(Duration span) { return to_seconds(span) / to_seconds(1h); }

void add_hours(std::array<double, 2>& sums, const Resources& amounts, double hours) {
  sums[0] += static_cast<double>(amounts.cpu) * hours;
  sums[1] += static_cast<double>(amounts.memory) * hours;
}

// What people call it: without the hash of a ReplicaSet, or the number that tells apps apart.
ScopedName workload_of(const Pod& pod) {
  std::string_view name = pod.traits->owner.empty() ? pod.ref.name : pod.traits->owner.str();
  name = name.substr(0, name.find('#'));
  static const Symbol kHashLabel("pod-template-hash");
  const Symbol* hash = pod.shape->labels.find(kHashLabel);
  if (hash != nullptr && name.ends_with("-" + hash->str()))
    name.remove_suffix(hash->str().size() + 1);
  return {pod.ref.ns, Symbol(name)};
}

}  // namespace

Meter::Meter(Instant start, Duration length)
    : start_(start), now_(start), run_{.length = length}, slice_{.end = length / kSlices} {}

void Meter::advance_to(Instant now, const Autoscaler& core) {
  while (now_ < now && run_.samples.size() < kSlices) {
    const Instant next = std::min(now, start_ + slice_.end);
    const double hours = in_hours(next - now_);
    for (const auto& [id, group] : run_.groups) slice_.nodes[id] += group.nodes * hours;
    add_hours(offered_hours_, offered_, hours);
    add_hours(requested_hours_, requested_, hours);
    run_.pods.waiting_seconds += run_.pods.waiting * to_seconds(next - now_);
    now_ = next;
    if (now_ == start_ + slice_.end) close_slice(core);
  }
}

void Meter::close_slice(const Autoscaler& core) {
  for (const GroupStatus& status : core.status().groups)
    run_.groups[status.id].price = status.price;
  const double hours = in_hours(slice_.end - (run_.samples.empty() ? 0s : run_.samples.back().end));
  for (auto& [id, nodes] : slice_.nodes) {
    Run::OfGroup& group = run_.groups[id];
    group.hours += nodes;
    group.cost += nodes * group.price.hourly;
    nodes = hours > 0 ? nodes / hours : group.nodes;
    slice_.hourly_cost += nodes * group.price.hourly;
  }
  slice_.cores_offered = static_cast<double>(offered_.cpu) / 1000;
  slice_.cores_requested = static_cast<double>(requested_.cpu) / 1000;
  run_.samples.push_back(slice_);
  const auto next = std::ssize(run_.samples) + 1;
  slice_ = {.end = next >= kSlices ? run_.length : run_.length / kSlices * next,
            .waiting = run_.pods.waiting};
}

void Meter::told(const Input& input) {
  if (const auto* group = std::get_if<Group>(&input)) {
    count_nodes(group->id, static_cast<int>(std::ranges::count_if(group->instances, is_paid_for)));
  }
  if (const auto* gone = std::get_if<GroupGone>(&input)) count_nodes(gone->group, 0);
  const auto* change = std::get_if<Change>(&input);
  if (change == nullptr) return;
  std::visit(Overloaded{[&](const Pod& pod) { see(pod); },
                        [&](const Node& node) {
                          offered_ -= std::exchange(nodes_[node.uid], node.allocatable);
                          offered_ += node.allocatable;
                        },
                        [&](const Gone& gone) {
                          forget_pod(gone.uid);
                          if (const auto node = nodes_.extract(gone.uid)) offered_ -= node.mapped();
                        },
                        [](const auto&) {}},
             *change);
}

void Meter::count_nodes(const GroupId& id, int nodes) {
  Run::OfGroup& group = run_.groups[id];
  const int change = nodes - std::exchange(group.nodes, nodes);
  if (now_ > start_) (change > 0 ? run_.added : run_.removed) += std::abs(change);
  node_count_ += change;
  group.peak = std::max(group.peak, nodes);
  run_.peak_nodes = std::max(run_.peak_nodes, node_count_);
}

void Meter::see(const Pod& pod) {
  const auto [place, is_new] = pods_.try_emplace(pod.ref.uid);
  Seen& seen = place->second;
  if (is_new) seen = {.workload = workload_of(pod), .is_daemon = pod.traits->is_daemon};
  if (seen.is_bound) requested_ -= seen.shape->requests;
  seen.shape = pod.shape;
  seen.is_bound = !pod.node.empty();
  if (seen.is_bound) requested_ += seen.shape->requests;

  if (seen.is_bound || pod.is_terminating()) return end_wait(seen);
  if (pod.scheduling != Scheduling::kUnschedulable || seen.waiting_since || seen.is_daemon) return;
  seen.waiting_since = now_;
  ++run_.workloads[seen.workload].waited;
  slice_.waiting = std::max(slice_.waiting, ++run_.pods.waiting);
}

void Meter::end_wait(Seen& pod) {
  if (!pod.waiting_since) return;
  const Duration wait = now_ - *std::exchange(pod.waiting_since, std::nullopt);
  --run_.pods.waiting;
  run_.pods.waits.push_back(wait);
  Duration& longest = run_.workloads[pod.workload].longest_wait;
  longest = std::max(longest, wait);
}

void Meter::forget_pod(Uid uid) {
  auto pod = pods_.extract(uid);
  if (!pod) return;
  end_wait(pod.mapped());
  if (pod.mapped().is_bound) requested_ -= pod.mapped().shape->requests;
}

// The pod may be gone by the time that its eviction is answered.
void Meter::decided(std::span<const Action> actions) {
  for (const Action& action : actions) {
    const auto* eviction = std::get_if<EvictPod>(&action.what);
    const auto pod = eviction != nullptr ? pods_.find(eviction->pod.uid) : pods_.end();
    if (pod != pods_.end() && !pod->second.is_daemon) evicting_[action.id] = pod->second.workload;
  }
}

void Meter::answered(ActionId id, const Outcome& outcome) {
  const auto eviction = evicting_.extract(id);
  if (!eviction || !outcome) return;
  ++run_.workloads[eviction.mapped()].evictions;
  ++run_.pods.evicted;
  ++slice_.evictions;
}

void Meter::noticed(const Notice& notice) {
  const auto pod = pods_.find(notice.object.uid);
  if (notice.reason != "NotTriggerScaleUp" || pod == pods_.end()) return;
  run_.workloads[pod->second.workload].why_waiting = notice.message;
}

Run Meter::finish(const Autoscaler& core) && {
  advance_to(start_ + run_.length, core);
  if (run_.samples.empty()) close_slice(core);
  const int waiting = run_.pods.waiting;
  for (auto& [uid, pod] : pods_) {  // Sums and a sort follow, so the order does not matter.
    if (pod.waiting_since) ++run_.workloads[pod.workload].waiting;
    end_wait(pod);
  }
  std::ranges::sort(run_.pods.waits);
  run_.pods.waiting = waiting;
  std::erase_if(run_.groups, [](const auto& group) {
    return group.second.peak == 0 && group.second.price.hourly == 0;
  });
  const auto share = [&](int of) {
    return offered_hours_[of] > 0 ? requested_hours_[of] / offered_hours_[of] : 0;
  };
  run_.cpu_share = share(0);
  run_.memory_share = share(1);
  return std::move(run_);
}

}  // namespace bellows::sim::whatif
