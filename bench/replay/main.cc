// Replays a production trace on virtual time, with consolidation on and off. docs/consolidation.md
// has the method.

#include <algorithm>

#include "base/text.h"
#include "bench/common/cpu_time.h"
#include "bench/common/program.h"
#include "bench/replay/trace.h"
#include "sim/simulation.h"

namespace bellows::bench {
namespace {

using playground::give_up;
using playground::must;

struct Contestant {
  std::string_view name;
  bool consolidates = false;
  bool moves_lone_replicas = false;
};

constexpr std::array<Contestant, 3> kContestants = {
    {{"Removal only"}, {"Defaults", true}, {"With `consolidatesensitive`", true, true}}};

Resources resources(double cores, double gib, int pods) {
  return {.cpu = static_cast<std::int64_t>(cores * 1000),
          .memory = static_cast<std::int64_t>(gib * kGiB),
          .pods = pods};
}

void add_groups(sim::Cloud& cloud) {
  for (const int cores : {4, 16, 48}) {
    for (const int gib : {2 * cores, 4 * cores, 8 * cores}) {
      const Resources capacity = resources(cores, gib, 110);
      cloud.add({.group = {.id = GroupId(fmt::format("c{}-m{}", cores, gib)),
                           .node_template = {.capacity = capacity},
                           .default_bounds = {0, 10'000},
                           .hourly_price = estimate_hourly_price(capacity)},
                 .boot_time = 90s,
                 .boot_spread = 30s});
    }
  }
}

// A pod ends when its machine did, however often it has been moved.
void arrive(sim::Simulation& sim, const Batch& batch, const std::string& name) {
  const sim::AppId app =
      sim.kubernetes.add({.name = name,
                          .shape = {.ns = Symbol("default"),
                                    .labels = {{"app", name}},
                                    .requests = resources(batch.cores, batch.gib, 1)},
                          .replicas = static_cast<int>(batch.lifetimes.size())});
  for (const std::optional<Duration>& lifetime : batch.lifetimes) {
    if (!lifetime) continue;
    sim.timeline.after(*lifetime, [&kubernetes = sim.kubernetes, app] {
      const int left = kubernetes.app(app).replicas - 1;
      left > 0 ? kubernetes.resize(app, left) : kubernetes.erase(app);
    });
  }
}

sim::Measures replay(const Trace& trace, const Contestant& contestant) {
  Options options;
  options.group_defaults.consolidate = contestant.consolidates;
  options.group_defaults.consolidate_sensitive = contestant.moves_lone_replicas;
  // A cluster that grows every few minutes would otherwise never leave the pause.
  options.scale_down.delays_per_group = true;
  sim::Simulation sim({.options = options});
  add_groups(sim.cloud);
  for (std::size_t index = 0; index < trace.batches.size(); ++index) {
    sim.timeline.after(trace.batches[index].arrival, [&, index] {
      arrive(sim, trace.batches[index], fmt::format("batch{}", index));
    });
  }
  sim.run_for(trace.length);
  return sim.measures();
}

void run(std::span<char*> arguments) {
  std::string_view folder;
  std::int64_t one_in = 50;
  Duration length = Duration::max();
  for (const std::string_view argument : arguments) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--one-in=")) {
      one_in = std::clamp<std::int64_t>(must(parse_integer(value)), 1, 1'000'000);
    } else if (argument.starts_with("--length=")) {
      length = std::max<Duration>(must(parse_duration(value)), 0s);
    } else {
      folder = folder.empty() && !argument.starts_with('-') ? argument : "-";
    }
  }
  if (folder.empty() || folder == "-") {
    give_up("usage: bench_replay FOLDER [--one-in=50] [--length=24h]");
  }
  Trace trace = must(read_trace(folder, static_cast<int>(one_in)));
  trace.length = std::min(trace.length, length);

  std::size_t pods = 0;
  double requested = 0;
  for (const Batch& batch : trace.batches) {
    if (batch.arrival >= trace.length) break;
    for (const std::optional<Duration>& lifetime : batch.lifetimes) {
      const Duration lived =
          std::min(lifetime.value_or(trace.length), trace.length - batch.arrival);
      requested +=
          estimate_hourly_price(resources(batch.cores, batch.gib, 1)) * to_seconds(lived) / 3600;
      ++pods;
    }
  }
  fmt::print("{} pods over {}, whose requests are worth ${:.0f} (estimate)\n\n", pods,
             format_duration(trace.length), requested);
  fmt::print(
      "| | Cost (estimate) | Waste | Most nodes | Mean wait | 99th percentile | Evictions | CPU |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|\n");
  for (const Contestant& contestant : kContestants) {
    const Duration began = cpu_time();
    const sim::Measures measures = replay(trace, contestant);
    fmt::print("| {} | ${:.0f} | {:.1f}% | {} | {:.1f} s | {:.0f} s | {} | {:.1f} s |\n",
               contestant.name, measures.machines.cost,
               100 * (measures.machines.cost / requested - 1), measures.machines.peak,
               measures.pods.waiting_seconds / static_cast<double>(pods),
               to_seconds(measures.pods.wait_at(0.99)), measures.pods.evicted,
               to_seconds(cpu_time() - began));
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
