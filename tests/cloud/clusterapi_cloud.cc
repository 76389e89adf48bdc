#include "tests/cloud/clusterapi_cloud.h"

#include <algorithm>

namespace bellows::contract {

using namespace playground;

ControlPlane& control_plane(const std::string& version) {
  static std::map<std::string, ControlPlane> planes;
  return planes.try_emplace(version, ControlPlaneOptions{.scheduler = false, .controllers = {}})
      .first->second;
}

ClusterApiCloud::ClusterApiCloud(const std::string& version, std::string kind)
    : plane(control_plane(version)),
      kubelets(plane.kubeconfig()),
      capi(plane, kubelets, {.version = version}),
      source{.kubeconfig = plane.kubeconfig()},
      kind_(std::move(kind)) {
  plane.clear();
}

std::unique_ptr<Provider> ClusterApiCloud::connect(EventLoop&, HttpClient& http) {
  clients_.push_back(must(KubeClient::connect(http, source)));
  return must(clusterapi::make_provider(http, *clients_.back(), options));
}

GroupId ClusterApiCloud::add(const MachineGroup& group) {
  capi.add(group);
  const auto has_joined = [](const Json& m) {
    return !value_at(m, {"status", "nodeRef"}).is_null();
  };
  const bool is_running = wait_until([&] {
    if (group.pool_machines) {
      return std::ranges::count_if(capi.machines(group.name), has_joined) == group.replicas;
    }
    const Json pool = plane.api().get(capi.path(group.name));
    return std::ssize(items_at(pool, {"spec", "providerIDList"})) == group.replicas;
  });
  if (!is_running) give_up("the Machines of {} do not join", group.name);
  return GroupId(fmt::format("{}/default/{}", group.kind, group.name));
}

GroupId ClusterApiCloud::add_group(const std::string& name, int size) {
  return add({.name = name, .kind = kind_, .replicas = size});
}

void ClusterApiCloud::delete_group(const std::string& name) { plane.api().remove(capi.path(name)); }
void ClusterApiCloud::fail_new_machines(const std::string& name) {
  capi.set_boot(name, Boot::kFails);
}

std::map<std::string, std::string> ClusterApiCloud::machines(const std::string& name) {
  std::map<std::string, std::string> found;
  for (const Json& machine : capi.machines(name)) {
    if (!value_at(machine, {"metadata", "deletionTimestamp"}).is_null()) continue;
    found[name_of(machine)] = text_at(machine, {"spec", "providerID"});
  }
  return found;
}

namespace {

CloudMaker maker(const std::string& version, const std::string& kind) {
  return {kind + "_" + version, [=] { return std::make_unique<ClusterApiCloud>(version, kind); }};
}

INSTANTIATE_TEST_SUITE_P(ClusterApi, Contract,
                         testing::Values(maker("v1beta2", "MachineDeployment"),
                                         maker("v1beta2", "MachineSet"),
                                         maker("v1beta2", "MachinePool"),
                                         maker("v1beta1", "MachineDeployment")),
                         cloud_name);

}  // namespace
}  // namespace bellows::contract
