// The waste test on virtual time, for many seeds at little cost. docs/waste.md has the method.

#include <map>

#include "bench/common/program.h"
#include "bench/waste/simulated_run.h"

namespace bellows::bench {
namespace {

using playground::give_up;
using playground::must;

void run(std::span<char*> arguments) {
  std::string_view cases = "all:1-20";
  bool shows_each = false;
  Pace pace;
  for (const std::string_view argument : arguments) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    const auto duration = [&] { return std::max<Duration>(must(parse_duration(value)), 0s); };
    if (argument.starts_with("--cases=")) {
      cases = value;
    } else if (argument.starts_with("--boot=")) {
      pace.boot = duration();
    } else if (argument.starts_with("--boot-spread=")) {
      pace.boot_spread = duration();
    } else if (argument.starts_with("--step=")) {
      pace.step = duration();
    } else if (argument == "--each") {
      shows_each = true;
    } else {
      give_up(
          "usage: bench_waste_simulated [--cases=all:1-20] [--each] [--boot=200ms] "
          "[--boot-spread=300ms] [--step=10ms]");
    }
  }

  const std::vector<WasteWorkload> workloads = must(make_workloads(cases));
  fmt::print("{}", kWasteHeading);
  std::map<std::string_view, std::vector<WasteFigures>> by_mix;
  for (const WasteWorkload& workload : workloads) {
    const WasteFigures& figures = by_mix[workload.mix].emplace_back(run_simulated(workload, pace));
    if (shows_each) fmt::print("{}", waste_row(workload.name, {&figures, 1}));
  }
  for (const auto& [mix, runs] : by_mix) {
    const WasteFigures mean = mean_of(runs);
    fmt::print("{}", waste_row(fmt::format("{}, mean of {}", mix, runs.size()), {&mean, 1}));
  }
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
