#include <benchmark/benchmark.h>
#include <malloc.h>

#include "fit/fit.h"
#include "tests/support/builders.h"

// Each filter against 5,000 nodes that run 150,000 pods of 5,000 apps.
namespace bellows::test {
namespace {

constexpr int kNodes = 5000;
constexpr int kPodsPerNode = 30;
const Symbol kDriver("disk.example.com");

std::string app(int index) { return fmt::format("app-{}", index % kNodes); }

PodShape claiming(PodShape shape, const std::string& claim) {
  shape.volumes = Interned(PodVolumes{.claims = {{Symbol(claim)}}});
  return shape;
}

NodeSelector where(const Symbol& key, std::string_view value) {
  return {{{Selector::all_of({{key.str(), value}}).requirements}}};
}

// One app in two keeps its pods apart, and one in ten holds a host port.
PodShape running_shape(int index) {
  PodShape shape = make_shape(app(index));
  if (index % 2 == 0) shape = with_anti_affinity(shape, app(index), kHostnameLabel);
  if (index % 10 == 0) shape.host_ports = {{{}, Symbol("TCP"), 1000 + index % kNodes}};
  return shape;
}

void add_bound_claim(Cluster& cluster, const std::string& name, Volume volume) {
  volume.ref = make_ref(name, "");
  cluster.apply(std::move(volume));
  cluster.apply(Claim{.ref = make_ref(name), .volume = Symbol(name), .bind_completed = true});
}

// Each node has a pod with a volume, a free local volume, and a capacity of its own.
void add_storage(Cluster& cluster) {
  cluster.apply(StorageClass{.ref = make_ref("local", ""), .waits_for_consumer = true});
  cluster.apply(StorageClass{make_ref("made", ""), Symbol("lvm"), Symbol("lvm"), true});
  cluster.apply(CsiDriver{make_ref("lvm", ""), true});
  for (const char* name : {"local", "made"}) {
    cluster.apply(Claim{make_ref(name), {.storage_class = Symbol(name)}});
  }
  add_bound_claim(cluster, "attached", {.attached = {kDriver, Symbol("attached")}});
  add_bound_claim(cluster, "pinned", {.affinity = where(kZoneLabel, "zone-0")});
  add_bound_claim(cluster, "labelled", {.labels = {{kZoneLabel.str(), "zone-0"}}});
  for (int i = 0; i < kNodes; ++i) {
    const std::string node = fmt::format("node-{}", i);
    add_bound_claim(cluster, node, {.attached = {kDriver, Symbol(node)}});
    cluster.apply(make_pod("db-" + node, claiming(make_shape("db"), node), node));
    cluster.apply(CsiNode{make_ref(node, ""), {{kDriver, 1 + i % 8}}});
    cluster.apply(Volume{.ref = make_ref("free-" + node, ""),
                         .terms = {.storage_class = Symbol("local")},
                         .affinity = where(kHostnameLabel, node),
                         .available = true});
    cluster.apply(StorageCapacity{make_ref(node), Symbol("made"),
                                  Selector::all_of({{kHostnameLabel.str(), node}}), kGiB});
  }
}

std::size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

struct World {
  World() {
    for (int i = 0; i < kNodes; ++i) {
      Node node = in_zone(make_node(fmt::format("node-{}", i)), fmt::format("zone-{}", i % 3));
      if (i % 10 == 0) node.taints = {{.key = Symbol("dedicated")}};
      cluster.apply(node);
    }
    const std::size_t before = heap_bytes();
    for (int i = 0; i < kNodes * kPodsPerNode; ++i) {
      cluster.apply(make_pod(fmt::format("{}-5d9c7b6f84-{:05x}", app(i), i), running_shape(i),
                             fmt::format("node-{}", i / kPodsPerNode)));
    }
    bytes_per_pod = static_cast<double>(heap_bytes() - before) / (kNodes * kPodsPerNode);
    add_storage(cluster);
  }

  Cluster cluster;
  double bytes_per_pod = 0;
};

World& world() {
  static World made;
  return made;
}

// A verdict on every node, after a change that the filters must take into account.
void every_node(benchmark::State& state, const PodShape& asked) {
  Cluster& cluster = world().cluster;
  Fit fit(cluster, cluster.placement());
  const Shape shape(asked);
  const Shape other(make_shape("other"));
  std::size_t fitting = fit.find_all(shape).size();
  for (auto _ : state) {
    const Trial trial(cluster.placement());
    cluster.placement().add_pod(NodeId{1}, other);
    fitting = fit.find_all(shape).size();
  }
  state.counters["fitting"] = static_cast<double>(fitting);
}

PodShape with_disk(PodShape shape) {
  shape.volumes = Interned(PodVolumes{.disks = {{Symbol("iscsi disk")}}});
  return shape;
}

PodShape with_port(PodShape shape) {
  shape.host_ports = running_shape(10).host_ports;
  return shape;
}

const PodShape kPlain = make_shape(app(1));
BENCHMARK_CAPTURE(every_node, no_room, make_shape(app(1), 2000));
BENCHMARK_CAPTURE(every_node, resources_and_taints, kPlain);
BENCHMARK_CAPTURE(every_node, node_affinity,
                  with_rules(kPlain, {.affinity = where(kZoneLabel, "zone-0")}));
BENCHMARK_CAPTURE(every_node, host_port, with_port(kPlain));
BENCHMARK_CAPTURE(every_node, zone_spread, with_spread(kPlain, kZoneLabel, 30));
BENCHMARK_CAPTURE(every_node, host_spread, with_spread(kPlain, kHostnameLabel));
BENCHMARK_CAPTURE(every_node, affinity, with_affinity(kPlain, app(3), kZoneLabel));
BENCHMARK_CAPTURE(every_node, anti_affinity, running_shape(2));
BENCHMARK_CAPTURE(every_node, inline_disk, with_disk(kPlain));
BENCHMARK_CAPTURE(every_node, attach_limit, claiming(kPlain, "attached"));
BENCHMARK_CAPTURE(every_node, volume_affinity, claiming(kPlain, "pinned"));
BENCHMARK_CAPTURE(every_node, volume_zone, claiming(kPlain, "labelled"));
BENCHMARK_CAPTURE(every_node, free_local_volume, claiming(kPlain, "local"));
BENCHMARK_CAPTURE(every_node, storage_capacity, claiming(kPlain, "made"));

// What a purchase does over and over.
void try_a_predicted_node(benchmark::State& state) {
  Placement& placement = world().cluster.placement();
  Fit fit(world().cluster, placement);
  const auto node = std::make_shared<const Node>(in_zone(make_node("new"), "zone-0"));
  const Shape shape(with_spread(running_shape(2), kZoneLabel, 30));
  for (auto _ : state) {
    const Trial trial(placement);
    const NodeId id = placement.add_node(node);
    if (!fit.fits(shape, id)) state.SkipWithError("the pod should fit");
    placement.add_pod(id, shape);
  }
}
BENCHMARK(try_a_predicted_node);

void snapshot(benchmark::State& state) {
  const Placement& placement = world().cluster.placement();
  for (auto _ : state) benchmark::DoNotOptimize(Placement(placement));
  state.counters["bytes_per_pod"] = world().bytes_per_pod;
}
BENCHMARK(snapshot)->Unit(benchmark::kMillisecond);

// The core of a scale-down pass, from a snapshot with no indexes yet.
void move_every_pod(benchmark::State& state) {
  for (auto _ : state) {
    Placement placement = world().cluster.placement();
    Fit fit(world().cluster, placement);
    NodeId last{};
    for (const NodeId from : placement.node_ids()) {
      const Trial trial(placement);
      while (!placement.pods(from).empty()) {
        const Shape shape = placement.pods(from).back();
        placement.remove_pod(from, shape);
        last = fit.find(shape, [&](NodeId id) { return id != from; }, last).value();
        placement.add_pod(last, shape);
      }
    }
  }
}
BENCHMARK(move_every_pod)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace bellows::test
