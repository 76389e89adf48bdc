#include "control/groups/forecast.h"

#include <algorithm>

#include "base/text.h"
#include "fit/fit.h"

namespace bellows {
namespace {

constexpr std::int64_t kDefaultMaxPods = 110;

// Allows for the API server's clock, and for timestamps in whole seconds.
constexpr Duration kClockSlack = 2s;

// A taint or a missing device that shows later than this is one node's trouble.
constexpr Duration kFirstImpression = 1min;

constexpr Duration kLongestStart = 15min;

// Someone may have tainted all of a group's nodes by hand, and only a new node can show that.
constexpr Duration kLongestHearsay = 24h;

bool states_size(const NodeTemplate& definition) {
  const auto has = [&](auto field) {
    return definition.capacity.*field > 0 || definition.declared.*field > 0;
  };
  return has(&Resources::cpu) && has(&Resources::memory);
}

// Differs whenever the definition says something new about a node's size.
std::string size_signature(const NodeTemplate& definition) {
  std::string signature = definition.machine_type;
  for (const auto& [name, amount] : definition.declared.non_zero()) {
    signature += fmt::format(" {}={}", name, amount);
  }
  return signature;
}

void add_older_label_names(Labels& labels) {
  static const std::pair<Symbol, Symbol> kNames[] = {
      {kInstanceTypeLabel, Symbol("beta.kubernetes.io/instance-type")},
      {kRegionLabel, kBetaRegionLabel},
      {kZoneLabel, kBetaZoneLabel},
  };
  for (const auto& [stable, older] : kNames) {
    if (const Symbol* value = labels.find(stable)) labels.set(older, *value);
  }
}

std::vector<Shape> daemons_for(const Node& node, const Cluster& cluster) {
  std::vector<Shape> daemons;
  Resources left = node.allocatable;
  for (const Workload* set : cluster.daemon_sets()) {
    if (cluster.is_expendable(*set->traits) || !daemon_runs_on(*set->shape, node) ||
        !left.covers(set->shape->requests)) {
      continue;
    }
    left -= set->shape->requests;
    daemons.push_back(set->shape);
  }
  return daemons;
}

// What runs on every node without a DaemonSet that we can see.
Resources static_requests(NodeId id, const Forecast::Sources& sources) {
  Resources total;
  for (const Pod* pod : sources.cluster.pods_on(id)) {
    const PodTraits& traits = *pod->traits;
    const bool foreseen =
        traits.owner_kind == WorkloadKind::kDaemonSet && sources.daemon_sets_known;
    if ((traits.is_mirror || traits.is_daemon) && !foreseen && !pod->is_terminating()) {
      total += pod->shape->requests;
    }
  }
  return total;
}

int count_in_zone(const Labels& zone, std::span<const Member> members, const Placement& placement) {
  if (zone.empty()) return 0;
  return static_cast<int>(std::ranges::count_if(members, [&](const Member& member) {
    return is_serving(member.standing) &&
           placement.node(*member.node).labels.get(kZoneLabel) == zone.get(kZoneLabel);
  }));
}

}  // namespace

void Forecast::recall(std::optional<LearnedNode> learned, Legacy legacy) {
  learned_ = std::move(learned);
  legacy_ = std::move(legacy);
}

void Forecast::update(const NodeTemplate& definition, std::span<const Member> members,
                      const Sources& sources) {
  learn(definition, members, sources);
  next_.clear();
  if (!learned_ && !states_size(definition)) return;

  const Node common = describe(definition, sources.readiness);
  for (const Labels& zone : definition.zones.empty() ? std::vector<Labels>(1) : definition.zones) {
    PredictedNode predicted{.node = common,
                            .peers = count_in_zone(zone, members, sources.cluster.placement())};
    predicted.node.labels.overlay(zone);
    predicted.node.labels.erase(kHostnameLabel);
    if (!learned_) add_older_label_names(predicted.node.labels);
    predicted.daemons = daemons_for(predicted.node, sources.cluster);
    if (learned_ && learned_->static_pods != Resources()) {
      predicted.daemons.emplace_back(PodShape{.requests = learned_->static_pods});
    }
    next_.push_back(std::move(predicted));
  }
}

void Forecast::learn(const NodeTemplate& definition, std::span<const Member> members,
                     const Sources& sources) {
  for (const auto& [key, value] : definition.labels) legacy_.declared.insert(key);
  for (const Taint& taint : definition.taints) legacy_.declared.insert(taint.key);

  if (learned_ && states_size(definition) && learned_->machine_type != size_signature(definition)) {
    learned_.reset();
    legacy_.redefined_at = sources.now - kClockSlack;
  }
  if (learned_ && after(learned_->at, sources.learned_lifetime) < sources.now) learned_.reset();

  const Placement& placement = sources.cluster.placement();
  std::vector<NodeId> typical;
  for (const Member& member : members) {
    if (member.standing != Standing::kReady) continue;
    const Node& node = placement.node(*member.node);
    // To a process that has just started, every node has just become usable.
    const bool came_unseen = learned_ && node.created >= after(learned_->at, 1min) &&
                             sources.now < after(node.created, kLongestStart);
    const bool is_new = (member.is_newcomer || came_unseen) &&
                        sources.now < after(member.usable_since, kFirstImpression);
    if (is_typical(node, definition) && (is_new || is_as_learned(node, sources.readiness))) {
      typical.push_back(*member.node);
    }
  }
  // A taint that one node showed may have been put there by hand. The next node will tell.
  trusts_taints_ = !typical.empty() || !learned_ ||
                   (learned_->sole_witness.empty() && sources.now < hearsay_ends());
  if (typical.empty()) return;

  const NodeId newest = std::ranges::max(typical, {}, [&](NodeId id) {
    return std::tie(placement.node(id).created, placement.node(id).name);
  });
  const Node& node = placement.node(newest);
  LearnedNode seen{.machine_type = size_signature(definition),
                   .capacity = node.capacity,
                   .allocatable = node.allocatable,
                   .static_pods = static_requests(newest, sources),
                   .attach_limits = sources.cluster.attach_limits(newest),
                   .features = node.features,
                   .at = std::chrono::floor<std::chrono::minutes>(sources.now)};
  for (const auto& [key, value] : node.labels) {
    // Local storage drivers label each node with its own name.
    const bool names_the_node = key == kHostnameLabel || value == node.name;
    if (!names_the_node && !legacy_.declared.contains(key)) seen.labels.set(key, value);
  }
  // A taint that only some nodes have was put there by hand.
  for (const Taint& taint : node.taints) {
    const auto has_it = [&](NodeId id) { return placement.node(id).taint(taint.key) != nullptr; };
    if (!sources.readiness.is_passing(taint) && !legacy_.declared.contains(taint.key) &&
        std::ranges::all_of(typical, has_it)) {
      seen.taints.push_back(taint);
    }
  }
  seen.sole_witness = sole_witness(seen, node, typical.size());
  learned_ = std::move(seen);
}

Instant Forecast::hearsay_ends() const { return after(learned_->at, kLongestHearsay); }

Instant Forecast::changes_at() const {
  return learned_ && trusts_taints_ && !learned_->taints.empty() ? hearsay_ends() : kNever;
}

bool Forecast::is_as_made(const Node& node, const Readiness& readiness) const {
  return !node.cordoned && is_as_learned(node, readiness) &&
         (!learned_ || learned_->sole_witness != node.name);
}

NodeName Forecast::sole_witness(const LearnedNode& seen, const Node& node,
                                std::size_t peers) const {
  if (seen.taints.empty() || peers > 1) return {};
  const bool is_confirmed =
      learned_ && learned_->sole_witness != node.name &&
      std::ranges::equal(learned_->taints, seen.taints, {}, &Taint::key, &Taint::key);
  return is_confirmed ? NodeName() : node.name;
}

bool Forecast::is_typical(const Node& node, const NodeTemplate& definition) const {
  if (node.is_unreadable || node.allocatable.cpu <= 0 || node.preempted) return false;
  if (node.cordoned && (learned_ || states_size(definition))) return false;
  if (!states_size(definition)) return true;
  const Symbol* wanted = definition.labels.find(kInstanceTypeLabel);
  const Symbol* actual = node.labels.find(kInstanceTypeLabel);
  const bool other_type = wanted != nullptr && actual != nullptr && *wanted != *actual &&
                          lower(wanted->str()) != lower(actual->str());
  return node.created >= legacy_.redefined_at && !other_type;
}

bool Forecast::is_as_learned(const Node& node, const Readiness& readiness) const {
  if (!learned_) return true;
  const auto is_expected = [&](const Taint& taint) {
    return readiness.is_passing(taint) || legacy_.declared.contains(taint.key) ||
           std::ranges::find(learned_->taints, taint.key, &Taint::key) != learned_->taints.end();
  };
  return std::ranges::all_of(node.taints, is_expected) && offers_each(node, learned_->allocatable);
}

Node Forecast::describe(const NodeTemplate& definition, const Readiness& readiness) const {
  Node node{.labels = definition.guessed_labels, .ready = true};
  if (learned_) {
    node.capacity = learned_->capacity;
    node.allocatable = learned_->allocatable;
    node.labels.overlay(learned_->labels);
    if (trusts_taints_) node.taints = learned_->taints;
    node.attach_limits = learned_->attach_limits;
    node.features = learned_->features;
  } else {
    node.capacity = definition.capacity;
    node.allocatable = definition.capacity - definition.reserved;
    if (node.allocatable.pods <= 0) node.capacity.pods = node.allocatable.pods = kDefaultMaxPods;
  }
  for (const auto& [name, amount] : definition.declared.non_zero()) {
    const std::int64_t shown = learned_ ? learned_->allocatable.get(name) : 0;
    node.allocatable.set(name, shown > 0 ? std::min(shown, amount) : amount);
    if (node.capacity.get(name) == 0) node.capacity.set(name, amount);
  }
  node.labels.overlay(definition.labels);
  for (const Taint& taint : definition.taints) {
    std::erase_if(node.taints, [&](const Taint& other) {
      return other.key == taint.key && other.effect == taint.effect;
    });
    if (!readiness.is_passing(taint)) node.taints.push_back(taint);
  }
  for (const auto& [driver, limit] : definition.attach_limits) node.attach_limits[driver] = limit;
  return node;
}

PredictedNode Forecast::once_ready(NodeId id, const Cluster& cluster,
                                   const Readiness& readiness) const {
  PredictedNode ready{cluster.placement().node(id)};
  Node& node = ready.node;
  node.ready = true;
  node.cordoned &= node.taint(kDeletionTaint) == nullptr;
  std::erase_if(node.taints, [&](const Taint& taint) { return readiness.is_passing(taint); });
  if (!next_.empty()) {
    const Node& predicted = next_.front().node;
    Labels labels = predicted.labels;
    labels.overlay(node.labels);
    node.labels = std::move(labels);
    node.attach_limits = predicted.attach_limits;
    for (const auto& [name, amount] : predicted.allocatable.non_zero()) {
      if (node.allocatable.get(name) == 0) node.allocatable.set(name, amount);
    }
  }
  ready.daemons = daemons_for(node, cluster);
  for (const Pod* pod : cluster.pods_on(id)) {
    const Workload* owner = pod->traits->is_daemon ? cluster.find_owner(*pod) : nullptr;
    if (owner != nullptr) std::erase(ready.daemons, owner->shape);
  }
  return ready;
}

}  // namespace bellows
