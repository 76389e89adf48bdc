#pragma once

#include "cloud/clusterapi/clusterapi.h"
#include "playground/capi/cluster_api.h"
#include "tests/cloud/contract.h"

namespace bellows::contract {

// Cluster API's CRDs on a real API server, with the playground's controllers.
class ClusterApiCloud : public Cloud {
 public:
  explicit ClusterApiCloud(const std::string& version = "v1beta2",
                           std::string kind = "MachineDeployment");

  std::unique_ptr<Provider> connect(EventLoop& loop, HttpClient& http) override;
  GroupId add_group(const std::string& name, int size) override;
  void delete_group(const std::string& name) override;
  void resize(const std::string& name, int size) override { capi.resize(name, size); }
  void fail_new_machines(const std::string& name) override;
  int size(const std::string& name) override { return capi.replicas(name); }
  std::map<std::string, std::string> machines(const std::string& name) override;

  GroupId add(const playground::MachineGroup& group);

  playground::ControlPlane& plane;
  playground::Kubelets kubelets;
  playground::ClusterApi capi;

  // For the next provider.
  ClusterSource source;
  clusterapi::Options options;

 private:
  std::string kind_;
  std::vector<std::unique_ptr<KubeClient>> clients_;
};

// One for each version, since a control plane serves only one. It starts on first use.
playground::ControlPlane& control_plane(const std::string& version);

}  // namespace bellows::contract
