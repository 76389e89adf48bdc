#include "bench/waste/workload.h"

#include <algorithm>
#include <random>

#include <fmt/ranges.h>

#include "base/text.h"

namespace bellows::bench {
namespace {

constexpr std::int64_t kMostSeeds = 10'000;

struct Between {
  int low = 0;
  int high = 0;

  // The standard's distributions differ between libraries, and a seed must mean one workload.
  int draw(std::mt19937& random) const {
    return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
  }
};

struct Mix {
  std::string_view name;
  std::vector<int> cores = {4, 16, 48};
  std::vector<int> gib_a_core = {2, 4, 8};
  Between boot_ms;

  int apps = 40;
  Between replicas{4, 20};
  Between millicores{250, 3000};
  std::vector<Between> mib_a_core = {{1024, 8192}};  // The apps take these in turn.
  Between pods_a_step;                               // Without it, all arrive at once.
  Duration between_steps = 400ms;
  bool is_backlog = false;
};

const std::vector<Mix> kMixes = {
    {.name = "standard"},
    {.name = "backlog", .is_backlog = true},
    {.name = "rollout", .boot_ms = {2000, 4000}, .pods_a_step = {1, 5}},
    {.name = "small",
     .cores = {2, 8, 16},
     .boot_ms = {500, 5000},
     .millicores = {100, 1000},
     .mib_a_core = {{1024, 6144}}},
    {.name = "large",
     .cores = {8, 16, 32, 64},
     .boot_ms = {500, 5000},
     .apps = 30,
     .replicas = {2, 12},
     .millicores = {1000, 7000}},
    {.name = "lopsided",
     .cores = {8, 32},
     .boot_ms = {500, 5000},
     .mib_a_core = {{1024, 2048}, {7168, 10240}}},
    {.name = "trickle",
     .cores = {4, 8, 16},
     .gib_a_core = {4, 8},
     .boot_ms = {2000, 4000},
     .apps = 12,
     .replicas = {10, 30},
     .mib_a_core = {{3072, 8192}},
     .pods_a_step = {1, 7},
     .between_steps = 2500ms},
};

// Up to three apps grow at a time, each by a few pods a step.
std::vector<WasteWorkload::Step> rise_of(const Mix& mix, std::span<const WasteApp> apps,
                                         std::mt19937& random) {
  std::vector<WasteWorkload::Step> waiting;
  std::vector<WasteWorkload::Step> steps;
  for (std::size_t app = 0; app < apps.size(); ++app) {
    if (mix.pods_a_step.high == 0) {
      steps.push_back({0s, app, apps[app].peak});
    } else {
      waiting.push_back({0s, app, 0});
    }
  }
  while (!waiting.empty()) {
    const auto next = waiting.begin() +
                      Between{0, std::min(2, static_cast<int>(waiting.size()) - 1)}.draw(random);
    const int peak = apps[next->app].peak;
    next->at = std::ssize(steps) * mix.between_steps;
    next->replicas = std::min(peak, next->replicas + mix.pods_a_step.draw(random));
    steps.push_back(*next);
    if (next->replicas == peak) waiting.erase(next);
  }
  return steps;
}

WasteWorkload make_workload(const Mix& mix, std::int64_t seed) {
  std::mt19937 random(seed);
  WasteWorkload workload{
      .mix = mix.name, .name = fmt::format("{}:{}", mix.name, seed), .is_backlog = mix.is_backlog};
  for (int app = 0; app < mix.apps; ++app) {
    const int millicores = mix.millicores.draw(random) / 50 * 50;
    const int mib = millicores * mix.mib_a_core[app % mix.mib_a_core.size()].draw(random) / 1000;
    const int peak = mix.replicas.draw(random);
    const int trough = std::max(1, peak * Between{10, 70}.draw(random) / 100);
    workload.apps.push_back(
        {fmt::format("app{}", app), millicores, mib, app % 10 == 0, peak, trough});
  }
  for (const int cores : mix.cores) {
    for (const int gib : mix.gib_a_core) {
      workload.groups.push_back({fmt::format("c{}-m{}", cores, cores * gib), cores, cores * gib,
                                 mix.boot_ms.draw(random) * 1ms});
    }
  }
  workload.rise = rise_of(mix, workload.apps, random);
  return workload;
}

}  // namespace

double WasteWorkload::waste(double node_price, int WasteApp::* replicas) const {
  double requested = 0;
  for (const WasteApp& app : apps) requested += app.*replicas * app.pod_price();
  return node_price / requested - 1;
}

Result<std::vector<WasteWorkload>> make_workloads(std::string_view cases) {
  std::vector<WasteWorkload> workloads;
  for (const std::string_view item : split(cases, ',')) {
    const std::size_t colon = item.find(':');
    const std::string_view name = trim(item.substr(0, colon));
    const std::string_view seeds = colon == std::string_view::npos ? "1" : item.substr(colon + 1);
    const Result<std::int64_t> first = parse_integer(trim(seeds.substr(0, seeds.find('-'))));
    const Result<std::int64_t> last = parse_integer(trim(seeds.substr(seeds.find('-') + 1)));
    if (!first || !last || *last < *first || *last > kMostSeeds) {
      return invalid("'{}': seeds are a number or a range such as 1-20, up to {}", item,
                     kMostSeeds);
    }
    const std::size_t before = workloads.size();
    std::vector<std::string_view> names;
    for (const Mix& mix : kMixes) {
      names.push_back(mix.name);
      if (name != mix.name && name != "all") continue;
      for (auto seed = *first; seed <= *last; ++seed) workloads.push_back(make_workload(mix, seed));
    }
    if (workloads.size() == before) {
      return invalid("'{}': the mixes are {} and all", item, fmt::join(names, ", "));
    }
  }
  return workloads;
}

}  // namespace bellows::bench
