#include "model/cluster.h"

#include <algorithm>
#include <tuple>

#include "base/overloaded.h"

namespace bellows {
namespace {

// Where the pod takes room; empty if nowhere.
NodeName host_of(const Pod& pod) {
  return !pod.node.empty() || pod.is_terminating() ? pod.node : pod.nominated_node;
}

template <typename Map>
std::optional<NodeId> id_under(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

bool Cluster::Older::operator()(const Pod* a, const Pod* b) const {
  return std::tie(a->created, a->ref.ns, a->ref.name, a->ref.uid) <
         std::tie(b->created, b->ref.ns, b->ref.name, b->ref.uid);
}

Cluster::Cluster(std::int32_t expendable_cutoff) : expendable_cutoff_(expendable_cutoff) {}

bool Cluster::apply(Change change) {
  return std::visit(Overloaded{
                        [&](Gone& gone) { return erase(gone); },
                        [&](Pod& pod) { return put(std::move(pod)); },
                        [&](Node& node) { return put(std::move(node)); },
                        [&](Workload& workload) { return workloads_.put(std::move(workload)); },
                        [&](Budget& budget) { return budgets_.put(std::move(budget), indexer()); },
                        [&](Namespace& ns) { return namespaces_.put(std::move(ns), indexer()); },
                        [&](auto& object) { return storage_.put(std::move(object)); },
                    },
                    change);
}

bool Cluster::erase(const Gone& gone) {
  switch (gone.kind) {
    case Kind::kPod: {
      const auto pod = pods_.extract(gone.uid);
      if (pod) index(*pod.value(), false);
      return !pod.empty();
    }
    case Kind::kNode: {
      const std::optional<NodeId> id = find_node(gone.uid);
      if (id) remove_node(*id);
      return id.has_value();
    }
    case Kind::kBudget:
      return budgets_.erase(gone.uid, indexer());
    case Kind::kNamespace:
      return namespaces_.erase(gone.uid, indexer());
    case Kind::kDaemonSet:
    case Kind::kReplicaSet:
    case Kind::kReplicationController:
    case Kind::kStatefulSet:
    case Kind::kJob:
      return workloads_.erase(gone.uid);
    default:
      return storage_.erase(gone);
  }
}

bool Cluster::put(Pod pod) {
  const auto found = pods_.find(pod.ref.uid);
  if (found == pods_.end()) {
    index(**pods_.insert(std::make_unique<Pod>(std::move(pod))).first, true);
    return true;
  }
  Pod& held = **found;
  if (held == pod) return false;
  index(held, false);
  held = std::move(pod);
  index(held, true);
  return true;
}

void Cluster::index(const Pod& pod, bool present) {
  workloads_.count_pod(pod, present ? 1 : -1);
  if (!present && pod.node.empty()) unbound_.erase(&pod);
  if (present && pod.node.empty() && !pod.is_terminating()) unbound_.insert(&pod);

  const NodeName host = host_of(pod);
  if (host.empty()) return;
  list_under(pods_by_node_, host, &pod, present);
  const std::optional<NodeId> id = find_node(host);
  if (!id || is_expendable(*pod.traits)) return;
  if (present) {
    placement_.add_pod(*id, pod.shape);
  } else {
    placement_.remove_pod(*id, pod.shape);
  }
}

bool Cluster::put(Node node) {
  std::optional<NodeId> id = find_node(node.name);
  if (id && real_node(*id) == node) return false;
  if (const auto renamed = find_node(node.uid); renamed && renamed != id) remove_node(*renamed);

  auto shared = std::make_shared<const Node>(std::move(node));
  if (id) {
    index(*id, false);
    placement_.replace_node(*id, shared);
  } else {
    id = placement_.add_node(shared);
    for (const Pod* pod : value_under(pods_by_node_, shared->name)) {
      if (!is_expendable(*pod->traits)) placement_.add_pod(*id, pod->shape);
    }
  }
  nodes_.resize(std::max(nodes_.size(), index_of(*id) + 1));
  nodes_[index_of(*id)] = std::move(shared);
  index(*id, true);
  return true;
}

void Cluster::remove_node(NodeId id) {
  index(id, false);
  placement_.remove_node(id);
  nodes_[index_of(id)] = nullptr;
}

void Cluster::index(NodeId id, bool present) {
  const Node& node = real_node(id);
  if (!node.provider_id.empty()) list_under(nodes_by_provider_id_, node.provider_id, id, present);
  if (present) {
    nodes_by_name_[node.name] = id;
    nodes_by_uid_[node.uid] = id;
  } else {
    nodes_by_name_.erase(node.name);
    nodes_by_uid_.erase(node.uid);
  }
}

void Cluster::index(const Budget& budget, bool present) {
  budgets_by_selector_.file(&budget, std::span(&budget.ref.ns, 1), budget.selector.requirements,
                            present);
}

void Cluster::index(const Namespace& ns, bool present) {
  placement_.label_namespace(Symbol(ns.ref.name), present ? ns.labels : Labels());
}

std::optional<NodeId> Cluster::find_node(const NodeName& name) const {
  return id_under(nodes_by_name_, name);
}

std::optional<NodeId> Cluster::find_node(Uid uid) const { return id_under(nodes_by_uid_, uid); }

std::optional<NodeId> Cluster::find_node(const ProviderId& id) const {
  const std::vector<NodeId>& ids = value_under(nodes_by_provider_id_, id);
  if (ids.empty()) return std::nullopt;
  return std::ranges::max(ids, {}, [&](NodeId each) {
    return std::tie(real_node(each).created, real_node(each).name);
  });
}

const Pod* Cluster::find_pod(Uid uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : found->get();
}

std::span<const Pod* const> Cluster::pods_on(NodeId id) const {
  if (index_of(id) >= nodes_.size() || !nodes_[index_of(id)]) return {};
  return value_under(pods_by_node_, real_node(id).name);
}

bool Cluster::is_expendable(const PodTraits& traits) const {
  return traits.priority && *traits.priority < expendable_cutoff_;
}

const std::map<Symbol, int>& Cluster::attach_limits(NodeId id) const {
  return storage_.attach_limits(placement_.node(id));
}

std::vector<const Budget*> Cluster::budgets_of(const PodShape& shape) const {
  std::vector<const Budget*> found;
  budgets_by_selector_.candidates(shape.ns, shape.labels, [&](const Budget& budget) {
    if (budget.selector.matches(shape.labels)) found.push_back(&budget);
  });
  std::ranges::sort(found,
                    [](const Budget* a, const Budget* b) { return a->ref.name < b->ref.name; });
  return found;
}

}  // namespace bellows
