#include <cstdio>
#include <set>
#include <span>

#include "base/text.h"
#include "sim/torture/torture.h"

namespace bellows::sim {
namespace {

constexpr int kMostFailures = 100;

int replay(std::uint64_t seed) {
  const Ordeal ordeal = torture(seed, [](const std::string& line) { fmt::print("{}\n", line); });
  for (const std::string& violation : ordeal.violations) fmt::print("VIOLATION {}\n", violation);
  return ordeal.violations.empty() ? 0 : 1;
}

int run(std::int64_t first, std::int64_t last) {
  Ordeal all{};
  std::int64_t hours = 0;
  int failures = 0;
  for (std::int64_t seed = first; seed <= last && failures < kMostFailures; ++seed) {
    const Ordeal ordeal = torture(seed);
    hours += ordeal.length / 1h;
    all.steps += ordeal.steps;
    all.actions += ordeal.actions;
    all.restarts += ordeal.restarts;
    all.moves += ordeal.moves;
    all.replacements += ordeal.replacements;
    all.completed_moves += ordeal.completed_moves;
    all.measures.machines.removed += ordeal.measures.machines.removed;
    all.measures.pods.evicted += ordeal.measures.pods.evicted;
    if (ordeal.violations.empty()) continue;
    ++failures;
    std::set<std::string_view> checks;
    for (const std::string& violation : ordeal.violations) {
      if (checks.insert(split(violation, ' ').at(1)).second)
        fmt::print("seed {}: {}\n", seed, violation);
    }
    std::fflush(stdout);
  }
  fmt::print(
      "{} cluster-hours, {} starts, {} steps, {} actions, {} evictions, {} machines gone, "
      "{} moves ({} with a purchase, {} completed): {} failed\n",
      hours, all.restarts, all.steps, all.actions, all.measures.pods.evicted,
      all.measures.machines.removed, all.moves, all.replacements, all.completed_moves,
      counted(failures, "seed"));
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace bellows::sim

int main(int argc, char** argv) {
  std::vector<std::int64_t> seeds;
  for (const char* argument : std::span(argv, argc).subspan(1)) {
    seeds.push_back(bellows::parse_integer(argument).value_or(-1));
  }
  if (seeds.empty() || seeds.size() > 2 || seeds.front() < 0 || seeds.back() < seeds.front()) {
    fmt::print(stderr,
               "Usage: torture FIRST LAST   runs those seeds, and names each check that fails\n"
               "       torture SEED         replays one, printing all that happens\n");
    return 2;
  }
  return seeds.size() == 1 ? bellows::sim::replay(seeds[0]) : bellows::sim::run(seeds[0], seeds[1]);
}
