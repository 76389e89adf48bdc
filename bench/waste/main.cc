// Measures what an autoscaler wastes under the real scheduler. docs/waste.md has the method.

#include <fmt/ranges.h>

#include "bench/common/contest.h"
#include "bench/waste/real_run.h"
#include "playground/host/bellows.h"

namespace bellows::bench {
namespace {

using namespace playground;

struct Contestant {
  std::string name;
  Path program;
  Arguments flags;
};

struct Settings {
  std::string cases = "all";
  std::vector<Contestant> contestants = {{"bellows", bellows_binary(), {}}};
  Path logs;
};

Settings parse_settings(std::span<char*> arguments) {
  Settings settings;
  bool is_peer_alone = false;
  for (const std::string_view argument : arguments) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--cases=")) {
      settings.cases = value;
    } else if (argument.starts_with("--peer=")) {
      if (!exists(Path(value))) give_up("there is no {}", value);
      Contestant& peer = settings.contestants.emplace_back("peer", value, kPeerTuning);
      peer.flags.emplace_back("--scale-down-utilization-threshold=0.9");
    } else if (argument == "--peer-alone") {
      is_peer_alone = true;
    } else if (argument.starts_with("--logs=")) {
      settings.logs = value;
      create_directories(settings.logs);
    } else {
      give_up(
          "usage: bench_waste [--cases=standard:1-3,rollout] [--peer=PROGRAM [--peer-alone]] "
          "[--logs=FOLDER]");
    }
  }
  if (is_peer_alone) settings.contestants.erase(settings.contestants.begin());
  if (settings.contestants.empty()) give_up("--peer-alone needs --peer");
  return settings;
}

void run(std::span<char*> arguments) {
  const Settings settings = parse_settings(arguments);
  const std::vector<WasteWorkload> workloads = must(make_workloads(settings.cases));
  std::vector<std::string> names;
  names.reserve(settings.contestants.size());
  for (const Contestant& contestant : settings.contestants) names.push_back(contestant.name);
  fmt::print("\nEach cell: {}\n\n{}", fmt::join(names, "; "), kWasteHeading);

  for (const WasteWorkload& workload : workloads) {
    std::vector<WasteFigures> figures;
    for (const auto& [name, program, flags] : settings.contestants) {
      const Path log = settings.logs / fmt::format("{}-{}.log", workload.name, name);
      figures.push_back(run_for_real(workload, program, flags, settings.logs.empty() ? "" : log));
    }
    fmt::print("{}", waste_row(workload.name, figures));
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
