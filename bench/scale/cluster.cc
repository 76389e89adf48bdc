#include "bench/scale/cluster.h"

#include <algorithm>

#include "tests/support/builders.h"

namespace bellows::bench {
namespace {

constexpr int kPodsPerApp = 50;
const Symbol kDriver("disk.example.com");

std::string name_of_node(int index) { return fmt::format("pool-20481311-node-{:06}", index); }

Group make_group(int index, int nodes) {
  const std::int64_t cores = index / 9 % 2 == 0 ? 8 : 16;
  const std::int64_t gib_a_core = 2 << (index / 3 % 3);
  return {.id = GroupId(fmt::format("group-{}", index)),
          .node_template = {.capacity = {.cpu = cores * 1000,
                                         .memory = cores * gib_a_core * kGiB,
                                         .pods = 110},
                            .labels = {{kZoneLabel.str(), fmt::format("zone-{}", index % 3)}}},
          .default_bounds = {0, nodes}};
}

}  // namespace

LargeCluster::LargeCluster(const Variety& variety, int nodes, double fullness)
    : variety_(variety), nodes_(nodes), fullness_(fullness) {
  groups_.reserve(variety.groups);
  for (int index = 0; index < variety.groups; ++index) groups_.push_back(make_group(index, nodes));
  for (int index = 0; index < nodes; ++index) {
    Group& group = groups_[index % groups_.size()];
    ++group.target;
    group.instances.push_back({InstanceId(std::to_string(index)), node(index).provider_id});
  }
}

Node LargeCluster::node(int index) const {
  const NodeTemplate& kind = group_of(index).node_template;
  Node node =
      test::make_node(name_of_node(index), kind.capacity.cpu, kind.capacity.memory, kind.labels);
  node.created = kStart - 1h;
  return node;
}

// An app's pods stand on nodes of one size, which make up every other run of nine.
int LargeCluster::app_of(int layer, int node_index) const {
  const int is_large = group_of(node_index).node_template.capacity.cpu > 8000 ? 1 : 0;
  return (node_index / (2 * kPodsPerApp) * 2 + is_large) * kPodsPerNode + layer;
}

Pod LargeCluster::running_pod(int layer, int node_index) const {
  const int app = app_of(layer, node_index);
  const std::string app_name = fmt::format("app-{}", app);
  const std::string name = fmt::format("{}-5d8f7c9b64-{}", app_name, node_index);
  const auto millicores = static_cast<std::int64_t>(
      fullness_ * static_cast<double>(group_of(node_index).node_template.capacity.cpu) /
      kPodsPerNode);
  PodShape shape = test::make_shape(app_name, millicores, 2 * millicores * kMiB);
  shape.ns = Symbol(fmt::format("space-{}", app % variety_.namespaces));
  const Interned own_pods(
      PodQuery{.selector = Selector::all_of({{"app", app_name}}), .namespaces = {shape.ns}});
  if (variety_.all_apart || app % 10 == 0) shape.anti_affinity = {{own_pods, kHostnameLabel}};
  if (app % 5 == 1) shape.spread = {{own_pods, kZoneLabel, 3}};
  if (variety_.own_shapes) {
    shape.labels.set(Symbol("pod"), Symbol(name));
    shape.requests.memory -= node_index;
  }
  if (variety_.stateful && app % 5 == 2) {
    shape.volumes = Interned(PodVolumes{.claims = {{Symbol(name)}}});
  }
  Pod pod = test::make_pod(name, shape, name_of_node(node_index));
  pod.created = kStart - 1h;
  return pod;
}

void LargeCluster::list(const std::function<void(Input)>& observe) const {
  for (int index = 0; index < variety_.namespaces; ++index) {
    const std::string name = fmt::format("space-{}", index);
    observe(Change(Namespace{test::make_ref(name, ""), {{"kubernetes.io/metadata.name", name}}}));
  }
  absl::flat_hash_set<int> apps;
  for (int index = 0; index < nodes_; ++index) {
    const Node host = node(index);
    observe(Change(host));
    if (variety_.stateful) observe(Change(CsiNode{host.ref(), {{kDriver, 16}}}));
    for (int layer = 0; layer < kPodsPerNode; ++layer) {
      Pod pod = running_pod(layer, index);
      if (apps.insert(app_of(layer, index)).second) list_app(pod, observe);
      for (const ClaimUse& use : pod.shape->volumes->claims) {
        observe(Change(Claim{.ref = pod.ref, .volume = use.name, .bind_completed = true}));
        observe(Change(Volume{.ref = test::make_ref(use.name.str(), ""),
                              .labels = {{kZoneLabel.str(), host.labels.get(kZoneLabel).str()}},
                              .claim = pod.ref,
                              .attached = {kDriver, use.name}}));
      }
      observe(Change(std::move(pod)));
    }
  }
  for (const Group& group : groups_) observe(group);
  observe(GroupsListed{});
  for (std::size_t kind = 0; kind < kKindCount; ++kind) {
    observe(SightChanged{static_cast<Kind>(kind), Sight::kFresh});
  }
}

void LargeCluster::list_app(const Pod& first, const std::function<void(Input)>& observe) const {
  const Symbol& app = first.traits->owner;
  const ObjectRef ref = test::make_ref(app.str(), first.ref.ns.str());
  observe(Change(
      Workload{.ref = ref, .replicas = kPodsPerApp, .shape = first.shape, .traits = first.traits}));
  if (variety_.stateful) observe(Change(Budget{ref, Selector::all_of({{"app", app.str()}}), 5}));
}

Group& LargeCluster::group(const GroupId& id) {
  return *std::ranges::find(groups_, id, &Group::id);
}

}  // namespace bellows::bench
