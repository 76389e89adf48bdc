#include "bench/waste/real_run.h"

#include <fstream>
#include <thread>

#include "base/text.h"
#include "playground/capi/cluster_api.h"
#include "playground/cluster/workloads.h"
#include "playground/host/bellows.h"

namespace bellows::bench {
namespace {

using namespace playground;
using Clock = std::chrono::steady_clock;

class Run {
 public:
  explicit Run(const WasteWorkload& workload) : workload_(workload) {
    for (const WasteGroup& group : workload.groups) {
      capi_.add({.name = group.name,
                 .max = kGroupMaximum,
                 .cpu = std::to_string(group.cores),
                 .memory = fmt::format("{}Gi", group.gib),
                 .node = {.register_after = group.boot}});
    }
    for (const WasteApp& app : workload.apps) {
      deploy(api_, {.name = app.name,
                    .replicas = 0,
                    .cpu = fmt::format("{}m", app.millicores),
                    .memory = fmt::format("{}Mi", app.mib),
                    .pod = app.is_one_to_a_node ? one_to_a_node(app.name) : Json::object()});
    }
  }

  WasteFigures measure(const Path& program, const Arguments& flags) {
    WasteFigures figures;
    if (!workload_.is_backlog) start(program, flags);
    const Clock::time_point began = Clock::now();
    for (const auto& [at, app, replicas] : workload_.rise) {
      std::this_thread::sleep_until(began + at);
      scale(api_, workload_.apps[app].name, replicas);
    }
    if (workload_.is_backlog) {
      int pods = 0;
      for (const WasteApp& app : workload_.apps) pods += app.peak;
      if (!await([&] { return unschedulable_pods(api_) == pods; })) give_up("the pods do not come");
      start(program, flags);
    }
    figures.came_to_rest &= await([&] { return all_pods_run(); });
    figures.at_first = workload_.waste(node_price(), &WasteApp::peak);
    figures.came_to_rest &= await_rest();
    figures.at_peak = workload_.waste(node_price(), &WasteApp::peak);

    for (const WasteApp& app : workload_.apps) scale(api_, app.name, app.trough);
    figures.came_to_rest &= await_rest();
    figures.at_trough = workload_.waste(node_price(), &WasteApp::trough);
    figures.evictions = evictions();
    return figures;
  }

  std::string log() const { return autoscaler_->log(); }

 private:
  void start(const Path& program, Arguments flags) {
    for (const char* timer : {"scale-down-unneeded-time", "scale-down-delay-after-add",
                              "scale-down-delay-after-failure", "unremovable-node-recheck-timeout",
                              "node-delete-delay-after-taint"}) {
      flags.push_back(fmt::format("--{}={}s", timer, to_seconds(kScaleDownTimers)));
    }
    flags.insert(flags.end(), {"--scan-interval=1s", "--cloud-provider=clusterapi",
                               "--kubeconfig=" + plane_.kubeconfig().string()});
    autoscaler_.emplace(std::move(flags), Environment(), program);
    const std::string status =
        "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";
    if (!await([&] { return api_.find(status).has_value(); })) {
      give_up("the autoscaler wrote no status\n{}", autoscaler_->tail(40));
    }
  }

  // Looks seldom, to leave the processor to those that are measured.
  bool await(const std::function<bool()>& condition) {
    for (const auto end = Clock::now() + kLongestPhase; Clock::now() < end;) {
      if (autoscaler_ && !autoscaler_->running())
        give_up("the autoscaler ended\n{}", autoscaler_->tail(40));
      if (condition()) return true;
      std::this_thread::sleep_for(1s);
    }
    return false;
  }

  bool await_rest() {
    std::size_t seen = 0;
    Clock::time_point since = Clock::now();
    return await([&] {
      std::size_t resizes = 0;
      for (const WasteGroup& group : workload_.groups) resizes += capi_.sizes(group.name).size();
      if (std::exchange(seen, resizes) != resizes) since = Clock::now();
      return Clock::now() - since >= kStillness && all_pods_run() && !is_draining();
    });
  }

  bool all_pods_run() {
    return std::ranges::all_of(
        api_.list("/apis/apps/v1/namespaces/default/deployments"), [](const Json& app) {
          return count_at(app, {"status", "readyReplicas"}) == count_at(app, {"spec", "replicas"});
        });
  }

  bool is_draining() {
    return std::ranges::any_of(nodes(api_), [](const Json& node) {
      return has_taint(node, "ToBeDeletedByClusterAutoscaler");
    });
  }

  double node_price() {
    double price = 0;
    for (const WasteGroup& group : workload_.groups) {
      price += capi_.replicas(group.name) * group.price();
    }
    return price;
  }

  // As the API server counted those that it granted.
  int evictions() {
    const std::string page = api_.get("/metrics").get<std::string>();
    double count = 0;
    for (const std::string_view line : split(page, '\n')) {
      if (line.starts_with(R"(apiserver_request_total{code="201")") &&
          line.contains(R"(subresource="eviction")")) {
        count += must(parse_number(line.substr(line.rfind(' ') + 1)));
      }
    }
    return static_cast<int>(count);
  }

  const WasteWorkload& workload_;
  ControlPlane plane_{{.controllers = {"deployment", "replicaset"}}};
  Api& api_ = plane_.api();
  Kubelets kubelets_{plane_.kubeconfig()};
  ClusterApi capi_{plane_, kubelets_};
  std::optional<Bellows> autoscaler_;
};

}  // namespace

WasteFigures run_for_real(const WasteWorkload& workload, const Path& program,
                          const Arguments& flags, const Path& log_file) {
  Run run(workload);
  const WasteFigures figures = run.measure(program, flags);
  if (!log_file.empty() && !(std::ofstream(log_file) << run.log())) {
    give_up("cannot write {}", log_file.string());
  }
  return figures;
}

}  // namespace bellows::bench
