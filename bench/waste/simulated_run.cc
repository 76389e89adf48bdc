#include "bench/waste/simulated_run.h"

#include <deque>

#include "sim/simulation.h"

namespace bellows::bench {
namespace {

constexpr std::size_t kWorkers = 5;

Options with_short_timers() {
  Options options{.scan_interval = 1s};
  for (Duration* timer :
       {&options.group_defaults.unneeded_time, &options.scale_down.delay_after_add,
        &options.scale_down.delay_after_failure, &options.scale_down.recheck_timeout,
        &options.removal.delay_after_taint}) {
    *timer = kScaleDownTimers;
  }
  return options;
}

PodShape shape_of(const WasteApp& app) {
  PodShape shape{.ns = Symbol("default"),
                 .labels = {{"app", app.name}},
                 .requests = {.cpu = app.millicores, .memory = app.mib * kMiB, .pods = 1}};
  if (app.is_one_to_a_node) {
    const PodQuery own{.selector = Selector::all_of(shape.labels), .namespaces = {shape.ns}};
    shape.anti_affinity.push_back({Interned(own), kHostnameLabel});
  }
  return shape;
}

class Run {
 public:
  Run(const WasteWorkload& workload, const Pace& pace) : workload_(workload), pace_(pace) {
    for (const WasteGroup& group : workload.groups) {
      const Resources capacity{
          .cpu = group.cores * std::int64_t{1000}, .memory = group.gib * kGiB, .pods = 110};
      sim_.cloud.add({.group = {.id = GroupId(group.name),
                                .node_template = {.capacity = capacity},
                                .default_bounds = {0, kGroupMaximum}},
                      .boot_time = group.boot + pace.boot,
                      .boot_spread = pace.boot_spread});
    }
    for (const WasteApp& app : workload.apps) {
      apps_.push_back(sim_.kubernetes.add(
          {.name = app.name, .shape = shape_of(app), .replicas = 0, .stop_time = 0s}));
    }
    if (workload.is_backlog) sim_.bellows.stop();
    sim_.run_for(1s);
  }

  WasteFigures measure() {
    WasteFigures figures;
    const Instant began = sim_.timeline.now();
    std::deque<WasteWorkload::Step> due(workload_.rise.begin(), workload_.rise.end());
    while (!due.empty()) {
      sim_.run_for(std::max<Duration>(began + due.front().at - sim_.timeline.now(), 0s));
      create_pods(due, sim_.timeline.now() - began);
    }
    if (workload_.is_backlog) sim_.bellows.start();
    figures.came_to_rest &= await([&] { return all_pods_run(); });
    figures.at_first = workload_.waste(node_price(), &WasteApp::peak);
    figures.came_to_rest &= await_rest();
    figures.at_peak = workload_.waste(node_price(), &WasteApp::peak);

    for (std::size_t app = 0; app < apps_.size(); ++app) {
      sim_.kubernetes.resize(apps_[app], workload_.apps[app].trough);
    }
    figures.came_to_rest &= await_rest();
    figures.at_trough = workload_.waste(node_price(), &WasteApp::trough);
    figures.evictions = sim_.measures().pods.evicted;
    return figures;
  }

 private:
  // Each of the controller's workers makes one pod for a step that is due.
  void create_pods(std::deque<WasteWorkload::Step>& due, Duration now) {
    for (std::size_t i = 0; i < kWorkers && i < due.size() && due[i].at <= now; ++i) {
      const sim::AppId app = apps_[due[i].app];
      sim_.kubernetes.resize(app, std::min(due[i].replicas, sim_.kubernetes.app(app).replicas + 1));
      sim_.run_for(pace_.step);
    }
    std::erase_if(due, [&](const WasteWorkload::Step& step) {
      return sim_.kubernetes.app(apps_[step.app]).replicas >= step.replicas;
    });
  }

  bool await(const std::function<bool()>& condition) {
    for (Duration waited = 0s; waited < kLongestPhase; waited += 1s) {
      sim_.run_for(1s);
      if (condition()) return true;
    }
    return false;
  }

  bool await_rest() {
    int seen = 0;
    Instant since = sim_.timeline.now();
    return await([&] {
      const sim::MachineMeasures machines = sim_.cloud.measures();
      const int resizes = machines.bought + machines.removed;
      if (std::exchange(seen, resizes) != resizes || machines.count != sim_.measures().nodes) {
        since = sim_.timeline.now();
      }
      return sim_.timeline.now() - since >= kStillness && all_pods_run() &&
             sim_.bellows.core()->status().removals == 0;
    });
  }

  bool all_pods_run() const { return sim_.measures().pods.waiting == 0; }

  double node_price() const {
    double price = 0;
    for (const WasteGroup& group : workload_.groups) {
      price += sim_.cloud.pool(GroupId(group.name)).group.target * group.price();
    }
    return price;
  }

  const WasteWorkload& workload_;
  Pace pace_;
  sim::Simulation sim_{{.options = with_short_timers()}};
  std::vector<sim::AppId> apps_;
};

}  // namespace

WasteFigures run_simulated(const WasteWorkload& workload, const Pace& pace) {
  return Run(workload, pace).measure();
}

}  // namespace bellows::bench
