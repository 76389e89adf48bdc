#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "playground/cluster/api.h"
#include "playground/host/certificates.h"
#include "playground/host/process.h"

namespace bellows::playground {

struct ControlPlaneOptions {
  bool scheduler = true;
  Json scheduler_config = Json::object();  // Merged into its KubeSchedulerConfiguration.
  Arguments scheduler_arguments;

  // kube-controller-manager runs these, or is not started. The stand-in kubelets do the work of
  // the node life-cycle controller and the pod collector.
  std::vector<std::string> controllers = {"deployment",  "replicaset", "daemonset",
                                          "statefulset", "job",        "disruption"};

  Arguments api_server_arguments;

  // Called with etcd's URL before the API server first starts.
  std::function<void(const std::string&)> fill_etcd;
};

// Real etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback, with TLS and
// RBAC. A start costs some seconds of CPU, so tests share one and `clear` it.
class ControlPlane {
 public:
  explicit ControlPlane(ControlPlaneOptions options = {});
  ~ControlPlane();

  // As an administrator.
  Api& api();
  const Path& kubeconfig() const;
  const std::string& admin_token() const;
  Finished kubectl(Arguments arguments) const;

  std::string url() const;  // "https://127.0.0.1:41234"
  int port() const;
  const KeyPair& authority() const;  // Signs the server, and any client that it should trust.
  Path authority_file() const;
  const TempFolder& folder() const;

  // A token of a service account, which is created if need be.
  std::string service_account_token(const std::string& name,
                                    const std::string& space = "kube-system");

  // Makes these ClusterRole rules, a YAML list, all that a service account of kube-system may do.
  // Returns a kubeconfig for it.
  Path kubeconfig_with_rules(const std::string& name, std::string_view rules);

  // A kubeconfig for this server with the given `user` entry, such as {"token": "..."}.
  Path write_kubeconfig(const std::string& name, const Json& user) const;

  // The administrator's kubeconfig, for a relay or a proxy at this URL.
  Path kubeconfig_through(const std::string& other_url) const;

  // Kills it. It comes back on the same port with the same data.
  void stop_api_server();
  void start_api_server();
  void stop_etcd();
  void start_etcd();

  // Deletes Nodes, storage, and the workloads, budgets, events, ConfigMaps and Leases of every
  // namespace. Namespaces, RBAC and custom resources stay.
  void clear();

  std::string logs() const;  // The last lines of each program.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::playground
