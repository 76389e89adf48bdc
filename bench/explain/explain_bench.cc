#include <benchmark/benchmark.h>

#include "control/autoscaler.h"
#include "daemon/ui/ui_server.h"
#include "net/http_client.h"
#include "tests/support/builders.h"

// Each question over HTTP, to the real listener and core, in a cluster where much is wrong: 5,000
// nodes in 50 full groups run 150,000 pods, a budget keeps every other node, and 2,000 pods of 200
// workloads are stuck.
namespace bellows::test {
namespace {

constexpr int kGroups = 50;
constexpr int kNodesInAGroup = 100;
constexpr int kPodsPerNode = 30;
constexpr int kStuckWorkloads = 200;
constexpr int kStuckReplicas = 10;
constexpr Instant kNow{1'800'000'000s};

void add_workload(Autoscaler& core, const std::string& app, const PodShape& shape, int replicas,
                  std::string_view node) {
  for (int i = 0; i < replicas; ++i) {
    core.observe(make_pod(fmt::format("{}-{}", app, i), shape, node));
  }
  const Pod pod = make_pod(app, shape);
  core.observe(Workload{make_ref(app), WorkloadKind::kReplicaSet, replicas, pod.shape, pod.traits});
}

void add_group(Autoscaler& core, int index) {
  Group group{.id = GroupId(fmt::format("g{}", index)),
              .target = kNodesInAGroup,
              .default_bounds = {0, kNodesInAGroup}};
  for (int i = 0; i < kNodesInAGroup; ++i) {
    const std::string name = fmt::format("{}-{}", group.id, i);
    const Node node = in_zone(make_node(name, 16'000, 64 * kGiB), fmt::format("z{}", index % 3));
    const bool is_kept = i % 2 == 0;
    core.observe(node);
    add_workload(core, name, make_shape(name, is_kept ? 100 : 500), kPodsPerNode, name);
    if (is_kept) core.observe(Budget{make_ref(name), Selector::all_of({{"app", name}})});
    group.instances.push_back({InstanceId(name), node.provider_id});
    group.node_template.capacity = node.capacity;
  }
  core.observe(std::move(group));
}

struct Daemon {
  Daemon() {
    for (int i = 0; i < kGroups; ++i) add_group(core, i);
    for (int i = 0; i < kStuckWorkloads; ++i) {
      const std::string app = fmt::format("stuck{}", i);
      PodShape shape = make_shape(app, 15'000 + 10 * i);
      if (i % 2 == 0) shape = with_spread(shape, kZoneLabel);
      if (i % 3 == 0) shape = with_anti_affinity(shape, app, kHostnameLabel);
      add_workload(core, app, shape, kStuckReplicas, "");
    }
    for (std::size_t kind = 0; kind < kKindCount; ++kind) {
      core.observe(SightChanged{static_cast<Kind>(kind), Sight::kFresh});
    }
    core.observe(GroupsListed());
    while (!core.has_looked_at_everything()) std::ignore = core.step(now += 10ms);
  }

  Instant now = kNow;
  Autoscaler core{{}, {}};
  EventLoop loop;
  HttpClient http{loop};
  std::unique_ptr<UiServer> ui =
      UiServer::start("127.0.0.1:0",
                      {.post = std::bind_front(&EventLoop::post, &loop),
                       .ask = [this](const auto& question) { return core.explain(question, now); }})
          .value();
};

void ask(benchmark::State& state, const char* path, const char* expected) {
  static Daemon daemon;
  const std::string url = fmt::format("http://127.0.0.1:{}/api/v1/{}", daemon.ui->port(), path);
  while (state.KeepRunning()) {
    const auto response = daemon.loop.run(daemon.http.send({.url = url}));
    if (!response || !response->body.contains(expected)) state.SkipWithError("a wrong answer");
  }
}

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): the library registers by macro.
#define QUESTION(name, path, expected)         \
  BENCHMARK_CAPTURE(ask, name, path, expected) \
      ->MeasureProcessCPUTime()                \
      ->Unit(benchmark::kMillisecond)

QUESTION(overview, "overview", R"("underusedNodes":2500)");
QUESTION(all_nodes, "nodes", R"("code":"budget")");
QUESTION(stuck_pod, "pods/default/stuck198-0", R"("verdict":"stuck")");
QUESTION(running_pod, "pods/default/g49-98-29", R"("code":"budget")");
QUESTION(node, "nodes/g49-98", R"("verdict":"blocked")");
QUESTION(mistyped_node, "nodes/g49_98", "did you mean g49-98");
QUESTION(group, "groups/g49", R"("verdict":"limited")");

}  // namespace
}  // namespace bellows::test
