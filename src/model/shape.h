#pragma once

#include <optional>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"
#include "model/taint.h"
#include "model/volume.h"

namespace bellows {

struct Node;

// What a pod asks of a node itself, whatever else runs there.
struct NodeRules {
  Labels node_selector;
  std::optional<NodeSelector> affinity;  // The required part.
  std::vector<Toleration> tolerations;

  bool selects(const Node& node) const;  // By the selector and the affinity.
  bool tolerates(const Taint& taint) const;
  const Taint* untolerated(const Node& node) const;  // The first that keeps pods off, if any.

  BELLOWS_VALUE(NodeRules, node_selector, affinity, tolerations)
};

struct HostPort {
  Symbol ip;        // Empty for 0.0.0.0.
  Symbol protocol;  // Never empty.
  int port = 0;

  BELLOWS_VALUE(HostPort, ip, protocol, port)
};

// A set of pods, as an affinity term or a spread constraint names it.
struct PodQuery {
  Selector selector;
  std::vector<Symbol> namespaces;  // The owner's own when the term gives neither field.
  std::optional<Selector> namespace_selector;

  BELLOWS_VALUE(PodQuery, selector, namespaces, namespace_selector)
};

struct AffinityTerm {
  Interned<PodQuery> pods;
  Symbol topology_key;

  BELLOWS_VALUE(AffinityTerm, pods, topology_key)
};

// A DoNotSchedule constraint, with matchLabelKeys merged into its selector.
struct Spread {
  Interned<PodQuery> pods;
  Symbol topology_key;
  int max_skew = 1;
  int min_domains = 1;
  bool honour_affinity = true;
  bool honour_taints = false;

  BELLOWS_VALUE(Spread, pods, topology_key, max_skew, min_domains, honour_affinity, honour_taints)
};

// Everything that decides where a pod may run and what it takes there. Replicas share one.
struct PodShape {
  Symbol ns;
  Labels labels;
  Resources requests;  // With init containers, sidecars and overhead settled, and pods = 1.
  Interned<NodeRules> node_rules;
  std::vector<HostPort> host_ports;
  std::vector<AffinityTerm> affinity;
  std::vector<AffinityTerm> anti_affinity;
  std::vector<Spread> spread;
  Interned<PodVolumes> volumes;
  std::vector<Symbol> features;  // Those that its node must have declared.
  bool terminating = false;

  // Names a constraint that bellows cannot evaluate. Such a pod fits nowhere.
  Symbol unevaluable;

  BELLOWS_VALUE(PodShape, ns, labels, requests, node_rules, host_ports, affinity, anti_affinity,
                spread, volumes, features, terminating, unevaluable)
};

using Shape = Interned<PodShape>;

}  // namespace bellows
