#include "tests/fit/reference.h"

#include <algorithm>
#include <set>

#include "base/overloaded.h"

namespace bellows::test {
namespace {

using std::ranges::all_of;
using std::ranges::any_of;
using Host = Reference::Host;

template <typename Object>
const Object* named(const std::vector<Object>& objects, const Symbol& name, const Symbol& ns = {}) {
  for (const Object& each : objects) {
    if (each.ref.ns == ns && each.ref.name == name.str()) return &each;
  }
  return nullptr;
}

bool tolerated(const PodShape& pod, const Taint& taint) {
  return any_of(pod.node_rules->tolerations,
                [&](const Toleration& each) { return each.tolerates(taint); });
}

bool taints_allow(const PodShape& pod, const Node& node) {
  return all_of(node.taints, [&](const Taint& taint) {
    return taint.effect == Effect::kPreferNoSchedule || tolerated(pod, taint);
  });
}

bool affinity_allows(const PodShape& pod, const Node& node) {
  const NodeRules& rules = *pod.node_rules;
  return Selector::all_of(rules.node_selector).matches(node.labels) &&
         (!rules.affinity || rules.affinity->matches(node.labels, node.name));
}

bool same_domain(const Node& a, const Node& b, const Symbol& key) {
  return a.labels.find(key) != nullptr && b.labels.find(key) != nullptr &&
         a.labels.get(key) == b.labels.get(key);
}

// One pod, against one node.
struct Question {
  const Reference& world;
  const PodShape& pod;
  const Host& host;
  const Node& node = host.node;

  bool ports_are_free() const {
    for (const Shape& other : host.pods) {
      for (const HostPort& used : other->host_ports) {
        for (const HostPort& wanted : pod.host_ports) {
          if (used.port != wanted.port || used.protocol != wanted.protocol) continue;
          if (used.ip == wanted.ip || used.ip.empty() || wanted.ip.empty()) return false;
        }
      }
    }
    return true;
  }

  bool has_room() const {
    return all_of(pod.requests.non_zero(), [&](const auto& request) {
      std::int64_t total = request.second;
      for (const Shape& other : host.pods) total += other->requests.get(request.first);
      return total <= node.allocatable.get(request.first);
    });
  }

  const Claim* claim_of(const PodShape& user, const ClaimUse& use) const {
    return named(world.claims, use.name, user.ns);
  }
  const StorageClass* class_of(const Claim& claim) const {
    return named(world.classes, claim.terms.storage_class);
  }

  bool claims_are_usable() const {
    return all_of(pod.volumes->claims, [&](const ClaimUse& use) {
      const Claim* claim = claim_of(pod, use);
      if (claim == nullptr || claim->lost || claim->terminating) return false;
      if (use.owner && claim->controller != use.owner) return false;
      if (claim->is_bound()) return named(world.volumes, claim->volume) != nullptr;
      return claim->volume.empty() && class_of(*claim) != nullptr &&
             class_of(*claim)->waits_for_consumer;
    });
  }

  bool volumes_are_free() const {
    for (const Shape& other : host.pods) {
      for (const InlineDisk& used : other->volumes->disks) {
        for (const InlineDisk& wanted : pod.volumes->disks) {
          if (used.identity.empty() || used.identity != wanted.identity) continue;
          if (!used.read_only || !wanted.read_only) return false;
        }
      }
    }
    return all_of(pod.volumes->claims, [&](const ClaimUse& use) {
      if (claim_of(pod, use)->terms.access != VolumeTerms::kReadWriteOncePod) return true;
      return !any_pod([&](const Node&, const PodShape& other) {
        return other.ns == pod.ns && std::ranges::count(other.volumes->claims, use) > 0;
      });
    });
  }

  void gather(const PodShape& user, const Symbol& driver, std::set<std::string>& handles) const {
    for (const InlineDisk& disk : user.volumes->disks) {
      if (disk.attached.driver == driver) handles.insert(disk.attached.handle.str());
    }
    for (const ClaimUse& use : user.volumes->claims) {
      const Claim* claim = claim_of(user, use);
      if (claim == nullptr) continue;
      if (const Volume* volume = named(world.volumes, claim->volume)) {
        if (volume->attached.driver == driver) handles.insert(volume->attached.handle.str());
      } else if (class_of(*claim) != nullptr && class_of(*claim)->driver == driver) {
        handles.insert("claim " + claim->ref.text());
      }
    }
  }

  bool within_attach_limits() const {
    const CsiNode* csi = named(world.csi_nodes, node.name);
    for (const auto& [driver, limit] : csi != nullptr ? csi->attach_limits : node.attach_limits) {
      std::set<std::string> held;
      std::set<std::string> added;
      for (const Shape& other : host.pods) gather(*other, driver, held);
      gather(pod, driver, added);
      for (const std::string& handle : held) added.erase(handle);
      for (const VolumeAttachment& each : world.attachments) {
        const Volume* volume = named(world.volumes, each.volume);
        if (each.node != node.name || each.driver != driver || volume == nullptr) continue;
        if (volume->attached.driver.empty() || !volume->in_tree_plugin.empty()) continue;
        held.insert(volume->attached.handle.str());
      }
      if (!added.empty() && std::ssize(held) + std::ssize(added) > limit) return false;
    }
    return true;
  }

  const Volume* volume_for(const Claim& claim, const std::set<const Volume*>& chosen) const {
    const Volume* best = nullptr;
    for (const Volume& volume : world.volumes) {
      VolumeTerms terms = claim.terms;
      terms.bytes = std::max(terms.bytes, volume.terms.bytes);
      terms.access = volume.terms.access;
      if (terms != volume.terms || volume.terminating || chosen.contains(&volume)) continue;
      if (volume.claim) {
        if (volume.claim->text() != claim.ref.text()) continue;
        if (volume.claim->uid != Uid() && volume.claim->uid != claim.ref.uid) continue;
        return volume.reaches(node.labels) ? &volume : nullptr;
      }
      if (!volume.available || !volume.reaches(node.labels)) continue;
      if ((volume.terms.access & claim.terms.access) != claim.terms.access) continue;
      if (!claim.selector.matches(volume.labels)) continue;
      if (best == nullptr || std::tie(volume.terms.bytes, volume.ref.name) <
                                 std::tie(best->terms.bytes, best->ref.name)) {
        best = &volume;
      }
    }
    return best;
  }

  bool can_provision(const Claim& claim) const {
    const StorageClass& maker = *class_of(claim);
    if (maker.provisioner.empty()) return false;
    if (maker.allowed_topologies && !maker.allowed_topologies->matches(node.labels, {})) {
      return false;
    }
    const CsiDriver* driver = named(world.drivers, maker.provisioner);
    if (driver == nullptr || !driver->reports_capacity) return true;
    return any_of(world.capacities, [&](const StorageCapacity& each) {
      return each.storage_class == claim.terms.storage_class && each.nodes.matches(node.labels) &&
             each.largest_volume.value_or(-1) >= claim.terms.bytes;
    });
  }

  bool volumes_bind() const {
    std::map<std::pair<std::int64_t, std::string>, const Claim*> unbound;
    const CsiNode* csi = named(world.csi_nodes, node.name);
    for (const ClaimUse& use : pod.volumes->claims) {
      const Claim* claim = claim_of(pod, use);
      if (!claim->is_bound()) {
        unbound[{claim->terms.bytes, claim->ref.name}] = claim;
        continue;
      }
      Volume volume = *named(world.volumes, claim->volume);
      if (csi != nullptr && volume.migrated_affinity &&
          std::ranges::count(csi->migrated_plugins, volume.in_tree_plugin) > 0) {
        volume.affinity = volume.migrated_affinity;
      }
      if (!volume.reaches(node.labels)) return false;
    }
    std::set<const Volume*> chosen;
    for (const auto& [order, claim] : unbound) {
      const bool pinned = !claim->selected_node.empty();
      if (pinned && claim->selected_node != node.name) return false;
      const Volume* volume = pinned ? nullptr : volume_for(*claim, chosen);
      if (volume == nullptr && !can_provision(*claim)) return false;
      chosen.insert(volume);
    }
    return true;
  }

  bool zones_agree() const {
    const std::map<Symbol, Symbol> stable{{kBetaZoneLabel, kZoneLabel},
                                          {kBetaRegionLabel, kRegionLabel},
                                          {kZoneLabel, kZoneLabel},
                                          {kRegionLabel, kRegionLabel}};
    if (!any_of(node.labels, [&](const auto& label) { return stable.contains(label.first); })) {
      return true;
    }
    for (const ClaimUse& use : pod.volumes->claims) {
      const Volume* volume = named(world.volumes, claim_of(pod, use)->volume);
      if (volume == nullptr) continue;
      for (const auto& [key, zones] : volume->labels) {
        if (!stable.contains(key)) continue;
        const Symbol own = node.labels.get(node.labels.find(key) != nullptr ? key : stable.at(key));
        if (std::ranges::count(split_zones(zones), own) == 0) return false;
      }
    }
    return true;
  }

  bool spread_holds(const Spread& spread) const {
    const auto has_keys = [&](const Node& some) {
      return all_of(pod.spread, [&](const Spread& each) {
        return some.labels.find(each.topology_key) != nullptr;
      });
    };
    if (!has_keys(node)) return false;
    const Selector& selector = spread.pods->selector;
    std::map<Symbol, int> domains;
    for (const auto& [name, other] : world.hosts) {
      if (!has_keys(other.node)) continue;
      if (spread.honour_affinity && !affinity_allows(pod, other.node)) continue;
      if (spread.honour_taints && !taints_allow(pod, other.node)) continue;
      int& count = domains[other.node.labels.get(spread.topology_key)];
      for (const Shape& each : other.pods) {
        if (each->ns != pod.ns || each->terminating || selector.requirements.empty()) continue;
        if (selector.matches(each->labels)) ++count;
      }
    }
    int least = std::ssize(domains) < spread.min_domains ? 0 : INT32_MAX;
    for (const auto& [domain, count] : domains) least = std::min(least, count);
    const int self = selector.matches(pod.labels) ? 1 : 0;
    return domains[node.labels.get(spread.topology_key)] + self - least <= spread.max_skew;
  }

  // The namespace selector of the pod being placed is also tried on no labels at all.
  bool selects(const AffinityTerm& term, const PodShape& other, bool is_own = true) const {
    const PodQuery& query = *term.pods;
    if (is_own && query.namespace_selector && query.namespace_selector->matches({})) {
      return query.selector.matches(other.labels);
    }
    const Namespace* ns = named(world.namespaces, other.ns);
    const bool in_scope = std::ranges::count(query.namespaces, other.ns) > 0 ||
                          (query.namespace_selector && query.namespace_selector->matches(
                                                           ns != nullptr ? ns->labels : Labels()));
    return in_scope && query.selector.matches(other.labels);
  }

  template <typename Test>
  bool any_pod(Test test) const {
    for (const auto& [name, other] : world.hosts) {
      for (const Shape& each : other.pods) {
        if (test(other.node, *each)) return true;
      }
    }
    return false;
  }

  bool affinity_holds() const {
    const auto wanted = [&](const PodShape& other) {
      return all_of(pod.affinity, [&](const AffinityTerm& term) { return selects(term, other); });
    };
    bool satisfied = true;
    bool some_exist = false;
    for (const AffinityTerm& term : pod.affinity) {
      if (node.labels.find(term.topology_key) == nullptr) return false;
      satisfied &= any_pod([&](const Node& where, const PodShape& other) {
        return same_domain(where, node, term.topology_key) && wanted(other);
      });
      some_exist |= any_pod([&](const Node& where, const PodShape& other) {
        return where.labels.find(term.topology_key) != nullptr && wanted(other);
      });
    }
    return satisfied || (!some_exist && wanted(pod));
  }

  bool anti_affinity_holds() const {
    return !any_pod([&](const Node& where, const PodShape& other) {
      const auto shuns = [&](const PodShape& a, const PodShape& b, bool is_own) {
        for (const AffinityTerm& term : a.anti_affinity) {
          if (same_domain(where, node, term.topology_key) && selects(term, b, is_own)) return true;
        }
        return false;
      };
      return shuns(pod, other, true) || shuns(other, pod, false);
    });
  }
};

}  // namespace

Reference::Reference(const std::vector<Change>& objects) {
  for (const Change& object : objects) {
    std::visit(Overloaded{[&](const Node& each) { hosts[each.name].node = each; },
                          [&](const Namespace& each) { namespaces.push_back(each); },
                          [&](const Claim& each) { claims.push_back(each); },
                          [&](const Volume& each) { volumes.push_back(each); },
                          [&](const StorageClass& each) { classes.push_back(each); },
                          [&](const CsiNode& each) { csi_nodes.push_back(each); },
                          [&](const CsiDriver& each) { drivers.push_back(each); },
                          [&](const StorageCapacity& each) { capacities.push_back(each); },
                          [&](const VolumeAttachment& each) { attachments.push_back(each); },
                          [](const auto&) {}},
               object);
  }
  for (const Change& object : objects) {
    const Pod* pod = std::get_if<Pod>(&object);
    if (pod != nullptr && hosts.contains(pod->node)) hosts[pod->node].pods.push_back(pod->shape);
  }
}

std::optional<Filter> Reference::verdict(const PodShape& pod, const NodeName& node) const {
  const Question ask{*this, pod, hosts.at(node)};
  if (!pod.unevaluable.empty()) return Filter::kUnevaluable;
  if (!ask.claims_are_usable()) return Filter::kVolumeBinding;
  if (ask.node.cordoned && !tolerated(pod, {.key = Symbol("node.kubernetes.io/unschedulable")})) {
    return Filter::kNodeUnschedulable;
  }
  if (!taints_allow(pod, ask.node)) return Filter::kTaintToleration;
  if (!affinity_allows(pod, ask.node)) return Filter::kNodeAffinity;
  if (!ask.ports_are_free()) return Filter::kNodePorts;
  if (!ask.has_room()) return Filter::kNodeResourcesFit;
  if (!pod.volumes.empty()) {
    if (!ask.volumes_are_free()) return Filter::kVolumeRestrictions;
    if (!ask.within_attach_limits()) return Filter::kNodeVolumeLimits;
    if (!ask.volumes_bind()) return Filter::kVolumeBinding;
    if (!ask.zones_agree()) return Filter::kVolumeZone;
  }
  if (!all_of(pod.spread, [&](const Spread& each) { return ask.spread_holds(each); })) {
    return Filter::kPodTopologySpread;
  }
  if (!ask.affinity_holds() || !ask.anti_affinity_holds()) return Filter::kInterPodAffinity;
  return std::nullopt;
}

}  // namespace bellows::test
