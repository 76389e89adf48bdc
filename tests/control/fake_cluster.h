#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "control/actions.h"
#include "model/cluster.h"
#include "tests/control/script.h"

namespace bellows::test {

// An API server with its scheduler, controllers and kubelets, in miniature.
class FakeCluster {
 public:
  FakeCluster(Timeline& timeline, std::function<void(Change)> watch);

  void app(Command& command);
  void node(Command& command);
  void set_pod_lag(Duration lag) { pod_lag_ = lag; }

  void put(const Node& node);
  void edit(const std::string& node, const std::function<void(Node&)>& change);
  void erase_node(const std::string& name);
  void kill_pods_on(const std::string& node);

  // Lets the controllers and the scheduler act on what has changed.
  void settle();

  Outcome carry_out(const MarkNode& write);
  Outcome carry_out(const ListPods& read) const;
  Outcome carry_out(const EvictPod& eviction);

  std::vector<Change> list() const;
  std::vector<std::string> workloads_on(const std::string& node) const;
  bool has_node(const std::string& name) const { return nodes_.contains(name); }
  std::vector<std::string> describe() const;

 private:
  struct App {
    Workload workload;
    int created = 0;
    Duration start_time = 0s;  // Until then a new pod uses up its budget.
    Duration stop_time = 1s;
    std::optional<int> max_unavailable;
    std::vector<std::string> pinned;  // The nodes of its next pods.
  };

  void put(const Pod& pod);
  void erase(const Pod& pod);
  void publish(const Change& change, Duration lag = 0s);
  void terminate(Pod pod, Duration grace);
  void reconcile(App& app);
  void schedule(Pod pod);
  Budget budget_of(const App& app) const;
  std::vector<Pod> pods_where(const std::function<bool(const Pod&)>& test) const;

  Timeline& timeline_;
  std::function<void(Change)> watch_;
  Duration pod_lag_ = 0s;
  bool is_settled_ = true;
  Cluster truth_;
  std::map<std::string, App> apps_;
  std::map<std::string, Node> nodes_;
  std::map<std::string, Pod> pods_;
  std::map<std::string, Instant> available_at_;
  std::set<std::string> our_cordons_;
  std::set<std::string> unlistable_;
};

}  // namespace bellows::test
