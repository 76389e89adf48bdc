#include "model/index/topology_index.h"

#include <algorithm>

#include "model/index/catalog.h"

namespace bellows {
namespace {

// Returns the new count.
template <typename Counts>
int adjust(Counts& counts, typename Counts::key_type key, int delta) {
  const auto entry = counts.try_emplace(key).first;
  const int count = entry->second += delta;
  if (count == 0) counts.erase(entry);
  return count;
}

bool takes_part(const Topology::Scope& scope, const Node& node) {
  for (const Symbol& key : scope.other_keys) {
    if (node.labels.find(key) == nullptr) return false;
  }
  return (!scope.by_affinity || scope.rules->selects(node)) &&
         (!scope.by_taints || scope.rules->untolerated(node) == nullptr);
}

bool counts(const DomainCounts::Subject& subject, const Placement& placement,
            const PodShape& shape) {
  if (subject.for_spread) {
    // To the scheduler, an empty spread selector counts nothing.
    if (shape.terminating || subject.queries[0]->selector.requirements.empty()) return false;
  }
  return std::ranges::all_of(subject.queries,
                             [&](const auto& query) { return placement.matches(*query, shape); });
}

void file(SelectorIndex<DomainCounts>& index, const DomainCounts& tally, bool present) {
  const PodQuery& query = *tally.subject().queries[0];
  std::span<const Symbol> namespaces;
  if (!query.namespace_selector) namespaces = query.namespaces;
  index.file(&tally, namespaces, query.selector.requirements, present);
}

}  // namespace

void Topology::add_node(NodeId id, const Node& node) {
  if (index_of(id) >= domain_of.size()) domain_of.resize(index_of(id) + 1);
  const Symbol* value = node.labels.find(scope.key);
  if (value == nullptr || !takes_part(scope, node)) return;
  domain_of[index_of(id)] = &value->str();
  adjust(node_counts, &value->str(), 1);
}

void Topology::remove_node(NodeId id) {
  const Domain domain = std::exchange(domain_of[index_of(id)], nullptr);
  if (domain != nullptr) adjust(node_counts, domain, -1);
}

int DomainCounts::pods_in(Domain domain) const { return value_under(pods_, domain); }

int DomainCounts::least() const {
  const bool some_domain_is_empty = pods_.size() < topology_->node_counts.size();
  return some_domain_is_empty || domains_by_pods_.empty() ? 0 : domains_by_pods_.begin()->first;
}

void DomainCounts::count(NodeId id, int delta) const {
  if (domain(id) == nullptr) return;
  const int now = adjust(pods_, domain(id), delta);
  if (!subject_.for_spread) return;
  if (now != 0) adjust(domains_by_pods_, now, 1);
  if (now != delta) adjust(domains_by_pods_, now - delta, -1);
}

std::shared_ptr<const Topology> TopologyIndex::topology(const Placement& placement,
                                                        const Topology::Scope& scope) {
  return topologies_.get(scope, [&] {
    auto made = std::make_shared<Topology>(Topology{.scope = scope});
    for (const NodeId id : placement.node_ids()) made->add_node(id, placement.node(id));
    return made;
  });
}

std::shared_ptr<const DomainCounts> TopologyIndex::tally(const Placement& placement,
                                                         const DomainCounts::Subject& subject) {
  const auto make = [&] {
    auto made = std::make_shared<DomainCounts>(subject, topology(placement, subject.scope));
    for (const NodeId id : labels_.nodes_for(placement, *subject.queries[0])) {
      for (const Shape& shape : placement.pods(id)) {
        if (counts(subject, placement, *shape)) made->count(id, 1);
      }
    }
    file(tallies_by_selector_, *made, true);
    return made;
  };
  return tallies_.get(subject, make, [&](const DomainCounts& dropped) {
    file(tallies_by_selector_, dropped, false);
  });
}

std::vector<std::shared_ptr<const DomainCounts>> TopologyIndex::repellers(
    const Placement& placement, const PodShape& shape) {
  if (!std::exchange(repellers_known_, true)) {
    for (const NodeId id : placement.node_ids()) {
      for (const Shape& placed : placement.pods(id)) count_repeller(placement, id, *placed, 1);
    }
  }
  std::vector<std::shared_ptr<const DomainCounts>> found;
  repellers_by_selector_.candidates(shape.ns, shape.labels, [&](const DomainCounts& each) {
    if (!counts(each.subject(), placement, shape)) return;
    found.push_back(repellers_.at({each.subject().queries[0], each.key()}));
  });
  return found;
}

void TopologyIndex::count_repeller(const Placement& placement, NodeId id, const PodShape& shape,
                                   int delta) {
  for (const AffinityTerm& term : shape.anti_affinity) {
    if (placement.node(id).labels.find(term.topology_key) == nullptr) continue;
    std::shared_ptr<DomainCounts>& holders = repellers_[term];
    if (!holders) {
      const Topology::Scope scope{.key = term.topology_key};
      holders = std::make_shared<DomainCounts>(DomainCounts::Subject{{term.pods}, scope},
                                               topology(placement, scope));
      file(repellers_by_selector_, *holders, true);
    }
    holders->count(id, delta);
    if (holders->empty()) {
      file(repellers_by_selector_, *holders, false);
      repellers_.erase(term);
    }
  }
}

void TopologyIndex::add_node(NodeId id, const Node& node) {
  topologies_.for_each([&](Topology& each) { each.add_node(id, node); });
}

void TopologyIndex::remove_node(NodeId id) {
  topologies_.for_each([&](Topology& each) { each.remove_node(id); });
}

void TopologyIndex::count_pod(const Placement& placement, NodeId id, const PodShape& shape,
                              int delta) {
  labels_.count_pod(id, shape, delta);
  tallies_by_selector_.candidates(shape.ns, shape.labels, [&](const DomainCounts& each) {
    if (counts(each.subject(), placement, shape)) each.count(id, delta);
  });
  if (repellers_known_) count_repeller(placement, id, shape, delta);
}

void TopologyIndex::sweep() {
  tallies_.sweep([&](const DomainCounts& dropped) { file(tallies_by_selector_, dropped, false); });
  topologies_.sweep();
}

void TopologyIndex::namespaces_changed() {
  tallies_.erase_if([&](const DomainCounts& each) {
    const bool stale = std::ranges::any_of(
        each.subject().queries, [](const auto& query) { return !!query->namespace_selector; });
    if (stale) file(tallies_by_selector_, each, false);
    return stale;
  });
}

}  // namespace bellows
