#include <cstdlib>
#include <set>

#include <benchmark/benchmark.h>

#include "bench/plan/table.h"
#include "sim/simulation.h"
#include "tests/plan/market.h"

namespace bellows::test {
namespace {

// Six sizes in three zones, and then more sizes until there are enough groups.
void build_cluster(Market& market, std::size_t groups, int nodes, std::string_view expanders = "") {
  for (int family = 0; market.offers.size() < groups; ++family) {
    const int cores = (8 << family % 2) + 2 * (family / 6);
    market.sell_in_zones(fmt::format("f{}", family), cores, cores * (2 << family % 3));
  }
  for (int n = 0; n < nodes; ++n) market.add_full_node(market.offers[n % 18]);
  for (Offer& offer : market.offers) offer.max_size = 5000;
  market.policy.max_nodes = 5000;
  market.policy.expanders = parse_expanders(expanders).value();
}

void add_apps(Market& market, int apps, int replicas, bool mixed) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must be comparable.
  for (int app = 0; app < apps; ++app) {
    PodShape shape = random_app(random, app, 500);
    if (mixed && app % 10 == 0) shape = one_to_a_node(shape);
    if (mixed && app % 5 == 1) shape = with_spread(shape, kZoneLabel);
    market.want(shape, replicas);
  }
}

void time_plans(benchmark::State& state, Market& market) {
  Purchase purchase;
  while (state.KeepRunning()) purchase = market.plan();
  if (purchase.orders.empty()) return;
  const double price = market.price_of(purchase);
  state.counters["over_requests"] = price / market.price_of_requests();
  state.counters["over_floor"] = price / market.floor_of(purchase, 200'000'000);
  state.counters["over_quick_floor"] = price / market.floor_of(purchase, 1'000'000);
  for (std::size_t index = 0; index < market.demands.size(); ++index) {
    const Purchase::Outcome& outcome = purchase.outcomes[index];
    state.counters["pods_left"] += static_cast<double>(
        market.demands[index].count - outcome.on_existing - std::ssize(outcome.bought));
  }
}

void burst(benchmark::State& state, std::size_t groups, int apps, int replicas, bool mixed,
           std::string_view expanders) {
  Market market;
  build_cluster(market, groups, 1000, expanders);
  add_apps(market, apps, replicas, mixed);
  time_plans(state, market);
}

void lone_pod(benchmark::State& state, std::string_view expanders) {
  Market market;
  build_cluster(market, 500, 5000, expanders);
  add_apps(market, 1, 1, false);
  time_plans(state, market);
}

void hopeless(benchmark::State& state, std::size_t groups, int apps, int replicas) {
  Market market;
  build_cluster(market, groups, 5000);
  for (int app = 0; app < apps; ++app) {
    market.want(make_shape(fmt::format("app{}", app), 500'000 + app), replicas);
  }
  time_plans(state, market);
}

// A whole step of the core, when an earlier plan has already found that the pods fit no group.
void hopeless_again(benchmark::State& state) {
  sim::Simulation sim;
  for (int group = 0; group < 18; ++group) {
    sim.cloud.add({.group = {.id = GroupId(fmt::format("g{}", group)),
                             .node_template = {.capacity = make_node("").capacity},
                             .default_bounds = {0, 10}}});
  }
  for (int app = 0; app < 5000; ++app) {
    const std::string name = fmt::format("app{}", app);
    sim.kubernetes.add({.name = name, .shape = make_shape(name, 500'000 + app)});
  }
  sim.run_for(1s);
  while (state.KeepRunning()) {
    sim.bellows.set_priorities({});  // This calls for a plan at once.
    sim.run_for(1ms);
  }
}

// The trace's pods as one batch, for its kinds of node. A share of a GPU is rounded up.
void alibaba(benchmark::State& state, const char* pod_list) {
  const char* folder = std::getenv("ALIBABA_TRACE");
  if (folder == nullptr) return state.SkipWithError("ALIBABA_TRACE names no folder");
  const Symbol gpu("nvidia.com/gpu");
  const Symbol model("gpu-model");

  Market market;
  market.policy.max_nodes = 10'000;
  std::set<std::vector<std::string>> kinds;
  for (const Row& row : read_table(fmt::format("{}/openb_node_list_all_node.csv", folder), ',')) {
    if (!kinds.emplace(row.begin() + 1, row.end()).second) continue;
    Offer& offer = market.sell(row.at(0), std::stoi(row.at(1)) / 1000, std::stoi(row.at(2)) / 1024,
                               Labels{{model.str(), row.at(4)}});
    Node& node = offer.next[0].node;
    node.capacity.set(gpu, std::stoi(row[3]));
    node.allocatable = node.capacity;
    offer.hourly_price = estimate_hourly_price(node.capacity);
    offer.max_size = 10'000;
  }
  for (const Row& row : read_table(fmt::format("{}/{}", folder, pod_list), ',')) {
    PodShape shape = make_shape("job", std::stoi(row.at(1)), std::stoi(row.at(2)) * kMiB);
    shape.requests.set(gpu, std::stoi(row.at(3)));
    if (!row.at(5).empty()) {
      Requirement models{.key = model};
      for (const std::string_view name : split(row[5], '|')) models.values.emplace_back(name);
      shape = with_rules(shape, {.affinity = NodeSelector{{{.on_labels = {models}}}}});
    }
    const auto same = std::ranges::find(market.demands, Shape(shape), &Demand::shape);
    ++(same != market.demands.end() ? *same : market.demands.emplace_back(Shape(shape))).count;
  }
  time_plans(state, market);
}

BENCHMARK_CAPTURE(burst, plain, 18, 100, 20, false, "");
BENCHMARK_CAPTURE(burst, mixed, 18, 100, 20, true, "");
BENCHMARK_CAPTURE(burst, own_shapes, 18, 2000, 1, false, "");
BENCHMARK_CAPTURE(burst, own_shapes_many_groups, 500, 2000, 1, true, "");
BENCHMARK_CAPTURE(burst, own_shapes_8000, 18, 8000, 1, false, "");
BENCHMARK_CAPTURE(burst, many_groups, 500, 100, 20, true, "");
BENCHMARK_CAPTURE(burst, least_waste, 18, 100, 20, true, "least-waste");
BENCHMARK_CAPTURE(burst, least_waste_many_groups, 500, 100, 20, true, "least-waste");
BENCHMARK_CAPTURE(lone_pod, cheapest, "");
BENCHMARK_CAPTURE(lone_pod, least_waste, "least-waste");
BENCHMARK_CAPTURE(hopeless, few_shapes, 500, 5, 1000);
BENCHMARK_CAPTURE(hopeless, own_shapes, 18, 5000, 1);
BENCHMARK(hopeless_again);
BENCHMARK_CAPTURE(alibaba, any_gpu, "openb_pod_list_default.csv");
BENCHMARK_CAPTURE(alibaba, named_gpus, "openb_pod_list_gpuspec33.csv");

}  // namespace
}  // namespace bellows::test
