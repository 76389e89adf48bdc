#include "fit/topology_filters.h"

#include <algorithm>

#include "fit/describe.h"
#include "model/index/indexes.h"

namespace bellows {
namespace {

Topology::Scope scope_of(const Spread& spread, const PodShape& shape) {
  const NodeRules& rules = *shape.node_rules;
  Topology::Scope scope{
      .key = spread.topology_key,
      .by_affinity = spread.honour_affinity && (rules.affinity || !rules.node_selector.empty()),
      .by_taints = spread.honour_taints};
  // Left out where they make no difference, so that most workloads share one topology.
  if (scope.by_affinity || scope.by_taints) scope.rules = shape.node_rules;
  for (const Spread& other : shape.spread) {
    if (other.topology_key != scope.key) scope.other_keys.push_back(other.topology_key);
  }
  return scope;
}

// Since 1.34 the scheduler also tries the incoming pod's own namespace selectors on an empty set of
// labels, so one that only excludes (NotIn, DoesNotExist) takes in every namespace.
Interned<PodQuery> as_incoming(const Interned<PodQuery>& query) {
  if (!query->namespace_selector || !query->namespace_selector->matches({})) return query;
  return Interned(PodQuery{.selector = query->selector, .namespace_selector = Selector{}});
}

std::string pods_of(const DomainCounts& tally) {
  std::string text;
  for (const Interned<PodQuery>& query : tally.subject().queries) {
    text += (text.empty() ? "" : " and ") + describe(query->selector);
  }
  return text;
}

}  // namespace

TopologyFilters::TopologyFilters(Placement& placement, const PodShape& shape)
    : placement_(placement) {
  TopologyIndex& index = placement.indexes().topology;
  for (const Spread& spread : shape.spread) {
    auto tally = index.tally(placement, {{spread.pods}, scope_of(spread, shape), true});
    const int least = tally->domain_count() < spread.min_domains ? 0 : tally->least();
    const int self = spread.pods->selector.matches(shape.labels) ? 1 : 0;
    const std::int64_t most = std::int64_t{least} + spread.max_skew - self;
    spread_.push_back({std::move(tally), least,
                       static_cast<int>(std::min<std::int64_t>(most, INT32_MAX)), spread.max_skew});
  }

  // Only a pod that matches every affinity term counts for any of them.
  std::vector<Interned<PodQuery>> queries;
  queries.reserve(shape.affinity.size());
  for (const AffinityTerm& term : shape.affinity) queries.push_back(as_incoming(term.pods));
  for (const AffinityTerm& term : shape.affinity) {
    wanted_.push_back(index.tally(placement, {queries, {.key = term.topology_key}}));
  }
  is_first_ = std::ranges::all_of(wanted_, &DomainCounts::empty) &&
              std::ranges::all_of(
                  queries, [&](const auto& query) { return placement.matches(*query, shape); });

  for (const AffinityTerm& term : shape.anti_affinity) {
    shunned_.push_back(
        index.tally(placement, {{as_incoming(term.pods)}, {.key = term.topology_key}}));
  }
  repellers_ = index.repellers(placement, shape);
}

bool TopologyFilters::passes_spread(NodeId id, Explanation why) const {
  for (const auto& [tally, least, most, max_skew] : spread_) {
    Domain domain = tally->domain(id);
    if (domain == nullptr) {
      // It lacks a key, though perhaps that of a later constraint.
      const Symbol* value = placement_.node(id).labels.find(tally->key());
      if (value == nullptr) {
        return why.refuse(
            Filter::kPodTopologySpread,
            "node(s) didn't match pod topology spread constraints (missing required label)",
            "has no label {}", tally->key());
      }
      domain = &value->str();
    }
    if (tally->pods_in(domain) <= most) continue;
    return why.is_wanted() &&
           why.refuse(Filter::kPodTopologySpread,
                      "node(s) didn't match pod topology spread constraints",
                      "{}={} has {} with {}, the least is {} and maxSkew is {}", tally->key(),
                      *domain, tally->pods_in(domain), pods_of(*tally), least, max_skew);
  }
  return true;
}

bool TopologyFilters::passes_affinity(NodeId id, Explanation why) const {
  constexpr std::string_view kReason = "node(s) didn't match pod affinity rules";
  for (const auto& tally : wanted_) {
    const Domain domain = tally->domain(id);
    if (domain == nullptr) {
      return why.refuse(Filter::kInterPodAffinity, kReason, "has no label {}", tally->key());
    }
    if (is_first_ || tally->pods_in(domain) > 0) continue;
    return why.is_wanted() &&
           why.refuse(Filter::kInterPodAffinity, kReason, "{}={} has no pod with {}", tally->key(),
                      *domain, pods_of(*tally));
  }
  return true;
}

bool TopologyFilters::passes_anti_affinity(NodeId id, Explanation why) const {
  const auto clear_of = [&](const Tallies& tallies, std::string_view reason, std::string_view tie) {
    return std::ranges::all_of(tallies, [&](const auto& tally) {
      const Domain domain = tally->domain(id);
      if (tally->pods_in(domain) == 0) return true;
      return why.is_wanted() &&
             why.refuse(Filter::kInterPodAffinity, reason, "{}={} has a pod {} {}", tally->key(),
                        *domain, tie, pods_of(*tally));
    });
  };
  return clear_of(shunned_, "node(s) didn't match pod anti-affinity rules", "with") &&
         clear_of(repellers_, "node(s) didn't satisfy existing pods anti-affinity rules",
                  "that keeps away from");
}

}  // namespace bellows
