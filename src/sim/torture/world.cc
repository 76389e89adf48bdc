#include "sim/torture/world.h"

#include "sim/names.h"

namespace bellows::sim {
namespace {

const Symbol kGpu("nvidia.com/gpu");
const Symbol kPoolLabel("pool");
const Symbol kFalseLabel("promised");  // Templates may have it, and no real node does.
const Symbol kDedicated("dedicated");

Interned<PodQuery> siblings(const PodShape& shape) {
  return Interned(PodQuery{.selector = Selector::all_of(shape.labels), .namespaces = {shape.ns}});
}

}  // namespace

World::World(std::uint64_t seed, Log log)
    : sim({.seed = seed}), random(sim.random.fork()), log_(std::move(log)) {
  has_zones_ = random.chance(0.5);
  is_azure_like_ = random.chance(0.5);
  is_priced_ = random.chance(0.5);
  draw_options();
  for (char name = 'a', end = static_cast<char>('a' + random.between(1, 4)); name < end; ++name) {
    add_group(groups.emplace_back(std::string(1, name)));
  }
  if (random.chance(0.2)) rank_groups();
  if (random.chance(0.3)) add_foreign_group();
  for (int daemons = random.between(0, 2); daemons > 0; --daemons) {
    sim.kubernetes.add({.name = fmt::format("daemon{}", daemons),
                        .shape = {.requests = {.cpu = 100, .memory = 100 * kMiB},
                                  .node_rules = Interned(NodeRules{
                                      .tolerations = {{.op = Toleration::Operator::kExists}}})},
                        .traits = {.owner_kind = WorkloadKind::kDaemonSet, .priority = 1000}});
  }
  for (int count = random.between(2, 6); count > 0; --count) add_app();
}

void World::draw_options() {
  Options& options = sim.bellows.options;
  std::string drawn;
  const auto maybe = [&](std::string_view name, auto& option, auto value) {
    if (!random.chance(0.2)) return;
    option = std::move(value);
    drawn += fmt::format(" {}", name);
  };
  using enum Expander;
  maybe("scan-interval", options.scan_interval, random.one_of<Duration>({30s, 1min}));
  maybe("max-nodes", options.limits.max_nodes, random.between(8, 20));
  maybe("expander", options.scale_up.purchase.expanders,
        std::vector{random.one_of({kLeastWaste, kMostPods, kLeastNodes, kRandom, kPrice})});
  maybe("balance", options.scale_up.purchase.balance, true);
  maybe("nodes-per-scale-up", options.scale_up.purchase.max_nodes, 3);
  maybe("pod-delay", options.scale_up.new_pod_delay, 30s);
  maybe("only-on-scan", options.scale_up.only_on_scan, true);
  maybe("proactive", options.scale_up.proactive, true);
  maybe("force-delete-unregistered", options.health.force_delete_unregistered, true);
  maybe("local-storage", options.scale_down.drain_rules.skip_local_storage, false);
  maybe("delay-after-add", options.scale_down.delay_after_add, random.one_of<Duration>({0s, 1min}));
  maybe("delay-after-delete", options.scale_down.delay_after_delete, 1min);
  maybe("local-delays", options.scale_down.delays_per_group, true);
  maybe("parallelism", options.scale_down.max_parallelism, random.between(1, 3));
  maybe("drain-parallelism", options.scale_down.max_drain_parallelism, random.between(1, 5));
  maybe("soft-taints", options.scale_down.max_soft_taints, random.between(0, 1));
  maybe("candidate-ttl", options.scale_down.candidate_ttl, 1h);
  maybe("no-cordon", options.removal.cordon, false);
  maybe("delay-after-taint", options.removal.delay_after_taint, random.one_of<Duration>({0s, 30s}));
  maybe("dynamic-delay", options.removal.dynamic_delay, true);
  maybe("max-grace", options.removal.max_grace, 1min);
  maybe("bands", options.removal.bands, std::vector<RemovalOptions::Band>{{0, 1min}, {100, 2min}});
  maybe("evict-daemons", options.removal.evict_daemons_when_empty, true);
  maybe("batches", options.removal.batch_interval, 30s);
  maybe("disrupted-nodes", options.consolidation.max_disrupted_nodes, random.between(1, 2));
  maybe("allowance", options.consolidation.eviction_allowance, random.one_of({0.5, 1.0, 20.0}));
  maybe("saving-per-pod", options.group_defaults.saving_per_pod, random.one_of({0.0005, 0.02}));
  options.group_defaults.unneeded_time = random.one_of<Duration>({10s, 1min, 3min, 10min});
  // The storm seldom leaves a move the time that it takes by default.
  if (is_priced_ && random.chance(0.8)) {
    options.scale_down.delay_after_add = random.one_of<Duration>({0s, 1min});
    options.group_defaults.unneeded_time = random.one_of<Duration>({10s, 1min});
    options.group_defaults.saving_per_pod = 0.0005;
    options.consolidation.eviction_allowance = 20;
    drawn += " eager-moves";
  }
  say("options:{} unneeded-time={}", drawn, format_duration(options.group_defaults.unneeded_time));
}

void World::rank_groups() {
  std::map<std::int64_t, std::vector<std::string>> patterns;
  for (const GroupId& id : groups) {
    const int rank = random.between(0, 3);
    if (rank == 0) continue;
    patterns[rank].push_back(id.str());
    say("priority {} is={}", id, rank);
  }
  sim.bellows.options.scale_up.purchase.expanders = {Expander::kPriority};
  sim.bellows.set_priorities(*Priorities::make(patterns));
}

void World::draw_bounds(Group& group) {
  const int min = random.one_of({0, 0, 0, 1, 2});
  group.tags["min"] = std::to_string(min);
  group.tags["max"] = std::to_string(min + random.between(1, 10));
}

void World::draw_settings(Group& group) {
  const auto maybe = [&](std::string_view name, std::initializer_list<const char*> values) {
    if (random.chance(0.25)) group.tags[fmt::format("opt/{}", name)] = random.one_of(values);
  };
  draw_bounds(group);
  maybe("scaledownutilizationthreshold", {"0.3", "0.8", "1"});
  maybe("scaledownunneededtime", {"0s", "2m", "15m"});
  maybe("scaledownunreadytime", {"2m", "10m"});
  maybe("maxnodeprovisiontime", {"6m", "20m"});
  maybe("ignoredaemonsetsutilization", {"true"});
  maybe("headroom", {"1", "2", "20%"});
  maybe("maxnodesperhour", {"8"});
  maybe("consolidate", {"false", "true"});
  maybe("consolidatesensitive", {"true"});
  // The storm lasts from 08:00 to 13:00.
  maybe("quiethours", {"09:00-09:40", "08:20-08:50 10:10-10:30 11:00-12:15"});
  maybe("schedule",
        {"daily 09:00-10:00 min=3", "daily 08:30-11:00 max=2; fri 11:30-12:00 min=1 headroom=2"});
  if (group.can_stop_instances) maybe("scaledownmode", {"deallocate"});
}

void World::add_group(const GroupId& id) {
  Pool pool{.group = {.id = id, .target = random.between(0, 3)},
            .boot_time = 30s + random.up_to(2min),
            .boot_spread = random.one_of<Duration>({0s, 1min}),
            .ready_time = random.one_of<Duration>({0s, 20s}),
            .gpu_time = random.one_of<Duration>({0s, 2min}),
            .remove_time = random.one_of<Duration>({0s, 5s, 2min}),
            .linger = random.one_of<Duration>({0s, 10s, 2min}),
            .knows_nodes = !is_azure_like_};
  Group& group = pool.group;
  group.can_stop_instances = is_azure_like_;
  group.stops_by_emptying = is_azure_like_ && random.chance(0.5);
  group.is_spot = random.chance(0.25);
  draw_settings(group);
  if (random.chance(0.2))
    pool.startup_taint = Symbol("startup-taint.cluster-autoscaler.kubernetes.io/booting");
  if (random.chance(0.2)) group.quotas = {{id.str(), random.between(0, 6), 1}};

  NodeTemplate& definition = group.node_template;
  const int cores = random.one_of({2, 4, 4, 8, 16});
  definition.capacity = {
      .cpu = cores * 1000L, .memory = kGiB * cores * random.one_of({2, 4}), .pods = 110};
  definition.labels.set(kPoolLabel, id);
  if (is_priced_ || random.chance(0.7))
    group.hourly_price = cores * (group.is_spot ? 0.01 : 0.001 * random.between(35, 60));
  if (is_priced_ && random.chance(0.9)) {
    *group.hourly_price *= random.one_of({0.4, 0.7, 1.0});
    group.tags["opt/price"] = fmt::format("{}", *group.hourly_price);
  }
  if (random.chance(0.15)) {
    definition.capacity.set(kGpu, 1);
    definition.labels.set(Symbol("gpu"), Symbol("any"));
  }
  if (random.chance(0.15)) definition.taints.push_back({.key = kDedicated});
  if (has_zones_ && random.chance(0.3)) {
    for (const char* zone : {"1", "2", "3"}) definition.zones.push_back({{kZoneLabel.str(), zone}});
  } else if (has_zones_) {
    definition.labels.set(kZoneLabel, Symbol(random.one_of({"1", "2", "3"})));
  }

  pool.real = Node{.labels = definition.labels,
                   .taints = definition.taints,
                   .capacity = definition.capacity,
                   .allocatable = definition.capacity};
  if (random.chance(0.3)) pool.real->allocatable.memory -= definition.capacity.memory / 5;
  if (random.chance(0.2)) definition.labels.set(kFalseLabel, Symbol("yes"));

  std::string text;
  for (const auto& [key, value] : group.tags) text += fmt::format(" {}={}", key, value);
  for (const auto& [key, value] : definition.labels) text += fmt::format(" {}={}", key, value);
  say("group {} size={} cpu={} memory={}Mi price={} zones={} taints={} quotas={} spot={} "
      "stops-by-emptying={}{}",
      id, group.target, cores, pool.real->allocatable.memory / kMiB, group.hourly_price.value_or(0),
      definition.zones.size(), definition.taints.size(), group.quotas.size(), group.is_spot,
      group.stops_by_emptying, text);
  sim.cloud.add(std::move(pool));
}

// Another autoscaler is in the middle of removing one of its nodes.
void World::add_foreign_group() {
  sim.cloud.add({.group = {.id = GroupId("foreign"),
                           .selection = Selection::kExcluded,
                           .target = 2,
                           .node_template = {.capacity = {.cpu = 1000, .memory = 4 * kGiB}},
                           .tags = {{"min", "0"}, {"max", "5"}}}});
  sim.kubernetes.edit(NodeName("foreign-1"),
                      [](Node& node) { node.taints.push_back({.key = kDeletionTaint}); });
  say("group foreign size=2");
}

void World::add_app() {
  using enum WorkloadKind;
  const std::string name = fmt::format("app{}", apps.size() + 1);
  App app{.name = name,
          .shape = {.ns = Symbol("default"),
                    .labels = {{"app", name}},
                    .requests = {.cpu = random.one_of({100, 250, 500, 1000, 1500, 3000}),
                                 .memory = kMiB * 256 * random.one_of({1, 2, 4, 8, 16, 28})}},
          .traits = {.owner_kind = random.one_of({kReplicaSet, kReplicaSet, kReplicaSet,
                                                  kReplicaSet, kStatefulSet, kJob, kNone}),
                     .grace = random.one_of<Duration>({30s, 30s, 3min})},
          .replicas = random.between(0, 6),
          .start_time = random.one_of<Duration>({0s, 10s, 1min}),
          .stop_time = random.one_of<Duration>({1s, 20s, 90s})};
  if (app.traits.owner_kind == kJob) app.lifetime = 1min + random.up_to(20min);
  say("app {} kind={} replicas={} cpu={}m memory={}Mi", name,
      std::to_underlying(app.traits.owner_kind), app.replicas, app.shape.requests.cpu,
      app.shape.requests.memory / kMiB);
  constrain(app);
  for (int budgets = random.one_of({0, 0, 0, 0, 0, 0, 1, 1, 1, 2}); budgets > 0; --budgets) {
    const int most = random.one_of({0, 1, 1, 1, 2});
    say("  max-unavailable={}", most);
    sim.kubernetes.put({.ref = make_ref(fmt::format("{}-budget{}", name, budgets)),
                        .selector = Selector::all_of(app.shape.labels),
                        .amount = most});
  }
  apps.push_back(sim.kubernetes.add(std::move(app)));
}

void World::constrain(App& app) {
  const auto maybe = [&](std::string_view name, double odds) {
    const bool is_drawn = random.chance(odds);
    if (is_drawn) say("  {}", name);
    return is_drawn;
  };
  PodShape& shape = app.shape;
  NodeRules rules;
  if (maybe("apart", 0.1)) shape.anti_affinity.push_back({siblings(shape), kHostnameLabel});
  if (maybe("spread=host", 0.07)) shape.spread.push_back({siblings(shape), kHostnameLabel});
  if (has_zones_ && maybe("spread=zone", 0.2))
    shape.spread.push_back({siblings(shape), kZoneLabel});
  if (has_zones_ && maybe("select:zone=2", 0.07)) rules.node_selector.set(kZoneLabel, Symbol("2"));
  if (maybe("select:pool=a", 0.1)) rules.node_selector.set(kPoolLabel, groups.front());
  if (maybe("select:promised", 0.05)) rules.node_selector.set(kFalseLabel, Symbol("yes"));
  if (maybe("gpu", 0.07)) shape.requests.set(kGpu, 1);
  if (maybe("dedicated", 0.2)) rules.tolerations.push_back({.key = kDedicated});
  if (maybe("tolerant", 0.05)) rules.tolerations.push_back({.op = Toleration::Operator::kExists});
  if (maybe("safe-to-evict=false", 0.07)) app.traits.safe_to_evict = SafeToEvict::kNo;
  if (maybe("local-storage", 0.07)) app.traits.has_local_storage = true;
  if (maybe("priority=500", 0.1)) app.traits.priority = 500;
  if (maybe("expendable", 0.07)) app.traits.priority = -100;
  shape.node_rules = Interned(std::move(rules));
}

}  // namespace bellows::sim
