#include "bench/outside/fleet.h"

#include <random>

#include "playground/capi/definitions.h"

namespace bellows::bench {
namespace {

using namespace playground;

const std::string kVersion = "v1beta2";
const std::string kPending = "pending";  // The namespace of the pods that wait.
const std::string kDeployments =
    "/apis/" + kCapi + "/" + kVersion + "/namespaces/default/machinedeployments/";
constexpr std::size_t kPodsPerApp = 50;
constexpr int kBurstApps = 100;
constexpr int kHeartbeats = 100;
constexpr std::size_t kChurned = 1000 + kHeartbeats;
const std::string kAccount = "autoscaler";

double price_of(double cores, double gib) { return 0.0365 * cores + 0.0033 * gib; }

Workload::Rule rule_of(int app) {
  if (app % 10 == 0) return Workload::Rule::kOneToANode;
  return app % 5 == 1 ? Workload::Rule::kZoneSpread : Workload::Rule::kNone;
}

std::vector<MachineGroup> make_groups(int nodes) {
  std::vector<MachineGroup> groups;
  for (const int cores : {8, 16}) {
    for (const int gib_a_core : {2, 4, 8}) {
      for (const std::string zone : {"a", "b", "c"}) {
        groups.push_back({.name = fmt::format("c{}-m{}-{}", cores, cores * gib_a_core, zone),
                          .max = 3 * nodes,
                          .cpu = std::to_string(cores),
                          .memory = fmt::format("{}Gi", cores * gib_a_core),
                          .zone = "zone-" + zone});
      }
    }
  }
  for (int node = 0; node < nodes; ++node) ++groups[node % groups.size()].replicas;
  return groups;
}

}  // namespace

Fleet::Fleet(int nodes) : nodes_(nodes), groups_(make_groups(nodes)), meter_(kAccount) {
  plane_.emplace(ControlPlaneOptions{.scheduler = false,
                                     .controllers = {},
                                     .api_server_arguments = meter_.api_server_arguments(),
                                     .fill_etcd = std::bind_front(&Fleet::load, this)});
  Api& api = plane_->api();
  install_definitions(api, {.version = kVersion});
  api.apply(cluster_object(kVersion));
  for (const MachineGroup& group : groups_) api.apply(infrastructure_object(group, kVersion));
  api.apply({{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", kPending}}}});

  // The server fills a cache on first use; the first contestant should not pay for that.
  for (const char* plural : {"machines", "machinesets", "machinepools"}) {
    api.get(fmt::format("/apis/{}/{}/{}?resourceVersion=0", kCapi, kVersion, plural));
  }
  kubeconfig_ = plane_->kubeconfig_with_rules(
      kAccount, R"(- {apiGroups: ["*"], resources: ["*"], verbs: ["*"]})");
  watch_groups();
}

void Fleet::watch_groups() {
  watcher_.emplace(plane_->kubeconfig());
  watcher_->mirror({.resource = {kCapi, kVersion, "machinedeployments"}}).observer =
      std::bind_front(&Fleet::see_group, this);
  watcher_->start([] {});
}

Fleet::~Fleet() = default;

void Fleet::load(const std::string& etcd_url) {
  etcd_url_ = etcd_url;
  store_.emplace(etcd_url);
  std::map<std::string, std::vector<std::vector<std::string>>> by_cores;
  for (const MachineGroup& group : groups_) load_group(group, by_cores[group.cpu].emplace_back());
  for (const auto& [cores, groups] : by_cores) {
    // Taking a node from each group in turn spreads an app's pods over the zones.
    std::vector<std::string> nodes;
    for (std::size_t index = 0; index < groups.front().size(); ++index) {
      for (const std::vector<std::string>& names : groups) {
        if (index < names.size()) nodes.push_back(names[index]);
      }
    }
    load_pods(nodes, std::stoi(cores));
  }
  store_->flush();
}

void Fleet::load_group(const MachineGroup& group, std::vector<std::string>& names) {
  const Json status = {{"replicas", group.replicas}, {"readyReplicas", group.replicas}};
  Json deployment = as_stored(group_object(group, kVersion), "default");
  deployment["status"] = status;
  put(kCapi + "/machinedeployments/default", deployment);
  Json set = as_stored(machine_set_object(deployment, 1, group.replicas), "default");
  set["status"] = status;
  put(kCapi + "/machinesets/default", set);

  for (int index = 0; index < group.replicas; ++index) {
    const std::string& name = names.emplace_back(fmt::format("{}-{}", group.name, index));
    const Json node = node_object(group, name);
    put("minions", node);
    if (churned_.size() < kHeartbeats) churned_.push_back({"minions/" + name, to_text(node)});
    Json machine = as_stored(machine_object(set, name), "default");
    machine["spec"]["providerID"] = node["spec"]["providerID"];
    machine["status"] = {{"phase", "Running"}, {"nodeRef", {{"name", name}}}};
    put(kCapi + "/machines/default", machine);
  }
}

void Fleet::load_pods(const std::vector<std::string>& nodes, int cores) {
  const int milli_cores = cores * 960 / kPodsPerNode;
  for (int layer = 0; layer < kPodsPerNode; ++layer) {
    for (std::size_t first = 0; first < nodes.size(); first += kPodsPerApp) {
      const int app = workloads_++;
      if (layer >= kPodsPerNode / 2) upper_apps_.push_back(app);
      put_pods({"default", fmt::format("app-{}", app), milli_cores, 2 * milli_cores, rule_of(app)},
               PodPress::State::kRunning,
               std::span(nodes).subspan(first, std::min(kPodsPerApp, nodes.size() - first)));
    }
    store_->flush();
  }
}

void Fleet::put_pods(const Workload& workload, PodPress::State state,
                     std::span<const std::string> nodes) {
  const Json set = replica_set_object(workload, static_cast<int>(nodes.size()));
  put("replicasets/" + workload.space, set);
  const PodPress press(set, state);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const std::string name = fmt::format("{}-{}", workload.name, index);
    const StoredObject pod{fmt::format("pods/{}/{}", workload.space, name),
                           press.pod(name, nodes[index])};
    store_->put(pod.key, pod.json);
    if (state == PodPress::State::kRunning && churned_.size() < kChurned) churned_.push_back(pod);
  }
}

void Fleet::put(const std::string& folder, const Json& object) {
  store_->put(folder + "/" + name_of(object), to_text(object));
}

void Fleet::reset() {
  Api& api = plane_->api();
  store_->erase_all("pods/" + kPending + "/");
  store_->erase_all("replicasets/" + kPending + "/");
  store_->erase_all("events/");
  store_->flush();
  api.remove("/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status");
  api.remove("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cluster-autoscaler");
  for (const MachineGroup& group : groups_) {
    api.patch(kDeployments + group.name, {{"spec", {{"replicas", group.replicas}}}});
  }
  const auto is_reset = [&](const MachineGroup& group) {
    const std::scoped_lock lock(mutex_);
    return sizes_.contains(group.name) && sizes_[group.name] == group.replicas;
  };
  const std::string cached = "/api/v1/namespaces/" + kPending + "/pods?resourceVersion=0";
  if (!wait_until(
          [&] { return std::ranges::all_of(groups_, is_reset) && api.list(cached).empty(); })) {
    give_up("the cluster does not return to its first state");
  }
  forget_orders();
}

std::string Fleet::add_large_pod() {
  const std::string app = fmt::format("large-{}", workloads_++);
  put_pods({kPending, app, 15'900, 1024}, PodPress::State::kUnseen, std::vector<std::string>(1));
  store_->flush();
  return app + "-0";
}

void Fleet::mark_unschedulable(const std::string& pod) {
  plane_->api().patch(fmt::format("/api/v1/namespaces/{}/pods/{}/status", kPending, pod),
                      {{"status", unschedulable_status()}});
}

double Fleet::prepare_burst(bool with_rules) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run gets the same pods.
  const std::vector<std::string> nowhere(std::max(1, 2 * nodes_ / kBurstApps));
  double price = 0;
  for (int app = 0; app < std::min(kBurstApps, 2 * nodes_); ++app) {
    const int milli_cores = 500 + 250 * static_cast<int>(random() % 11);
    const int memory_mib = milli_cores * (1 + static_cast<int>(random() % 8)) * 1024 / 1000;
    put_pods({kPending, fmt::format("burst-{}", app), milli_cores, memory_mib,
              with_rules ? rule_of(app) : Workload::Rule::kNone},
             PodPress::State::kUnschedulable, nowhere);
    price += static_cast<double>(nowhere.size()) * price_of(milli_cores / 1e3, memory_mib / 1024.0);
  }
  return price;
}

void Fleet::release_burst() { store_->flush_singly(); }

void Fleet::add_unfit_pods(int count) {
  put_pods({kPending, "unfit", 64'000, 1024}, PodPress::State::kUnschedulable,
           std::vector<std::string>(count));
  store_->flush_singly();
}

void Fleet::halve_pods() {
  for (const int app : upper_apps_) store_->erase_all(fmt::format("pods/default/app-{}-", app));
  store_->flush();
  const std::string last =
      fmt::format("/api/v1/namespaces/default/pods?resourceVersion=0&labelSelector=app%3Dapp-{}",
                  upper_apps_.back());
  if (!wait_until([&] { return plane_->api().list(last).empty(); })) give_up("the pods stay");
}

void Fleet::restart_api_server() {
  watcher_.reset();
  plane_->stop_api_server();
  plane_->start_api_server();
  watch_groups();
}

void Fleet::see_group(const Json& deployment) {
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  const int size = count_at(deployment, {"spec", "replicas"});
  const int added = size - std::exchange(sizes_[name_of(deployment)], size);
  if (added == 0) return;
  const MachineGroup& group = *std::ranges::find(groups_, name_of(deployment), &MachineGroup::name);
  if (orders_.resizes++ == 0) orders_.first = now;
  orders_.last = now;
  orders_.price += added * price_of(std::stod(group.cpu), std::stod(group.memory));
}

Fleet::Orders Fleet::orders() const {
  const std::scoped_lock lock(mutex_);
  return orders_;
}

void Fleet::forget_orders() {
  const std::scoped_lock lock(mutex_);
  orders_ = {};
}

}  // namespace bellows::bench
