#include "playground/cluster/kubelets.h"

#include <mutex>

#include "playground/cluster/stand_in.h"
#include "playground/cluster/workloads.h"

namespace bellows::playground {
namespace {

struct Kubelet {
  enum class Phase { kRegistering, kAdopting, kRegistered, kRemoving, kGone };

  NodeSpec spec;
  Instant register_at;
  Phase phase = Phase::kRegistering;
  Instant ready_at = kNever;
  bool powered = true;
  bool healthy = true;
  bool settled = false;
};
using Phase = Kubelet::Phase;

Json resources_of(const NodeSpec& spec, bool with_late) {
  Strings capacity = spec.capacity;
  capacity.emplace("pods", "110");
  if (with_late) capacity.insert(spec.late_resources.begin(), spec.late_resources.end());
  Strings allocatable = spec.allocatable;
  allocatable.insert(capacity.begin(), capacity.end());
  return {{"capacity", capacity}, {"allocatable", allocatable}};
}

Json condition(std::string_view type, std::string_view status, Instant now) {
  return {{"type", type}, {"status", status}, {"lastTransitionTime", format_time(now)}};
}

Json ready_condition(std::string_view status, Instant now) {
  Json ready = condition("Ready", status, now);
  ready["lastHeartbeatTime"] = format_time(now);
  ready["reason"] = status == "True"    ? "KubeletReady"
                    : status == "False" ? "KubeletNotReady"
                                        : "NodeStatusUnknown";
  return ready;
}

// The taints as the node life-cycle controller would leave them.
Json with_condition_taints(Json taints, std::string_view ready, bool cordoned) {
  const auto set = [&](std::string_view key, bool wanted) {
    const auto matches = [&](const Json& taint) { return text_at(taint, {"key"}) == key; };
    if (!wanted) {
      std::erase_if(taints.get_ref<Json::array_t&>(), matches);
    } else if (std::ranges::none_of(taints, matches)) {
      taints.push_back({{"key", key}, {"effect", "NoSchedule"}});
    }
  };
  set("node.kubernetes.io/not-ready", ready == "False");
  set("node.kubernetes.io/unreachable", ready == "Unknown");
  set("node.kubernetes.io/unschedulable", cordoned);
  return taints;
}

Duration delay_of(const Json& pod, std::string_view annotation) {
  return parse_duration(text_at(pod, {"metadata", "annotations", annotation})).value_or(0s);
}

}  // namespace

Json new_node_object(const NodeSpec& spec, Instant now) {
  Strings labels = spec.labels;
  labels.insert({{"kubernetes.io/hostname", spec.name},
                 {"kubernetes.io/os", "linux"},
                 {"kubernetes.io/arch", "amd64"}});
  Json taints = spec.taints;
  for (const Json& taint : spec.startup_taints) taints.push_back(taint);
  const std::string_view ready = spec.ready_after > 0s ? "False" : "True";
  Json status = resources_of(spec, false);
  status["conditions"].push_back(ready_condition(ready, now));
  return {
      {"apiVersion", "v1"},
      {"kind", "Node"},
      {"metadata", {{"name", spec.name}, {"labels", labels}, {"annotations", spec.annotations}}},
      {"spec",
       {{"providerID", spec.provider_id},
        {"taints", with_condition_taints(std::move(taints), ready, false)}}},
      {"status", status}};
}

class Kubelets::State {
 public:
  explicit State(const Path& kubeconfig) : stand_in_(kubeconfig) {
    stand_in_.start([this] { plan(); });
  }
  ~State() { stand_in_.stop(); }

  void boot(NodeSpec spec) {
    stand_in_.tell([this, spec = std::move(spec)] {
      kubelets_[spec.name] = std::make_shared<Kubelet>(
          Kubelet{.spec = spec, .register_at = after(stand_in_.now(), spec.register_after)});
    });
  }

  void change(const std::string& node, std::function<void(Kubelet&)> edit) {
    stand_in_.tell([this, node, edit = std::move(edit)] {
      std::shared_ptr<Kubelet>& kubelet = kubelets_[node];
      if (!kubelet) kubelet = std::make_shared<Kubelet>(Kubelet{{node}, {}, Phase::kGone});
      edit(*kubelet);
    });
  }

  bool registered(const std::string& node) const {
    const std::scoped_lock lock(mutex_);
    return registered_.contains(node);
  }

 private:
  void plan() {
    std::set<std::string> present;
    for (const auto& [name, kubelet] : kubelets_) {
      plan_node(kubelet);
      if (nodes_.find(name) != nullptr) present.insert(name);
    }
    std::map<Uid, Instant> waiting;
    for (const auto& [key, pod] : pods_.objects()) plan_pod(pod, waiting);
    waiting_since_ = std::move(waiting);
    const std::scoped_lock lock(mutex_);
    registered_ = std::move(present);
  }

  void plan_node(const std::shared_ptr<Kubelet>& kubelet) {
    const NodeSpec& spec = kubelet->spec;
    const std::string path = nodes_.collection() + "/" + spec.name;
    switch (kubelet->phase) {
      case Phase::kRegistering:
      case Phase::kAdopting:
        if (kubelet->powered && stand_in_.due(kubelet->register_at)) register_node(kubelet, path);
        break;
      case Phase::kRegistered:
        if (const Json* node = nodes_.find(spec.name)) {
          maintain(*kubelet, *node);
        } else {
          kubelet->phase = Phase::kGone;  // A real kubelet registers only when it starts.
        }
        break;
      case Phase::kRemoving:
        stand_in_.send(nodes_, deletion(path), [kubelet](const Result<Json>& reply) {
          if (reply || reply.error().kind == ErrorKind::kNotFound) kubelet->phase = Phase::kGone;
        });
        break;
      case Phase::kGone:
        break;
    }
  }

  void register_node(const std::shared_ptr<Kubelet>& kubelet, const std::string& path) {
    const Json node = new_node_object(kubelet->spec, stand_in_.now());
    const auto done = [this, kubelet](const Result<Json>& reply) {
      if (kubelet->phase == Phase::kRemoving) return;
      if (reply) {
        kubelet->phase = Phase::kRegistered;
        kubelet->ready_at = after(stand_in_.now(), kubelet->spec.ready_after);
      } else {
        const bool exists = reply.error().kind == ErrorKind::kConflict;
        kubelet->phase = exists ? Phase::kAdopting : Phase::kRegistering;
      }
    };
    if (kubelet->phase == Phase::kRegistering) return stand_in_.create(nodes_, node, done);
    const Json update = {{"metadata", node["metadata"]}, {"status", node["status"]}};
    stand_in_.send(nodes_, {"PATCH", path + "/status", update, kStrategicPatch}, done);
  }

  // One write at a time, since the taints are written on condition of the Node's version.
  void maintain(Kubelet& kubelet, const Json& node) {
    const NodeSpec& spec = kubelet.spec;
    const bool started = stand_in_.due(kubelet.ready_at);
    const bool settling = !kubelet.settled && kubelet.powered && started &&
                          stand_in_.due(after(kubelet.ready_at, spec.settle_after));
    const std::string_view ready = !kubelet.powered             ? "Unknown"
                                   : started && kubelet.healthy ? "True"
                                                                : "False";
    Json status = Json::object();
    if (ready_status(node) != ready) {
      status["conditions"].push_back(ready_condition(ready, stand_in_.now()));
    }
    if (settling && std::ranges::any_of(spec.late_resources, [&](const auto& resource) {
          return value_at(node, {"status", "capacity", resource.first}).is_null();
        })) {
      status.update(resources_of(spec, true));
    }
    if (!status.empty()) {
      return stand_in_.send(
          nodes_, {"PATCH", nodes_.path(node) + "/status", {{"status", status}}, kStrategicPatch});
    }

    const std::span<const Json> present = items_at(node, {"spec", "taints"});
    Json taints = Json::array();
    for (const Json& taint : present) {
      const auto same = [&](const Json& other) { return other["key"] == taint["key"]; };
      if (!settling || std::ranges::none_of(spec.startup_taints, same)) taints.push_back(taint);
    }
    taints = with_condition_taints(std::move(taints), ready,
                                   bool_at(node, {"spec", "unschedulable"}) == true);
    if (std::ranges::equal(taints, present)) {
      kubelet.settled |= settling;
      return;
    }
    stand_in_.patch(nodes_, node,
                    {{"metadata", {{"resourceVersion", node["metadata"]["resourceVersion"]}}},
                     {"spec", {{"taints", taints}}}});
  }

  void plan_pod(const Json& pod, std::map<Uid, Instant>& waiting) {
    const auto found = kubelets_.find(text_at(pod, {"spec", "nodeName"}));
    if (found == kubelets_.end()) return;
    if (integer_at(pod, {"metadata", "deletionGracePeriodSeconds"}) == 0) return;  // A finalizer.
    const Kubelet& kubelet = *found->second;
    if (kubelet.phase == Phase::kGone && nodes_.find(found->first) == nullptr) {
      return stand_in_.remove(pods_, pod);
    }
    if (kubelet.phase != Phase::kRegistered || !kubelet.powered) return;

    const auto has_waited = [&](std::string_view annotation) {
      const Uid uid = uid_of(pod);
      waiting[uid] = waiting_since_.try_emplace(uid, stand_in_.now()).first->second;
      return stand_in_.due(after(waiting[uid], delay_of(pod, annotation)));
    };
    if (is_deleting(pod)) {
      if (has_waited(kStopAfter)) stand_in_.remove(pods_, pod);
    } else if (text_at(pod, {"status", "phase"}) == "Pending" && has_waited(kStartAfter)) {
      start_pod(pod);
      waiting.erase(uid_of(pod));
    }
  }

  void start_pod(const Json& pod) {
    Json status = {{"phase", "Running"}, {"startTime", format_time(stand_in_.now())}};
    for (const char* type : {"Initialized", "ContainersReady", "Ready"}) {
      status["conditions"].push_back(condition(type, "True", stand_in_.now()));
    }
    const Json update = {{"metadata", {{"uid", pod["metadata"]["uid"]}}}, {"status", status}};
    stand_in_.send(pods_, {"PATCH", pods_.path(pod) + "/status", update, kStrategicPatch});
  }

  StandIn stand_in_;
  Mirror& nodes_ = stand_in_.mirror({.resource = {"", "v1", "nodes"}});
  Mirror& pods_ = stand_in_.mirror({.resource = {"", "v1", "pods"}, .fields = "spec.nodeName!="});
  std::map<std::string, std::shared_ptr<Kubelet>, std::less<>> kubelets_;
  std::map<Uid, Instant> waiting_since_;  // Of the pods that are starting or stopping.

  mutable std::mutex mutex_;
  std::set<std::string> registered_;
};

Kubelets::Kubelets(const Path& kubeconfig) : state_(std::make_unique<State>(kubeconfig)) {}
Kubelets::~Kubelets() = default;

void Kubelets::boot(NodeSpec node) { state_->boot(std::move(node)); }

void Kubelets::set_ready(const std::string& node, bool ready) {
  state_->change(node, [ready](Kubelet& kubelet) { kubelet.healthy = ready; });
}

void Kubelets::power_off(const std::string& node) {
  state_->change(node, [](Kubelet& kubelet) { kubelet.powered = false; });
}

void Kubelets::remove(const std::string& node) {
  state_->change(node, [](Kubelet& kubelet) { kubelet.phase = Phase::kRemoving; });
}

bool Kubelets::registered(const std::string& node) const { return state_->registered(node); }

}  // namespace bellows::playground
