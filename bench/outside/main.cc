// Measures an autoscaler from outside, through a real API server. docs/performance.md has the
// method.

#include "base/text.h"
#include "bench/common/contest.h"
#include "bench/outside/trial.h"

namespace bellows::bench {
namespace {

using namespace playground;

struct Settings {
  int nodes = 1000;
  Trial::Spans spans;
  Path peer;
  bool peer_bursts = true;
  bool contest = true;
  bool tour = true;
};

std::string cell(const Figure& figure) {
  return fmt::format("{}{:.4g} {}", figure.cut_short ? "over " : "", figure.value, figure.unit);
}

void print_table(const std::vector<Figure>& ours, const std::vector<Figure>& peers) {
  fmt::print("\n| Measure | bellows |{}\n|---|---|{}\n",
             peers.empty() ? "" : " Peer | Peer / bellows |", peers.empty() ? "" : "---|---|");
  for (std::size_t row = 0; row < ours.size(); ++row) {
    fmt::print("| {} | {} |", ours[row].name, cell(ours[row]));
    if (row < peers.size()) {
      fmt::print(" {} | {:.4g} |", cell(peers[row]), peers[row].value / ours[row].value);
    } else if (!peers.empty()) {
      fmt::print(" | |");
    }
    fmt::print("\n");
  }
}

Settings parse_settings(std::span<char*> arguments) {
  Settings settings;
  for (const std::string_view argument : arguments) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--nodes=")) {
      const std::int64_t nodes = must(parse_integer(value));
      if (nodes < 18 || nodes > 20'000) give_up("--nodes must be from 18 to 20000");
      settings.nodes = static_cast<int>(nodes);
    } else if (argument.starts_with("--quiet=")) {
      settings.spans.quiet = std::max<Duration>(must(parse_duration(value)), 1s);
    } else if (argument.starts_with("--longest-burst=")) {
      settings.spans.longest_burst = must(parse_duration(value));
    } else if (argument == "--only=contest" || argument == "--only=tour") {
      (value == "tour" ? settings.contest : settings.tour) = false;
    } else if (argument == "--no-peer-bursts") {
      settings.peer_bursts = false;
    } else if (argument.starts_with("--peer=")) {
      settings.peer = value;
      if (!exists(settings.peer)) give_up("there is no {}", value);
    } else {
      give_up(
          "usage: bench_outside [--nodes=1000] [--peer=PROGRAM] [--only=contest|tour] "
          "[--quiet=30s] [--longest-burst=15m] [--no-peer-bursts]");
    }
  }
  return settings;
}

void run(std::span<char*> arguments) {
  const Settings settings = parse_settings(arguments);
  progress("Loading {} nodes and {} pods", settings.nodes, settings.nodes * kPodsPerNode);
  const Clock::time_point began = Clock::now();
  Fleet fleet(settings.nodes);
  progress("Loaded in {:.0f} s. Measuring bellows", to_seconds(Clock::now() - began));
  std::vector<Figure> ours;
  std::vector<Figure> peers;
  if (settings.contest) ours = Trial(fleet, settings.spans, bellows_binary(), {}).contest(true);
  if (settings.contest && !settings.peer.empty()) {
    progress("Measuring {}", settings.peer.string());
    peers = Trial(fleet, settings.spans, settings.peer, kPeerTuning).contest(settings.peer_bursts);
  }
  if (settings.contest) print_table(ours, peers);
  if (settings.tour) print_table(Trial(fleet, settings.spans, bellows_binary(), {}).tour(), {});
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
