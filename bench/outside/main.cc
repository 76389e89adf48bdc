// Measures an autoscaler from outside, through a real API server. docs/performance.md has the
// method.

#include <thread>

#include "base/text.h"
#include "bench/common/contest.h"
#include "bench/outside/fleet.h"
#include "playground/host/bellows.h"

namespace bellows::bench {
namespace {

using namespace playground;

constexpr int kReactions = 7;
constexpr Duration kLongest = 15min;

struct Settings {
  int nodes = 1000;
  Duration quiet = 30s;  // The span of the idle measure, and the least silence that ends a burst.
  Path peer;
};

struct Figure {
  std::string name;
  double value = 0;
  std::string_view unit;
  bool cut_short = false;
};

class Trial {
 public:
  Trial(Fleet& fleet, Duration quiet, Path program, Arguments arguments)
      : fleet_(fleet), quiet_(quiet), program_(std::move(program)), flags_(std::move(arguments)) {
    flags_.push_back("--cloud-provider=clusterapi");
    flags_.push_back("--kubeconfig=" + fleet.kubeconfig().string());
  }

  std::vector<Figure> run() {
    const Duration took = start();
    note({"Start", to_seconds(took), "s"});
    note({"Start, CPU", to_seconds(cpu()), "s"});
    measure_idle();
    measure_reaction();
    measure_burst("Plain burst", false);
    note({"Peak memory", static_cast<double>(process_->usage().peak_bytes) / (1 << 20), "MiB"});
    start();
    std::this_thread::sleep_for(quiet_ / 6);
    measure_burst("Mixed burst", true);
    return std::move(figures_);
  }

 private:
  Duration start() {
    process_.reset();
    fleet_.reset();
    fleet_.mark_unschedulable(fleet_.add_large_pod());
    const Clock::time_point began = Clock::now();
    process_.emplace(flags_, Environment(), program_);
    return first_resize() - began;
  }

  void measure_idle() {
    std::this_thread::sleep_for(quiet_ / 6);
    const Duration before = cpu();
    std::this_thread::sleep_for(quiet_);
    note({"Idle CPU", 1000 * to_seconds(cpu() - before) / to_seconds(quiet_), "millicores"});
  }

  void measure_reaction() {
    std::vector<Duration> times;
    for (int round = 0; round < kReactions; ++round) {
      const std::string pod = fleet_.add_large_pod();
      // Uneven, so as not to fall in step with a loop.
      std::this_thread::sleep_for(1s + round * 143ms);
      fleet_.forget_orders();
      const Clock::time_point began = Clock::now();
      fleet_.mark_unschedulable(pod);
      times.push_back(first_resize() - began);
    }
    std::ranges::sort(times);
    note({"Reaction", 1000 * to_seconds(times[kReactions / 2]), "ms"});
    // A slow loop must not be mistaken for the end of a burst.
    silence_ = std::max(quiet_, 4 * times.back());
  }

  void measure_burst(const std::string& name, bool with_rules) {
    const double requested = fleet_.prepare_burst(with_rules);
    fleet_.forget_orders();
    const Duration cpu_before = cpu();
    const Clock::time_point began = Clock::now();
    fleet_.release_burst();
    first_resize();

    Fleet::Orders orders;
    Duration used{};
    const bool ended = wait_until(
        [&] {
          if (fleet_.orders().resizes != orders.resizes) {
            orders = fleet_.orders();
            used = cpu() - cpu_before;
          }
          return Clock::now() - orders.last > silence_;
        },
        kLongest);
    note({name, to_seconds(orders.last - began), "s", !ended});
    note({name + ", CPU", to_seconds(used), "s", !ended});
    note({name + ", price", orders.price / requested, "x requests", !ended});
  }

  Clock::time_point first_resize() {
    std::ignore =
        wait_until([&] { return fleet_.orders().resizes > 0 || !process_->running(); }, kLongest);
    if (fleet_.orders().resizes == 0) give_up("no group was resized\n{}", process_->tail(40));
    return fleet_.orders().first;
  }

  Duration cpu() const { return process_->usage().cpu; }

  void note(Figure figure) {
    progress("  {}: {:.4g} {}", figure.name, figure.value, figure.unit);
    figures_.push_back(std::move(figure));
  }

  Fleet& fleet_;
  Duration quiet_;
  Duration silence_{};  // That ends a burst.
  Path program_;
  Arguments flags_;
  std::optional<Bellows> process_;
  std::vector<Figure> figures_;
};

std::string cell(const Figure& figure) {
  return fmt::format("{}{:.4g} {}", figure.cut_short ? "over " : "", figure.value, figure.unit);
}

void print_table(const std::vector<Figure>& ours, const std::vector<Figure>& peers) {
  fmt::print("\n| Measure | bellows |{}\n|---|---|{}\n",
             peers.empty() ? "" : " Peer | Peer / bellows |", peers.empty() ? "" : "---|---|");
  for (std::size_t row = 0; row < ours.size(); ++row) {
    fmt::print("| {} | {} |", ours[row].name, cell(ours[row]));
    if (!peers.empty()) {
      fmt::print(" {} | {:.4g} |", cell(peers[row]), peers[row].value / ours[row].value);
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
      settings.quiet = std::max<Duration>(must(parse_duration(value)), 1s);
    } else if (argument.starts_with("--peer=")) {
      settings.peer = value;
      if (!exists(settings.peer)) give_up("there is no {}", value);
    } else {
      give_up("usage: bench_outside [--nodes=1000] [--quiet=30s] [--peer=PROGRAM]");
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
  const std::vector<Figure> ours = Trial(fleet, settings.quiet, bellows_binary(), {}).run();
  std::vector<Figure> peers;
  if (!settings.peer.empty()) {
    progress("Measuring {}", settings.peer.string());
    peers = Trial(fleet, settings.quiet, settings.peer, kPeerTuning).run();
  }
  print_table(ours, peers);
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
