#include "playground/cluster/control_plane.h"

#include <random>
#include <set>

#include <fmt/ranges.h>

#include "net/encoding.h"

namespace bellows::playground {
namespace {

// Fewer collections trade memory, of which there is plenty, for processor time.
const Environment kGoRuntime = {{"GOGC", "400"}, {"GOMEMLIMIT", "6GiB"}};

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

// Deletes a collection in each namespace that has some of it. False if it was empty.
bool delete_everywhere(Api& api, std::string_view root, std::string_view plural) {
  std::set<std::string> spaces;
  for (const Json& object : api.list(fmt::format("{}/{}", root, plural))) {
    const std::string_view space = text_at(object, {"metadata", "namespace"});
    spaces.insert(space.empty() ? "" : fmt::format("/namespaces/{}", space));
  }
  for (const std::string& space : spaces) api.remove(fmt::format("{}{}/{}", root, space, plural));
  return !spaces.empty();
}

}  // namespace

struct ControlPlane::State {
  ControlPlaneOptions options;
  TempFolder folder;
  Port etcd_port;
  Port etcd_peer_port;
  Port port;
  KeyPair authority = make_authority();
  std::string admin_token = random_token();
  Path kubeconfig;
  std::optional<Api> api;
  std::optional<Process> etcd;
  std::optional<Process> api_server;
  std::optional<Process> scheduler;
  std::optional<Process> controller_manager;

  std::string file(std::string_view name) const { return folder.path() / name; }
  std::string etcd_url() const { return "http://" + etcd_port.address(); }

  static void start(std::optional<Process>& process, std::string_view tool, Arguments arguments) {
    process.emplace(Command{find_tool(tool), std::move(arguments), kGoRuntime});
  }

  static void await(Process& process, const std::function<bool()>& ready) {
    if (!wait_until([&] { return !process.running() || ready(); }, 5 * kPatience) ||
        !process.running()) {
      give_up("the control plane did not start\n{}", process.tail(30));
    }
  }

  void start_etcd() {
    const std::string peer = "http://" + etcd_peer_port.address();
    start(etcd, "etcd",
          {"--data-dir=" + file("etcd"), "--listen-client-urls=" + etcd_url(),
           "--advertise-client-urls=" + etcd_url(), "--listen-peer-urls=" + peer,
           "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
           "--unsafe-no-fsync", "--quota-backend-bytes=8000000000", "--max-txn-ops=1024",
           "--max-request-bytes=16000000"});
    await(*etcd, [&] { return etcd->logged("ready to serve client requests"); });
  }

  void start_scheduler() {
    Json config = {
        {"apiVersion", "kubescheduler.config.k8s.io/v1"},
        {"kind", "KubeSchedulerConfiguration"},
        {"leaderElection", {{"leaderElect", false}}},
        {"clientConnection", {{"kubeconfig", kubeconfig}, {"qps", 1000}, {"burst", 2000}}},
        {"podMaxBackoffSeconds", 1}};
    config.merge_patch(options.scheduler_config);
    start(scheduler, "kube-scheduler",
          Arguments{"--config=" + folder.write("scheduler.json", to_text(config)).string(),
                    "--secure-port=0"} +
              options.scheduler_arguments);
  }

  void start_controller_manager() {
    start(controller_manager, "kube-controller-manager",
          {"--kubeconfig=" + kubeconfig.string(), "--secure-port=0", "--leader-elect=false",
           "--kube-api-qps=1000", "--kube-api-burst=2000",
           "--flex-volume-plugin-dir=" + file("volume-plugins"),
           fmt::format("--controllers={}", fmt::join(options.controllers, ","))});
  }
};

ControlPlane::ControlPlane(ControlPlaneOptions options)
    : state_(new State{.options = std::move(options)}) {
  State& state = *state_;
  const KeyPair server = issue_certificate(state.authority, "kube-apiserver");
  state.folder.write("authority.crt", state.authority.certificate);
  state.folder.write("server.crt", server.certificate);
  state.folder.write("server.key", server.key);
  state.folder.write("tokens.csv", state.admin_token + ",admin,admin,system:masters\n");
  state.kubeconfig = write_kubeconfig("admin", {{"token", state.admin_token}});
  state.api.emplace(state.kubeconfig);

  state.start_etcd();
  if (state.options.fill_etcd) state.options.fill_etcd(state.etcd_url());
  start_api_server();
  if (state.options.scheduler) state.start_scheduler();
  if (!state.options.controllers.empty()) state.start_controller_manager();
}

ControlPlane::~ControlPlane() = default;

void ControlPlane::start_api_server() {
  State& state = *state_;
  State::start(
      state.api_server, "kube-apiserver",
      Arguments{"--etcd-servers=" + state.etcd_url(), "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1", fmt::format("--secure-port={}", port()),
                "--tls-cert-file=" + state.file("server.crt"),
                "--tls-private-key-file=" + state.file("server.key"),
                "--client-ca-file=" + authority_file().string(),
                "--token-auth-file=" + state.file("tokens.csv"), "--authorization-mode=RBAC",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=" + state.file("server.key"),
                "--service-account-signing-key-file=" + state.file("server.key"),
                "--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none",
                "--allow-privileged", "--enable-priority-and-fairness=false", "--profiling=false",
                "--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0",
                // Each of these relies on a controller that does not run here.
                fmt::format("--disable-admission-plugins={},{},{}", "ServiceAccount",
                            "TaintNodesByCondition", "StorageObjectInUseProtection")} +
          state.options.api_server_arguments);
  State::await(*state.api_server, [&] {
    return api().request("GET", "/readyz") && api().request("GET", "/api/v1/namespaces/default");
  });
}

void ControlPlane::stop_api_server() { state_->api_server.reset(); }
void ControlPlane::stop_etcd() { state_->etcd.reset(); }
void ControlPlane::start_etcd() { state_->start_etcd(); }

Api& ControlPlane::api() { return *state_->api; }
const Path& ControlPlane::kubeconfig() const { return state_->kubeconfig; }
const std::string& ControlPlane::admin_token() const { return state_->admin_token; }
std::string ControlPlane::url() const { return "https://" + state_->port.address(); }
int ControlPlane::port() const { return state_->port.number(); }
const KeyPair& ControlPlane::authority() const { return state_->authority; }
Path ControlPlane::authority_file() const { return state_->file("authority.crt"); }
const TempFolder& ControlPlane::folder() const { return state_->folder; }

Finished ControlPlane::kubectl(Arguments arguments) const {
  return run({find_tool("kubectl"), std::move(arguments), {{"KUBECONFIG", kubeconfig()}}});
}

std::string ControlPlane::service_account_token(const std::string& name, const std::string& space) {
  const Json account = {{"apiVersion", "v1"},
                        {"kind", "ServiceAccount"},
                        {"metadata", {{"name", name}, {"namespace", space}}}};
  api().apply(account);
  const Json reply =
      api().post(api().path_of(account) + "/token", {{"spec", {{"expirationSeconds", 86400}}}});
  return std::string(text_at(reply, {"status", "token"}));
}

Path ControlPlane::kubeconfig_with_rules(const std::string& name, std::string_view rules) {
  const std::string group = "rbac.authorization.k8s.io";
  const std::vector<Json> documents = parse_manifests(rules);
  const Json granted = documents.empty() ? Json::array() : documents.front();
  api().apply({{"apiVersion", group + "/v1"},
               {"kind", "ClusterRole"},
               {"metadata", {{"name", name}}},
               {"rules", granted}});
  const Json subject = {{"kind", "ServiceAccount"}, {"name", name}, {"namespace", "kube-system"}};
  api().apply({{"apiVersion", group + "/v1"},
               {"kind", "ClusterRoleBinding"},
               {"metadata", {{"name", name}}},
               {"roleRef", {{"apiGroup", group}, {"kind", "ClusterRole"}, {"name", name}}},
               {"subjects", Json::array({subject})}});
  const Path file = write_kubeconfig(name, {{"token", service_account_token(name)}});

  // The authoriser learns of new rules by a watch, a moment later.
  Api account(file);
  const auto in_force = [&] {
    const Json review = account.post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
                                     {{"spec", {{"namespace", "default"}}}});
    const std::span<const Json> known = items_at(review, {"status", "resourceRules"});
    return std::ranges::all_of(granted, [&](const Json& rule) {
      return !rule.contains("resources") || std::ranges::find(known, rule) != known.end();
    });
  };
  if (!wait_until(in_force)) give_up("the rules of {} are not in force", name);
  return file;
}

Path ControlPlane::write_kubeconfig(const std::string& name, const Json& user) const {
  const auto only = [](const char* key, const Json& value) {
    return Json::array({{{"name", "playground"}, {key, value}}});
  };
  const Json cluster = {{"server", url()},
                        {"certificate-authority-data", base64_encode(authority().certificate)}};
  const Json config = {
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", "playground"},
      {"clusters", only("cluster", cluster)},
      {"users", only("user", user)},
      {"contexts", only("context", {{"cluster", "playground"}, {"user", "playground"}})}};
  return folder().write(name + ".kubeconfig", config.dump(2));
}

Path ControlPlane::kubeconfig_through(const std::string& other_url) const {
  std::string config = read_text(kubeconfig());
  config.replace(config.find(url()), url().size(), other_url);
  return folder().write(url_escape(other_url) + ".kubeconfig", config);
}

void ControlPlane::clear() {
  // A controller may create a pod or two more before it hears that their owner is gone.
  const bool emptied = wait_until([&] {
    bool found = false;
    for (const char* plural : {"deployments", "statefulsets", "daemonsets", "replicasets"}) {
      found |= delete_everywhere(api(), "/apis/apps/v1", plural);
    }
    found |= delete_everywhere(api(), "/apis/batch/v1", "jobs");
    return !(delete_everywhere(api(), "/api/v1", "pods") || found);
  });
  if (!emptied) give_up("the workloads do not go away");
  for (const char* plural :
       {"nodes", "persistentvolumeclaims", "persistentvolumes", "configmaps", "events"}) {
    delete_everywhere(api(), "/api/v1", plural);
  }
  for (const char* plural :
       {"storageclasses", "csinodes", "csidrivers", "csistoragecapacities", "volumeattachments"}) {
    delete_everywhere(api(), "/apis/storage.k8s.io/v1", plural);
  }
  delete_everywhere(api(), "/apis/policy/v1", "poddisruptionbudgets");
  delete_everywhere(api(), "/apis/coordination.k8s.io/v1", "leases");
}

std::string ControlPlane::logs() const {
  std::string text;
  for (const auto* process :
       {&state_->etcd, &state_->api_server, &state_->scheduler, &state_->controller_manager}) {
    if (*process) text += (*process)->tail(5);
  }
  return text;
}

}  // namespace bellows::playground
