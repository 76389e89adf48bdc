// How the core's costs grow with the cluster, in process and as CPU time. docs/performance.md has
// the method.

#include <array>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "bench/common/cpu_time.h"
#include "bench/scale/cluster.h"
#include "control/autoscaler.h"
#include "tests/support/builders.h"

namespace bellows::bench {
namespace {

constexpr int kRounds = 9;
constexpr int kPodChanges = 1000;

const std::array kVarieties = {
    Variety{.name = "usual"},
    Variety{.name = "180-groups", .groups = 180},
    Variety{.name = "own-shapes", .own_shapes = true},
    Variety{.name = "all-apart", .all_apart = true},
    Variety{.name = "500-groups", .groups = 500},
    Variety{.name = "5000-namespaces", .namespaces = 5000},
    Variety{.name = "budgets-volumes", .stateful = true},
};

Duration median_of(const auto& round) {
  std::array<Duration, kRounds> times{};
  for (int index = 0; index < kRounds; ++index) times.at(index) = round(index);
  std::ranges::sort(times);
  return times[kRounds / 2];
}

// The core, with a shell that carries out growth and leaves other actions under way.
class Subject {
 public:
  Subject(const Variety& variety, int nodes, double fullness)
      : cluster_(variety, nodes, fullness),
        core_(unlimited(), {.min_tag = "min", .max_tag = "max"}) {
    cluster_.list([&](Input input) { core_.observe(std::move(input)); });
  }

  struct Pass {
    Duration total{};
    Duration longest{};
  };

  // Steps until the core has nothing more to do at once.
  Pass settle() {
    Pass pass;
    for (Instant next = now_; next <= now_;) {
      const Duration took = cpu_time_of([&] { next = step(); });
      pass = {pass.total + took, std::max(pass.longest, took)};
    }
    return pass;
  }

  // From its arrival to the order, and through the order's outcome.
  Duration lone_pod(int round) {
    const Pod pod =
        test::make_pod(fmt::format("large-{}", round), test::make_shape("large", 15'900));
    const int grown_before = grown_;
    const Duration took = cpu_time_of([&] {
      core_.observe(Change(pod));
      for (int tries = 0; grown_ == grown_before && tries < 100; ++tries, now_ += 1ms) step();
      step();
    });
    if (grown_ == grown_before) throw std::runtime_error("nothing was bought for a waiting pod");
    waiting_.push_back(pod.ref.uid);
    rest();
    return took;
  }

  void drop_waiting_pods() {
    for (const Uid uid : waiting_) core_.observe(Change(Gone{Kind::kPod, uid}));
    rest();
  }

  Duration node_change(int round) {
    Node node = cluster_.node(round);
    node.labels.set(Symbol("changed"), Symbol("yes"));
    return cpu_time_of([&] {
      if (core_.observe(Change(node))) step();
    });
  }

  // One pod goes and comes back.
  Duration pod_change(int round) {
    std::vector<Pod> pods;
    pods.reserve(kPodChanges / 2);
    for (int node = 0; node < kPodChanges / 2; ++node) {
      pods.push_back(cluster_.running_pod(round, node));
    }
    const Duration took = cpu_time_of([&] {
      for (Pod& pod : pods) {
        if (core_.observe(Change(Gone{Kind::kPod, pod.ref.uid}))) step();
        if (core_.observe(Change(std::move(pod)))) step();
      }
    });
    return took / kPodChanges;
  }

  int unneeded() const { return core_.status().unneeded; }

 private:
  static Options unlimited() {
    Options options;
    options.limits.cores.max = options.limits.memory_gib.max = INT32_MAX;
    return options;
  }

  void rest() {
    now_ += 200ms;
    settle();
  }

  Instant step() {
    const Decisions decisions = core_.step(now_);
    Instant next = decisions.next_step;
    for (const Action& action : decisions.actions) {
      const auto* order = std::get_if<GrowGroup>(&action.what);
      if (order == nullptr) continue;
      Group& group = cluster_.group(order->group);
      group.target = order->to;
      core_.observe(group);
      core_.finish(action.id, {});
      ++grown_;
      next = now_;
    }
    return next;
  }

  LargeCluster cluster_;
  Autoscaler core_;
  Instant now_ = kStart;
  int grown_ = 0;
  std::vector<Uid> waiting_;
};

void measure_full(const Variety& variety, int nodes) {
  std::optional<Subject> subject;
  const Duration load = cpu_time_of([&] { subject.emplace(variety, nodes, 0.96); });
  const Subject::Pass first = subject->settle();
  const Duration lone = median_of([&](int round) { return subject->lone_pod(round); });
  subject->drop_waiting_pods();
  const Duration node = median_of([&](int round) { return subject->node_change(round); });
  const Duration pod = median_of([&](int round) { return subject->pod_change(round); });
  fmt::print("| {} | {} | {:.2f} s | {:.1f} ms | {:.2f} ms | {:.2f} ms | {:.1f} µs ", variety.name,
             nodes, to_seconds(load), in_ms(first.total), in_ms(lone), in_ms(node),
             1000 * in_ms(pod));
}

void measure_half_empty(const Variety& variety, int nodes) {
  Subject subject(variety, nodes, 0.45);
  const Subject::Pass pass = subject.settle();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("| {:.0f} ms | {:.1f} ms | {} | {} MiB |\n", in_ms(pass.total), in_ms(pass.longest),
             subject.unneeded(), usage.ru_maxrss / 1024);
}

// Each in a process of its own, so that its memory is its own.
bool run_apart(void (*measure)(const Variety&, int), const Variety& variety, int nodes) {
  std::fflush(stdout);
  if (fork() == 0) {
    measure(variety, nodes);
    std::fflush(stdout);
    _exit(0);
  }
  int status = 0;
  wait(&status);
  return status == 0;
}

int run(std::span<char*> arguments) {
  std::vector<std::pair<const Variety*, int>> cases;
  if (arguments.empty()) {
    for (const int nodes : {1000, 5000, 15'000, 50'000})
      cases.emplace_back(kVarieties.data(), nodes);
    cases.emplace_back(&kVarieties[1], 50'000);  // Its groups are as large as the usual at 5,000.
    for (const Variety& variety : std::span(kVarieties).subspan(2))
      cases.emplace_back(&variety, 5000);
  } else {
    const auto variety =
        std::ranges::find(kVarieties, std::string_view(arguments[0]), &Variety::name);
    const auto nodes = parse_integer(arguments.size() == 2 ? arguments[1] : "").value_or(0);
    if (variety == kVarieties.end() || nodes < kPodChanges || nodes > 200'000) {
      fmt::print(stderr, "usage: bench_scale [CLUSTER NODES], with 1000 to 200000 nodes\n");
      return 2;
    }
    cases.emplace_back(variety, nodes);
  }
  fmt::print(
      "| Cluster | Nodes | Load | First pass | Lone pod | Node change | Pod change "
      "| Half-empty pass | Its longest step | Found unneeded | Memory |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n");
  for (const auto& [variety, nodes] : cases) {
    if (!run_apart(measure_full, *variety, nodes)) return 1;
    if (!run_apart(measure_half_empty, *variety, nodes)) return 1;
  }
  return 0;
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) { return bellows::bench::run(std::span(argv, argc).subspan(1)); }
