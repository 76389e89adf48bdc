#include <benchmark/benchmark.h>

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
  state.counters["price_ratio"] = market.price_of(purchase) / market.price_of_requests();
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

// The default scheduler's two resource scores, LeastAllocated and BalancedAllocation.
double scheduler_score(const Placement& placement, NodeId node, const Shape& shape) {
  const Resources used = placement.requested(node) + shape->requests;
  const Resources& all = placement.node(node).allocatable;
  const double cpu = static_cast<double>(used.cpu) / static_cast<double>(all.cpu);
  const double memory = static_cast<double>(used.memory) / static_cast<double>(all.memory);
  return (1 - (cpu + memory) / 2) + (1 - std::abs(cpu - memory) / 2);
}

// Binds what it can, in arrival order, and returns how many pods still wait.
int schedule(Market& market) {
  Placement& placement = market.cluster.placement();
  Fit fit(market.cluster, placement);
  int waiting = 0;
  for (Demand& demand : market.demands) {
    for (; demand.count > 0; --demand.count) {
      const std::vector<NodeId> nodes = fit.find_all(demand.shape);
      if (nodes.empty()) break;
      const auto score = [&](NodeId id) { return scheduler_score(placement, id, demand.shape); };
      placement.add_pod(std::ranges::max(nodes, {}, score), demand.shape);
    }
    waiting += demand.count;
  }
  return waiting;
}

// Forty apps on nine empty groups, bought for again until the model scheduler has bound them all.
void under_scheduler(benchmark::State& state, bool nodes_come_singly, std::string_view expanders) {
  std::map<std::string, double> sums;
  unsigned seed = 0;
  while (state.KeepRunning()) {
    std::mt19937 random(seed++);
    Market market;
    market.policy.expanders = parse_expanders(expanders).value();
    for (const int cores : {4, 16, 48}) {
      for (const int gib : {2, 4, 8}) {
        market.sell(fmt::format("{}x{}", cores, gib), cores, cores * gib);
      }
    }
    int pods = 0;
    for (int app = 0; app < 40; ++app) {
      const PodShape shape = random_app(random, app, 250);
      market.want(app % 10 == 0 ? one_to_a_node(shape) : shape, between(random, 4, 20));
      pods += market.demands.back().count;
    }

    const double requests = market.price_of_requests();
    for (int round = 0, waiting = pods; waiting > 0 && round < 20; ++round) {
      const Purchase purchase = market.plan();
      for (const PredictedNode& node : market.order(purchase, random)) {
        add_predicted(market.cluster.placement(), node);
        if (nodes_come_singly) schedule(market);
      }
      waiting = schedule(market);
      if (round == 0) {
        sums["planned_ratio"] += market.price_of(purchase) / requests;
        sums["stranded"] += static_cast<double>(waiting) / pods;
      }
      sums["final_ratio"] += market.price_of(purchase) / requests;
      sums["purchases"] += 1;
    }
  }
  for (const auto& [name, sum] : sums) state.counters[name] = sum / seed;
}

BENCHMARK_CAPTURE(burst, plain, 18, 100, 20, false, "");
BENCHMARK_CAPTURE(burst, mixed, 18, 100, 20, true, "");
BENCHMARK_CAPTURE(burst, own_shapes, 18, 8000, 1, false, "");
BENCHMARK_CAPTURE(burst, many_groups, 500, 100, 20, true, "");
BENCHMARK_CAPTURE(burst, least_waste, 18, 100, 20, true, "least-waste");
BENCHMARK_CAPTURE(burst, least_waste_many_groups, 500, 100, 20, true, "least-waste");
BENCHMARK_CAPTURE(lone_pod, cheapest, "");
BENCHMARK_CAPTURE(lone_pod, least_waste, "least-waste");
BENCHMARK_CAPTURE(hopeless, few_shapes, 500, 5, 1000);
BENCHMARK_CAPTURE(hopeless, own_shapes, 18, 5000, 1);
BENCHMARK_CAPTURE(under_scheduler, together, false, "")->Iterations(20);
BENCHMARK_CAPTURE(under_scheduler, singly, true, "")->Iterations(20);
BENCHMARK_CAPTURE(under_scheduler, least_waste_together, false, "least-waste")->Iterations(20);
BENCHMARK_CAPTURE(under_scheduler, least_waste_singly, true, "least-waste")->Iterations(20);

}  // namespace
}  // namespace bellows::test
