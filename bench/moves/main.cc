// Times the search for moves over 5,000 nodes. docs/consolidation.md has the figures.

#include <ctime>

#include "control/autoscaler.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

constexpr int kNodes = 5000;
constexpr int kGroups = 18;
constexpr int kPodsOnAFullNode = 30;
constexpr int kReplicas = 50;
constexpr Instant kStart{1'800'000'000s};

// Each group has its own apps, of which one in ten keeps to one pod a node.
void add_group(Autoscaler& core, int index, int pods_on_a_node) {
  const std::int64_t millicores = index % 2 == 0 ? 8000 : 16000;
  const std::int64_t memory = millicores / 1000 * (2 << index % 3) * kGiB;
  Group group{.id = GroupId(fmt::format("g{}", index)),
              .target = kNodes / kGroups + (index < kNodes % kGroups ? 1 : 0),
              .node_template = {.capacity = make_node("", millicores, memory).capacity},
              .default_bounds = {0, kNodes}};
  for (int n = 0; n < group.target; ++n) {
    const Node node = make_node(fmt::format("{}-{}", group.id, n), millicores, memory);
    group.instances.push_back({InstanceId(node.name), node.provider_id});
    core.observe(Change(node));
  }
  for (int n = 0; n < group.target * pods_on_a_node; ++n) {
    const std::string app = fmt::format("{}-app{}", group.id, n / kReplicas);
    PodShape shape = make_shape(app, millicores * 96 / 100 / kPodsOnAFullNode,
                                memory * 96 / 100 / kPodsOnAFullNode);
    if (n / kReplicas % 10 == 0) shape = with_anti_affinity(shape, app, kHostnameLabel);
    if (n % kReplicas == 0) {
      core.observe(Change(Workload{.ref = make_ref(app), .replicas = kReplicas}));
    }
    core.observe(Change(make_pod(fmt::format("{}-{}", app, n), shape,
                                 fmt::format("{}-{}", group.id, n % group.target))));
  }
  core.observe(std::move(group));
}

double cpu_ms() { return 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// A dry run keeps the cluster as it is.
void measure(std::string_view name, int pods_on_a_node, bool consolidates) {
  Options options{.dry_run = true};
  options.group_defaults.consolidate = consolidates;
  Autoscaler core(options, {});
  for (int group = 0; group < kGroups; ++group) add_group(core, group, pods_on_a_node);
  for (std::size_t kind = 0; kind < kKindCount; ++kind) {
    core.observe(SightChanged{static_cast<Kind>(kind), Sight::kFresh});
  }
  core.observe(GroupsListed{});

  double first_pass = 0;
  double longest = 0;
  double later = 0;
  constexpr Duration kIdle = 90min;
  for (Instant now = kStart; now < kStart + kIdle;) {
    const bool is_first = first_pass == 0;
    const double before = cpu_ms();
    const Instant next = core.step(now).next_step;
    const double took = cpu_ms() - before;
    (now == kStart ? first_pass : later) += took;
    if (!is_first) longest = std::max(longest, took);
    now = std::max(now, next);
  }
  fmt::print("| {} | {} | {:.0f} ms | {:.0f} ms | {:.2f} |\n", name, consolidates ? "on" : "off",
             first_pass, longest, later / to_seconds(kIdle));
  std::fflush(stdout);
}

}  // namespace
}  // namespace bellows::test

int main() {
  fmt::print(
      "| Nodes are | Consolidation | First pass | Longest step | Millicores afterwards |\n"
      "|---|---|--:|--:|--:|\n");
  for (const bool consolidates : {true, false}) {
    bellows::test::measure("48% full", 15, consolidates);
    bellows::test::measure("58% full", 18, consolidates);
    bellows::test::measure("96% full", 30, consolidates);
  }
}
