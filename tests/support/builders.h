#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "model/cluster.h"
#include "sim/names.h"

// Small model objects for tests. Each returns a plain value to change further.
namespace bellows::test {

using sim::make_ref;
using sim::uid_of;

// Ready, with room for 110 pods, its hostname label and the provider ID "test://<name>".
inline Node make_node(std::string_view name, std::int64_t millicores = 4000,
                      std::int64_t memory = 16 * kGiB, const Labels& labels = {}) {
  Node node{.uid = uid_of(name),
            .name = NodeName(name),
            .provider_id = ProviderId(fmt::format("test://{}", name)),
            .labels = labels,
            .capacity = {.cpu = millicores, .memory = memory, .pods = 110},
            .ready = true};
  node.allocatable = node.capacity;
  node.labels.set(kHostnameLabel, Symbol(name));
  return node;
}

inline Node in_zone(Node node, std::string_view zone) {
  node.labels.set(kZoneLabel, Symbol(zone));
  return node;
}

inline NodeId add_node(Placement& placement, Node node) {
  return placement.add_node(std::make_shared<const Node>(std::move(node)));
}

inline NodeId add_node(Cluster& cluster, const Node& node) {
  cluster.apply(node);
  return *cluster.find_node(node.name);
}

// In the namespace "default", with the label app=<app>.
inline PodShape make_shape(std::string_view app, std::int64_t millicores = 100,
                           std::int64_t memory = 0) {
  return {.ns = Symbol("default"),
          .labels = {{"app", app}},
          .requests = {.cpu = millicores, .memory = memory, .pods = 1}};
}

inline Interned<PodQuery> pods_of(std::string_view app) {
  return Interned(
      PodQuery{.selector = Selector::all_of({{"app", app}}), .namespaces = {Symbol("default")}});
}

inline PodShape with_affinity(PodShape shape, std::string_view app, const Symbol& key) {
  shape.affinity.push_back({pods_of(app), key});
  return shape;
}

inline PodShape with_anti_affinity(PodShape shape, std::string_view app, const Symbol& key) {
  shape.anti_affinity.push_back({pods_of(app), key});
  return shape;
}

// Spreads the pods of the shape's own app.
inline PodShape with_spread(PodShape shape, const Symbol& key, int max_skew = 1) {
  shape.spread.push_back({pods_of(shape.labels.get(Symbol("app")).str()), key, max_skew});
  return shape;
}

inline PodShape with_rules(PodShape shape, NodeRules rules) {
  shape.node_rules = Interned(std::move(rules));
  return shape;
}

// Of the ReplicaSet that is named after its app. Without a node it is unschedulable.
inline Pod make_pod(std::string_view name, const PodShape& shape, std::string_view node = {}) {
  return {.ref = make_ref(name, shape.ns.str()),
          .shape = Shape(shape),
          .traits = Interned(PodTraits{.owner_kind = WorkloadKind::kReplicaSet,
                                       .owner = shape.labels.get(Symbol("app"))}),
          .node = NodeName(node),
          .scheduling = node.empty() ? Scheduling::kUnschedulable : Scheduling::kUnprocessed};
}

}  // namespace bellows::test
