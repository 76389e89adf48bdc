#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "bench/outside/churn.h"
#include "bench/outside/objects.h"
#include "bench/outside/store.h"
#include "bench/outside/traffic.h"
#include "playground/cluster/stand_in.h"

namespace bellows::bench {

using Clock = std::chrono::steady_clock;

inline constexpr int kPodsPerNode = 30;

// A large, nearly full Cluster API cluster that exists only in the API server. No scheduler or
// controller runs, so that nothing but the autoscaler under test acts on it.
class Fleet {
 public:
  explicit Fleet(int nodes);
  ~Fleet();

  // For the autoscaler, whose traffic is counted.
  const playground::Path& kubeconfig() const { return kubeconfig_; }
  Traffic traffic(const playground::Process& autoscaler) const { return meter_.read(autoscaler); }

  const std::string& first_group() const { return groups_.front().name; }

  // Takes away the pending pods, the orders and whatever an autoscaler stored.
  void reset();

  // A pod that needs a node to itself. The scheduler's verdict on it is a separate step.
  std::string add_large_pod();
  void mark_unschedulable(const std::string& pod);

  // Two unschedulable pods for each node. Returns the hourly price of their requests.
  double prepare_burst(bool with_rules);
  void release_burst();

  // Unschedulable pods that no group can take, each of which earns an event.
  void add_unfit_pods(int count);

  // For good, and while no autoscaler runs. Every node is then under-used.
  void halve_pods();

  // 1,000 pod updates and 100 node heartbeats a second.
  std::unique_ptr<Churn> churn() const { return std::make_unique<Churn>(etcd_url_, churned_); }

  // It comes back without the history that a watch would resume from.
  void restart_api_server();

  struct Orders {
    int resizes = 0;
    Clock::time_point first;
    Clock::time_point last;
    double price = 0;  // Hourly, of the nodes added.
  };
  Orders orders() const;
  void forget_orders();

 private:
  void load(const std::string& etcd_url);
  void load_group(const playground::MachineGroup& group, std::vector<std::string>& names);
  void load_pods(const std::vector<std::string>& nodes, int cores);
  void put_pods(const Workload& workload, PodPress::State state,
                std::span<const std::string> nodes);
  void put(const std::string& folder, const Json& object);
  void watch_groups();
  void see_group(const Json& deployment);

  int nodes_;
  int workloads_ = 0;
  std::vector<int> upper_apps_;  // Those that make up the second half of each node's pods.
  std::vector<playground::MachineGroup> groups_;
  std::string etcd_url_;
  std::vector<StoredObject> churned_;
  TrafficMeter meter_;
  std::optional<Store> store_;
  std::optional<playground::ControlPlane> plane_;
  playground::Path kubeconfig_;

  mutable std::mutex mutex_;
  std::map<std::string, int> sizes_;
  Orders orders_;
  std::optional<playground::StandIn> watcher_;
};

}  // namespace bellows::bench
