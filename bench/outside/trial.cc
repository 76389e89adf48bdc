#include "bench/outside/trial.h"

#include <thread>

#include "bench/common/program.h"

namespace bellows::bench {
namespace {

using namespace playground;

constexpr int kReactions = 7;
constexpr int kUnfitPods = 3000;
constexpr Duration kLongestReaction = 15min;

double in_ms(Duration time) { return 1000 * to_seconds(time); }

double median_ms(const std::vector<Duration>& ascending) {
  return in_ms(ascending[ascending.size() / 2]);
}

}  // namespace

Trial::Trial(Fleet& fleet, Spans spans, Path program, Arguments arguments)
    : fleet_(fleet), spans_(spans), program_(std::move(program)), flags_(std::move(arguments)) {
  flags_.emplace_back("--cloud-provider=clusterapi");
  flags_.push_back("--kubeconfig=" + fleet.kubeconfig().string());
}

std::vector<Figure> Trial::contest() {
  const Duration took = start();
  note({"Start", to_seconds(took), "s"});
  note({"Start, CPU", to_seconds(cpu()), "s"});
  measure_idle();
  measure_reaction();
  measure_burst("Plain burst", false);
  note({"Peak memory", static_cast<double>(process_->usage().peak_bytes) / (1 << 20), "MiB"});
  start();
  std::this_thread::sleep_for(spans_.quiet / 6);
  measure_burst("Mixed burst", true);
  return std::exchange(figures_, {});
}

std::vector<Figure> Trial::tour() {
  const Arguments provider = flags_;
  const std::string ui = Port().address();
  flags_.push_back("--ui-address=" + ui);
  start();
  std::this_thread::sleep_for(spans_.quiet / 6);
  const Clock::time_point began = Clock::now();
  if (!process_->get("/metrics").ok()) give_up("there are no metrics");
  note({"/metrics", in_ms(Clock::now() - began), "ms"});

  measure_command("bellows version", {"version"});
  measure_command("bellows explain, from the daemon", {"explain", "--daemon=" + ui});
  for (const std::string command : {"explain", "groups", "doctor"}) {
    Arguments arguments = provider;
    arguments.insert(arguments.begin(), command);
    measure_command(fmt::format("bellows {}, alone", command), std::move(arguments));
  }
  measure_churn();
  measure_relist();
  fleet_.add_unfit_pods(kUnfitPods);
  note({"Reaction, while 3,000 events are written", median_ms(reactions(3)), "ms"});
  process_.reset();
  return std::exchange(figures_, {});
}

Duration Trial::start() {
  process_.reset();
  fleet_.reset();
  fleet_.mark_unschedulable(fleet_.add_large_pod());
  const Clock::time_point began = Clock::now();
  process_.emplace(flags_, Environment(), program_);
  return first_resize() - began;
}

void Trial::measure_idle() {
  std::this_thread::sleep_for(spans_.quiet / 6);
  const Duration cpu_before = cpu();
  const Traffic before = fleet_.traffic(*process_);
  std::this_thread::sleep_for(spans_.quiet);
  const double seconds = to_seconds(spans_.quiet);
  note({"Idle CPU", in_ms(cpu() - cpu_before) / seconds, "millicores"});
  each_second_at_rest_ = (fleet_.traffic(*process_) - before) * (1 / seconds);
  note({"Idle requests", 60 * each_second_at_rest_.requests, "a minute"});
  note({"Idle traffic", 60 * each_second_at_rest_.bytes / 1024, "KiB a minute"});
}

void Trial::measure_reaction() {
  const Traffic before = fleet_.traffic(*process_);
  const Clock::time_point began = Clock::now();
  const std::vector<Duration> times = reactions(kReactions);
  note({"Reaction", median_ms(times), "ms"});
  // A slow loop must not be mistaken for the end of a burst.
  silence_ = std::max(spans_.quiet, 4 * times.back());

  std::this_thread::sleep_for(spans_.quiet / 6);
  const Traffic extra =
      fleet_.traffic(*process_) - before - each_second_at_rest_ * to_seconds(Clock::now() - began);
  note({"A scale-up's requests", extra.requests / kReactions, "beyond idle"});
  note({"A scale-up's traffic", extra.bytes / kReactions / 1024, "KiB beyond idle"});
}

void Trial::measure_burst(const std::string& name, bool with_rules) {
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
      spans_.longest_burst);
  note({name, to_seconds(orders.last - began), "s", !ended});
  note({name + ", CPU", to_seconds(used), "s", !ended});
  note({name + ", price", orders.price / requested, "x requests", !ended});
  // The room on existing nodes explains a few per cent at most, so pods were left without a node.
  if (ended && orders.price < 0.9 * requested) progress("{}", process_->tail(40));
}

void Trial::measure_churn() {
  const Duration cpu_before = cpu();
  const Clock::time_point began = Clock::now();
  const std::unique_ptr<Churn> churn = fleet_.churn();
  std::this_thread::sleep_for(spans_.quiet / 6);
  note({"Reaction, under churn", median_ms(reactions(kReactions)), "ms"});
  const double seconds = to_seconds(Clock::now() - began);
  note({"CPU, under churn", in_ms(cpu() - cpu_before) / seconds, "millicores"});
  note({"The churn", static_cast<double>(churn->written()) / seconds, "updates a second"});
}

void Trial::measure_relist() {
  const std::string pod = fleet_.add_large_pod();
  fleet_.restart_api_server();
  fleet_.forget_orders();
  const Clock::time_point began = Clock::now();
  fleet_.mark_unschedulable(pod);
  note({"Reaction, as the API server comes back", in_ms(first_resize() - began), "ms"});
}

void Trial::measure_command(const std::string& name, Arguments arguments) {
  const Clock::time_point began = Clock::now();
  const Finished finished = run({program_, std::move(arguments)});
  if (finished.output.empty()) give_up("{} printed nothing\n{}", name, finished.errors);
  note({name, in_ms(Clock::now() - began), "ms"});
}

std::vector<Duration> Trial::reactions(int rounds) {
  std::vector<Duration> times;
  for (int round = 0; round < rounds; ++round) {
    const std::string pod = fleet_.add_large_pod();
    // Uneven, so as not to fall in step with a loop.
    std::this_thread::sleep_for(1s + round * 143ms);
    fleet_.forget_orders();
    const Clock::time_point began = Clock::now();
    fleet_.mark_unschedulable(pod);
    times.push_back(first_resize() - began);
  }
  std::ranges::sort(times);
  return times;
}

Clock::time_point Trial::first_resize() {
  std::ignore = wait_until([&] { return fleet_.orders().resizes > 0 || !process_->running(); },
                           kLongestReaction);
  if (fleet_.orders().resizes == 0) give_up("no group was resized\n{}", process_->tail(40));
  return fleet_.orders().first;
}

void Trial::note(Figure figure) {
  progress("  {}: {:.4g} {}", figure.name, figure.value, figure.unit);
  figures_.push_back(std::move(figure));
}

}  // namespace bellows::bench
