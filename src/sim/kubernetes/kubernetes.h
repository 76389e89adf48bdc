#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include <absl/container/node_hash_map.h>

#include "control/actions.h"
#include "sim/kubernetes/api_server.h"
#include "sim/kubernetes/app.h"
#include "sim/kubernetes/scheduler.h"
#include "sim/measures.h"
#include "sim/timeline.h"

namespace bellows::sim {

inline const Symbol kNotReadyTaint("node.kubernetes.io/not-ready");

// An API server with its controllers, scheduler and kubelets. Work follows what changed.
// apps.cc has the controllers, pods.cc a pod's life, and nodes.cc the rest.
class Kubernetes {
 public:
  Kubernetes(Timeline& timeline, std::optional<Random> ties,
             std::function<void(const Change&)> watch);

  AppId add(App spec);
  const App& app(AppId id) const { return apps_.at(id).spec; }
  void resize(AppId id, int replicas);  // The waiting pods go first, then the newest.
  void edit(AppId id, const std::function<void(App&)>& change);  // Not its name, shape or traits.
  void erase(AppId id);                                          // Its pods end gracefully.
  void put(BudgetSpec budget);

  // A namespace, claim, volume or other object that nothing here acts on.
  void put_object(const Change& object);

  void put(Node node);
  void edit(const NodeName& name, const std::function<void(Node&)>& change);  // If it exists.
  void erase_node(const NodeName& name);
  void kill_pods_on(const NodeName& name);

  // Lets the controllers and the scheduler act on what has changed.
  void settle();

  Outcome carry_out(const MarkNode& write);
  Outcome carry_out(const ListPods& read) const;
  Outcome carry_out(const EvictPod& eviction);

  const ApiServer& api() const { return api_; }
  ApiServer& api() { return api_; }  // For trials. Changes go through the methods above.
  bool is_cordoned_by_bellows(const NodeName& name) const { return our_cordons_.contains(name); }
  PodMeasures measures() const;

 private:
  struct Running;
  struct Guard {
    BudgetSpec spec;
    std::vector<const Running*> apps;
  };
  struct Running {
    AppId id{};
    App spec;
    Shape shape;
    Shape terminating_shape;
    Interned<PodTraits> traits;
    int created = 0;
    int available = 0;
    int terminating = 0;
    bool is_erased = false;
    std::map<std::uint64_t, Uid> waiting;  // By serial.
    std::map<std::uint64_t, Uid> bound;    // Likewise, without terminating ones.
    std::vector<Guard*> guards;
    std::uint64_t failed_in_pass = 0;
  };
  struct Life {
    Running* app = nullptr;
    std::uint64_t serial = 0;
    bool has_started = false;
    bool is_available = false;
  };
  // The higher priority first, and then the older.
  using Queue = std::map<std::pair<std::int64_t, std::uint64_t>, std::pair<Uid, Running*>>;

  void reconcile(Running& app);
  void reconcile_daemon(Running& app, const NodeName& node);
  void publish(const Running& app);
  void publish(const Guard& guard);
  void enlist(Guard& guard, Running& app);
  void touch(Running& app);
  static int spare(const Guard& guard);

  void create(Running& app, const NodeName& node);
  void schedule();
  bool schedule(Pod pod);
  void bind(Pod pod, const NodeName& node, Duration start_time);
  void update_availability(Uid uid);
  void terminate(Uid uid, Duration grace);
  void stop(const Pod& pod);
  void end(Uid uid);
  void release(const Pod& pod);
  void count_waiting(int delta);
  const Pod& pod(Uid uid) const { return *api_.cluster().find_pod(uid); }

  Timeline& timeline_;
  ApiServer api_;
  Scheduler scheduler_;
  std::map<AppId, Running> apps_;
  std::set<AppId> daemon_sets_;
  std::map<ScopedName, Guard> guards_;
  absl::node_hash_map<Uid, Life> lives_;
  std::set<NodeName> our_cordons_;
  std::uint32_t apps_added_ = 0;
  std::uint64_t pods_created_ = 0;

  std::set<AppId> touched_apps_;
  std::set<ScopedName> touched_guards_;
  std::set<NodeName> touched_nodes_;
  Queue untried_;
  Queue unschedulable_;
  bool is_worth_retrying_ = false;
  std::uint64_t pass_ = 0;

  PodMeasures measures_;
  Instant measured_at_;
};

}  // namespace bellows::sim
