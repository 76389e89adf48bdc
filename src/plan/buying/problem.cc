#include "plan/buying/problem.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "plan/spreading.h"

namespace bellows::buying {
namespace {

bool mentions(const NodeRules& rules, const Symbol& key) {
  if (rules.node_selector.find(key) != nullptr) return true;
  return rules.affinity && std::ranges::any_of(rules.affinity->terms, [&](const NodeTerm& term) {
           return std::ranges::count(term.on_labels, key, &Requirement::key) > 0;
         });
}

std::vector<char> offers_admitting(const PodShape& shape, std::span<const Offer> offers) {
  // A predicted node has no hostname until it is added.
  const bool cannot_tell = mentions(*shape.node_rules, kHostnameLabel);
  std::vector<char> admitted;
  admitted.reserve(offers.size());
  for (const Offer& offer : offers) {
    const auto allows = [&](const PredictedNode& next) { return daemon_runs_on(shape, next.node); };
    admitted.push_back(cannot_tell || std::ranges::any_of(offer.next, allows) ? 1 : 0);
  }
  return admitted;
}

int count_domains(const Symbol& key, std::span<const Offer> offers) {
  absl::flat_hash_set<Symbol> values;
  for (const Offer& offer : offers) {
    for (const PredictedNode& next : offer.next) values.insert(next.node.labels.get(key));
  }
  return static_cast<int>(values.size());
}

bool only_spreads_widely(const PodShape& shape) {
  return !shape.spread.empty() && shape.anti_affinity.empty() && shape.host_ports.empty() &&
         std::ranges::count(shape.spread, kHostnameLabel, &Spread::topology_key) == 0;
}

}  // namespace

Problem::Problem(Cluster& cluster, std::span<const Demand> demands, std::span<const Offer> offered,
                 const PurchasePolicy& rules, std::span<const Demand> expected)
    : placement(cluster.placement()),
      fit(cluster, placement),
      offers(offered),
      policy(rules),
      demand_count(demands.size()) {
  for (const Offer& offer : offers) rooms.push_back(Load::of(offer.next.front().free()));

  absl::flat_hash_map<Interned<NodeRules>, std::size_t> rule_sets;
  absl::flat_hash_map<Symbol, int> domains;
  for (std::size_t index = 0; index < demands.size() + expected.size(); ++index) {
    const bool waits = index < demands.size();
    const Demand& demand = waits ? demands[index] : expected[index - demands.size()];
    const PodShape& shape = *demand.shape;
    const auto [rule_set, is_new] = rule_sets.try_emplace(shape.node_rules, admitted_.size());
    if (is_new) admitted_.push_back(offers_admitting(shape, offers));

    Want& want =
        wants.emplace_back(Want{.shape = demand.shape,
                                .count = waits ? std::max(demand.count, 0) : 0,
                                .expected = waits ? 0 : demand.count,
                                .load = Load::of(shape.requests),
                                .rules = rule_set->second,
                                .can_unblock = !shape.affinity.empty() || !shape.spread.empty(),
                                .is_companion = std::ranges::count(shape.affinity, kHostnameLabel,
                                                                   &AffinityTerm::topology_key) > 0,
                                .is_one_to_a_node = keeps_one_to_a_node(shape, placement)});
    for (OfferId offer = 0; offer < offers.size() && !want.is_for_sale; ++offer) {
      want.is_for_sale = shape.unevaluable.empty() && admits(offer, wants.size() - 1);
    }
    if (only_spreads_widely(shape)) {
      const Symbol& key = shape.spread.front().topology_key;
      if (!domains.contains(key)) domains[key] = count_domains(key, offers);
      want.domains = domains[key];
    }
    pod_count += want.count;
  }
  assign_tiers();
}

// Pods with the fewest places to go come first, so that the easy ones do not take those places.
void Problem::assign_tiers() {
  std::vector<Interned<PodQuery>> sought;
  absl::flat_hash_set<Interned<PodQuery>> seen;
  for (const Want& want : wants) {
    for (const AffinityTerm& term : want.shape->affinity) {
      if (seen.insert(term.pods).second) sought.push_back(term.pods);
    }
  }

  for (Want& want : wants) {
    const PodShape& shape = *want.shape;
    int choices = 0;
    for (OfferId offer = 0; offer < offers.size(); ++offer) {
      const bool has_devices = shape.requests.extended.empty() ||
                               offers[offer].next.front().node.allocatable.covers(shape.requests);
      choices += has_devices ? admitted_[want.rules][offer] : 0;
    }
    const bool is_bound = want.can_unblock || !shape.anti_affinity.empty() ||
                          !shape.host_ports.empty() || !shape.volumes.empty() ||
                          std::ranges::any_of(sought, [&](const Interned<PodQuery>& query) {
                            return placement.matches(*query, shape);
                          });
    want.tier = want.is_companion ? -1 : 2 * choices + (is_bound ? 0 : 1);
  }

  order.resize(wants.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](WantId id) {
    return std::tuple(wants[id].tier, -wants[id].load.value(), id);
  });
}

void Problem::serve_in_order() {
  is_in_order_ = true;
  std::iota(order.begin(), order.end(), 0);
  for (const WantId id : order) wants[id].tier = static_cast<int>(id);
}

}  // namespace bellows::buying
