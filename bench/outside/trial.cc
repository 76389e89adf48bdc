#include "bench/outside/trial.h"

#include <csignal>
#include <thread>

#include "bench/common/cpu_time.h"
#include "bench/common/program.h"

namespace bellows::bench {
namespace {

using namespace playground;

constexpr int kReactions = 7;
constexpr int kUnfitPods = 3000;
constexpr Duration kLongestReaction = 15min;

constexpr std::string_view kClusterDefinition = R"({"properties": {
  "orchestratorProfile": {"orchestratorType": "Kubernetes",
    "kubernetesConfig": {"addons": [{"name": "cluster-autoscaler", "enabled": true}]}},
  "masterProfile": {"dnsPrefix": "bench"},
  "agentPoolProfiles": [
    {"name": "pool", "count": 3, "availabilityProfile": "VirtualMachineScaleSets"}],
  "servicePrincipalProfile": {"clientId": "id", "secret": "secret"}}})";

double median_ms(const std::vector<Duration>& ascending) {
  return in_ms(ascending[ascending.size() / 2]);
}

}  // namespace

Trial::Trial(Fleet& fleet, Spans spans, Path program, Arguments arguments)
    : fleet_(fleet), spans_(spans), program_(std::move(program)), flags_(std::move(arguments)) {
  flags_.emplace_back("--cloud-provider=clusterapi");
  flags_.push_back("--kubeconfig=" + fleet.kubeconfig().string());
}

std::vector<Figure> Trial::contest(bool with_bursts) {
  const Duration took = start();
  note({"Start", to_seconds(took), "s"});
  note({"Start, CPU", to_seconds(cpu()), "s"});
  measure_idle();
  measure_reaction();
  note({"Peak memory", peak_mib(), "MiB"});
  if (with_bursts) {
    measure_burst("Plain burst", false);
    note({"Peak memory, with the burst", peak_mib(), "MiB"});
    start();
    std::this_thread::sleep_for(spans_.quiet / 6);
    measure_burst("Mixed burst", true);
  }
  return std::exchange(figures_, {});
}

std::vector<Figure> Trial::tour() {
  const std::string ui = Port().address();
  start({"--ui-address=" + ui});
  std::this_thread::sleep_for(spans_.quiet / 6);
  const Clock::time_point began = Clock::now();
  if (!process_->get("/metrics").ok()) give_up("there are no metrics");
  note({"/metrics", in_ms(Clock::now() - began), "ms"});

  measure_commands(ui);
  measure_churn();
  measure_restart();
  fleet_.add_unfit_pods(kUnfitPods);
  note({"Reaction, while 3,000 events are written", median_ms(reactions(3)), "ms"});
  measure_relist();
  measure_during_surveys();
  process_.reset();
  return std::exchange(figures_, {});
}

Duration Trial::start(const Arguments& further_flags) {
  process_.reset();
  fleet_.reset();
  fleet_.mark_unschedulable(fleet_.add_large_pod());
  Arguments flags = flags_;
  flags.insert(flags.end(), further_flags.begin(), further_flags.end());
  const Clock::time_point began = Clock::now();
  process_.emplace(std::move(flags), Environment(), program_);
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
  progress("  It counts {} waiting pods",
           process_->metric("cluster_autoscaler_unschedulable_pods_count").value_or(0));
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

void Trial::measure_restart() {
  const std::string pod = fleet_.add_large_pod();
  fleet_.restart_api_server();
  note({"Reaction, as the API server comes back", in_ms(reaction_to(pod)), "ms"});
}

// It sleeps through a restart of the API server, so that the pod comes as it has to list again.
void Trial::measure_relist() {
  start({"--leader-elect=false"});
  process_->signal(SIGSTOP);
  const std::string pod = fleet_.add_large_pod();
  fleet_.restart_api_server();
  process_->signal(SIGCONT);
  note({"Reaction, as everything is listed again", in_ms(reaction_to(pod)), "ms"});
}

void Trial::measure_during_surveys() {
  process_.reset();
  fleet_.halve_pods();
  start({"--scan-interval=1ms", "--unremovable-node-recheck-timeout=1ms"});
  const Duration cpu_before = cpu();
  const Clock::time_point began = Clock::now();
  const std::vector<Duration> times = reactions(kReactions);
  note({"Reaction, during scale-down passes without pause", median_ms(times), "ms"});
  note({"The slowest of those", in_ms(times.back()), "ms"});
  note({"CPU meanwhile", in_ms(cpu() - cpu_before) / to_seconds(Clock::now() - began),
        "millicores"});
}

void Trial::measure_commands(const std::string& ui) {
  const auto on_cluster = [&](Arguments arguments) {
    arguments.insert(arguments.end(), flags_.begin(), flags_.end());
    return arguments;
  };
  const std::string group = "MachineDeployment/default/" + fleet_.first_group();
  measure_command("bellows explain, from the daemon", {"explain", "--daemon=" + ui});
  measure_command("bellows explain nodes, from the daemon", {"explain", "nodes", "--daemon=" + ui});
  measure_command("bellows explain, alone", on_cluster({"explain"}));
  measure_command("bellows groups", on_cluster({"groups"}));
  measure_command("bellows groups set", on_cluster({"groups", "set", group, "--min=0"}));
  measure_command("bellows doctor", on_cluster({"doctor"}));

  const Path shop = Path(BELLOWS_SOURCE_DIR) / "examples" / "shop";
  measure_command("bellows simulate, a day of examples/shop",
                  {"simulate", shop.string(), "--groups=" + (shop / "groups.yaml").string()});
  const TempFolder folder;
  measure_command("bellows addon",
                  {"addon", folder.write("cluster.json", kClusterDefinition).string(),
                   "--subscription-id=s", "--tenant-id=t", "--resource-group=g", "--image=i"});
  measure_command("bellows completion", {"completion", "bash"});
  measure_command("bellows manual", {"manual"});
  measure_command("bellows version", {"version"});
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
    times.push_back(reaction_to(pod));
  }
  std::ranges::sort(times);
  return times;
}

Duration Trial::reaction_to(const std::string& pod) {
  fleet_.forget_orders();
  const Clock::time_point began = Clock::now();
  fleet_.mark_unschedulable(pod);
  return first_resize() - began;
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
