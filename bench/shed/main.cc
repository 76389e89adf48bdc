// How long it takes to drain and delete half of 1,000 nodes, under the real scheduler.
// docs/performance.md has the method.

#include <thread>

#include "bench/common/program.h"
#include "playground/capi/cluster_api.h"
#include "playground/cluster/workloads.h"
#include "playground/host/bellows.h"

namespace bellows::bench {
namespace {

using namespace playground;
using Clock = std::chrono::steady_clock;

constexpr int kGroups = 10;
constexpr int kNodes = 1000;
constexpr int kApps = 100;
constexpr int kStaying = kNodes / 2;

std::string group_name(int index) { return fmt::format("pool-{}", index); }

class Shedding {
 public:
  // Each node runs one pod, and has room for one more.
  Shedding() {
    for (int group = 0; group < kGroups; ++group) {
      capi_.add({.name = group_name(group), .replicas = kNodes / kGroups, .max = kNodes});
    }
    await("the nodes to be ready", [&] { return ready_nodes(api_) == kNodes; });
    for (int app = 0; app < kApps; ++app) {
      deploy(api_,
             {.name = fmt::format("app-{}", app), .replicas = kNodes / kApps, .cpu = "1800m"});
    }
    await("the pods to run", [&] { return running_pods() == kNodes; });
  }

  void measure(std::span<char*> given) {
    Arguments flags = {"--scale-down-unneeded-time=1s", "--max-scale-down-parallelism=100",
                       "--cloud-provider=clusterapi",
                       "--kubeconfig=" + plane_.kubeconfig().string()};
    flags.insert(flags.end(), given.begin(), given.end());
    const Clock::time_point began = Clock::now();
    autoscaler_.emplace(std::move(flags));
    await("the groups to shrink", [&] { return size() <= kStaying; });
    await("the nodes to go", [&] { return std::ssize(nodes(api_)) <= kStaying; });
    await("the pods to run again", [&] { return running_pods() == kNodes; });
    const Duration took = Clock::now() - began;
    const auto count = [&](const char* name) { return autoscaler_->metric(name).value_or(0); };
    fmt::print(
        "| Nodes shed | Time | CPU | Evictions | Nodes bought |\n|--:|--:|--:|--:|--:|\n"
        "| {} | {:.0f} s | {:.1f} s | {} | {} |\n",
        kNodes - size(), to_seconds(took), to_seconds(autoscaler_->usage().cpu),
        count("cluster_autoscaler_evicted_pods_total"),
        count("cluster_autoscaler_scaled_up_nodes_total"));
  }

 private:
  int size() const {
    int total = 0;
    for (int group = 0; group < kGroups; ++group) total += capi_.sizes(group_name(group)).back();
    return total;
  }

  int running_pods() {
    int total = 0;
    for (const Json& app : api_.list("/apis/apps/v1/namespaces/default/deployments")) {
      total += count_at(app, {"status", "readyReplicas"});
    }
    return total;
  }

  // Looks seldom, to leave the processor to those that are measured.
  void await(std::string_view what, const std::function<bool()>& condition) {
    progress("Waiting for {}", what);
    for (const auto end = Clock::now() + 15min; !condition(); std::this_thread::sleep_for(1s)) {
      if (Clock::now() < end && (!autoscaler_ || autoscaler_->running())) continue;
      give_up("gave up at {} nodes\n{}", size(), autoscaler_ ? autoscaler_->tail(40) : "");
    }
  }

  ControlPlane plane_{{.controllers = {"deployment", "replicaset"}}};
  Api& api_ = plane_.api();
  Kubelets kubelets_{plane_.kubeconfig()};
  ClusterApi capi_{plane_, kubelets_};
  std::optional<Bellows> autoscaler_;
};

// The arguments are further flags for bellows, which win over those above.
void run(std::span<char*> arguments) { Shedding().measure(arguments); }

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
