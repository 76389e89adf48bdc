#include "sim/kubernetes/scheduler.h"

#include <algorithm>
#include <cmath>

#include "fit/fit.h"

namespace bellows::sim {
namespace {

constexpr int kFullScore = 100;
constexpr int kTaintWeight = 3;
constexpr int kSpreadWeight = 2;
constexpr int kHostSkew = 3;
constexpr int kZoneSkew = 5;
constexpr std::int64_t kDefaultCpu = 100;
constexpr std::int64_t kDefaultMemory = 200 * kMiB;

std::int32_t priority_of(const Pod& pod) { return pod.traits->priority.value_or(0); }

bool is_spread_by_default(const Pod& pod) {
  const WorkloadKind kind = pod.traits->owner_kind;
  return pod.shape->spread.empty() &&
         (kind == WorkloadKind::kReplicaSet || kind == WorkloadKind::kReplicationController ||
          kind == WorkloadKind::kStatefulSet);
}

// The search ends once it has found this many.
std::size_t enough_of(std::size_t nodes) {
  const int percent = std::max(50 - static_cast<int>(nodes / 125), 5);
  return std::max<std::size_t>(nodes * percent / 100, 100);
}

double share(std::int64_t used, std::int64_t all) {
  return all <= used ? 1 : static_cast<double>(used) / static_cast<double>(all);
}

int least_allocated(std::int64_t used, std::int64_t all) {
  if (all <= used) return 0;
  return static_cast<int>(static_cast<double>(all - used) * kFullScore / static_cast<double>(all));
}

}  // namespace

void Scheduler::note(NodeId id) {
  const Node& node = cluster_.placement().node(id);
  hosts_.resize(std::max(hosts_.size(), index_of(id) + 1));
  Host& host = hosts_[index_of(id)];
  host.zone = zones_.try_emplace(node.labels.get(kZoneLabel), zones_.size()).first->second;
  host.cpu = node.allocatable.cpu;
  host.memory = node.allocatable.memory;
  host.has_soft_taints =
      std::ranges::count(node.taints, Effect::kPreferNoSchedule, &Taint::effect) > 0;
}

void Scheduler::count(const Pod& pod, int delta) {
  const NodeId id = cluster_.find_node(pod.node).value_or(NodeId());
  if (pod.shape->requests.cpu == 0) hosts_[index_of(id)].without_cpu += delta;
  if (pod.shape->requests.memory == 0) hosts_[index_of(id)].without_memory += delta;
  const int peers = priorities_[priority_of(pod)] += delta;
  if (peers == 0) priorities_.erase(priority_of(pod));
  if (pod.is_terminating() || !is_spread_by_default(pod)) return;

  const ScopedName owner{pod.ref.ns, pod.traits->owner};
  auto& by_node = replicas_[owner];
  const int siblings = by_node[id] += delta;
  if (siblings == 0) by_node.erase(id);
  if (by_node.empty()) replicas_.erase(owner);
}

std::optional<NodeId> Scheduler::choose(const Pod& pod) {
  Placement& placement = cluster_.placement();
  std::optional<Trial> without_itself;
  if (const auto nominated = cluster_.find_node(pod.nominated_node)) {
    without_itself.emplace(placement);
    placement.remove_pod(*nominated, pod.shape);
    if (Fit(cluster_, placement).fits(pod.shape, *nominated)) return nominated;
  }
  const std::vector<NodeId> nodes = feasible(pod.shape);
  if (nodes.empty()) return std::nullopt;

  const std::vector<int> taints = score_taints(pod, nodes);
  const std::vector<int> spread = score_spread(pod, nodes);
  std::vector<NodeId> best;
  int best_score = -1;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const int score = score_resources(pod.shape->requests, nodes[i]) + kTaintWeight * taints[i] +
                      kSpreadWeight * spread[i];
    if (score > best_score) best.clear();
    if (score >= best_score) best.push_back(nodes[i]);
    best_score = std::max(best_score, score);
  }
  if (ties_) return ties_->pick(best);
  return std::ranges::min(best, {}, [&](NodeId id) { return placement.node(id).name; });
}

std::vector<NodeId> Scheduler::feasible(const Shape& shape) {
  Placement& placement = cluster_.placement();
  std::vector<NodeId> nodes = Fit(cluster_, placement).find_all(shape);
  const std::size_t enough = enough_of(placement.node_count());
  if (nodes.size() <= enough) return nodes;
  std::ranges::rotate(nodes, std::ranges::lower_bound(nodes, next_start_));
  next_start_ = nodes[enough];
  nodes.resize(enough);
  return nodes;
}

int Scheduler::score_resources(const Resources& requests, NodeId id) const {
  const Host& host = hosts_[index_of(id)];
  const Resources& requested = cluster_.placement().requested(id);
  const std::int64_t cpu = requested.cpu + requests.cpu;
  const std::int64_t memory = requested.memory + requests.memory;
  const std::int64_t assumed_cpu = kDefaultCpu * (host.without_cpu + (requests.cpu == 0 ? 1 : 0));
  const std::int64_t assumed_memory =
      kDefaultMemory * (host.without_memory + (requests.memory == 0 ? 1 : 0));
  const int least = (least_allocated(cpu + assumed_cpu, host.cpu) +
                     least_allocated(memory + assumed_memory, host.memory)) /
                    2;
  if (requests.cpu == 0 && requests.memory == 0) return least;
  const double deviation = std::abs(share(cpu, host.cpu) - share(memory, host.memory)) / 2;
  return least + static_cast<int>((1 - deviation) * kFullScore);
}

std::vector<int> Scheduler::score_taints(const Pod& pod, const std::vector<NodeId>& nodes) const {
  std::vector<int> scores(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!hosts_[index_of(nodes[i])].has_soft_taints) continue;
    for (const Taint& taint : cluster_.placement().node(nodes[i]).taints) {
      if (taint.effect == Effect::kPreferNoSchedule && !pod.shape->node_rules->tolerates(taint)) {
        ++scores[i];
      }
    }
  }
  if (const int most = std::ranges::max(scores); most > 0) {
    for (int& score : scores) score = kFullScore - kFullScore * score / most;
  }
  return scores;
}

std::vector<int> Scheduler::score_spread(const Pod& pod, const std::vector<NodeId>& nodes) const {
  std::vector<int> scores(nodes.size());
  if (!is_spread_by_default(pod)) return scores;

  std::vector<int> on_host(hosts_.size());
  std::vector<int> in_zone(zones_.size());
  if (const auto found = replicas_.find({pod.ref.ns, pod.traits->owner});
      found != replicas_.end()) {
    for (const auto& [id, count] : found->second) {  // Sums, so the order does not matter.
      on_host[index_of(id)] = count;
      in_zone[hosts_[index_of(id)].zone] += count;
    }
  }
  std::vector<char> is_offered(zones_.size());
  for (const NodeId id : nodes) is_offered[hosts_[index_of(id)].zone] = 1;
  const double host_weight = std::log(static_cast<double>(nodes.size() + 2));
  const double zone_weight = std::log(static_cast<double>(std::ranges::count(is_offered, 1) + 2));

  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const std::size_t zone = hosts_[index_of(nodes[i])].zone;
    double crowding = on_host[index_of(nodes[i])] * host_weight + (kHostSkew - 1);
    if (zone != 0) crowding += in_zone[zone] * zone_weight + (kZoneSkew - 1);
    scores[i] = static_cast<int>(std::lround(crowding));
  }
  const auto [least, most] = std::ranges::minmax(scores);
  for (int& score : scores) score = kFullScore * (most + least - score) / most;
  return scores;
}

std::optional<Scheduler::Preemption> Scheduler::preempt(const Pod& pod) {
  if (priorities_.empty() || priorities_.begin()->first >= priority_of(pod)) return std::nullopt;
  std::optional<Preemption> best;
  std::pair<std::int32_t, std::size_t> least_loss;
  for (const NodeId id : cluster_.placement().node_ids()) {
    const auto victims = victims_on(id, pod);
    if (!victims || victims->empty()) continue;
    const std::pair loss(priority_of(*victims->front()), victims->size());
    if (best && loss >= least_loss) continue;
    least_loss = loss;
    best = {.node = cluster_.placement().node(id).name};
    for (const Pod* victim : *victims) best->victims.push_back(victim->ref.uid);
  }
  return best;
}

// Takes all lesser pods off, and puts back as many as it can, the most important first.
std::optional<std::vector<const Pod*>> Scheduler::victims_on(NodeId id, const Pod& pod) {
  std::vector<const Pod*> lesser;
  for (const Pod* other : cluster_.pods_on(id)) {
    if (priority_of(*other) < priority_of(pod)) lesser.push_back(other);
  }
  if (lesser.empty()) return std::nullopt;
  std::ranges::stable_sort(lesser, std::greater(),
                           [](const Pod* one) { return priority_of(*one); });

  Placement& placement = cluster_.placement();
  const Trial trial(placement);
  Fit fit(cluster_, placement);
  for (const Pod* other : lesser) placement.remove_pod(id, other->shape);
  if (!fit.fits(pod.shape, id)) return std::nullopt;
  std::vector<const Pod*> victims;
  for (const Pod* other : lesser) {
    placement.add_pod(id, other->shape);
    if (fit.fits(pod.shape, id)) continue;
    placement.remove_pod(id, other->shape);
    victims.push_back(other);
  }
  return victims;
}

}  // namespace bellows::sim
