#pragma once

#include "tests/cloud/clusterapi_cloud.h"
#include "tests/cloud/proxy.h"

// Runs the provider until a condition holds, and ends the test if it never does.
#define REPORTED(...) ASSERT_TRUE(driver.until([&] { return __VA_ARGS__; })) << #__VA_ARGS__

namespace bellows::contract {

inline const std::string kMark = "cluster.x-k8s.io/delete-machine";

class ClusterApiTest : public testing::Test {
 protected:
  using Names = std::set<std::string>;

  explicit ClusterApiTest(const std::string& version = "v1beta2") : cloud(version) {}
  void TearDown() override { driver.provider.reset(); }

  Driver::Connect connect() { return std::bind_front(&Cloud::connect, &cloud); }
  [[nodiscard]] bool start() { return driver.start(connect()); }

  [[nodiscard]] bool start_behind_proxy() {
    cloud.source = {.server = proxy.emplace(cloud.plane).url()};
    return start();
  }

  std::string machine_path(const Symbol& name) const {
    return capi.collection("machines") + "/" + name.str();
  }

  void mark(const Symbol& machine, const Json& value) {
    api.patch(machine_path(machine), {{"metadata", {{"annotations", {{kMark, value}}}}}});
  }

  // Of the Machines that are not being deleted.
  Names marked(const std::string& group) {
    Names names;
    for (const Json& machine : capi.machines(group)) {
      if (value_at(machine, {"metadata", "deletionTimestamp"}).is_null() &&
          !value_at(machine, {"metadata", "annotations", kMark}).is_null()) {
        names.insert(playground::name_of(machine));
      }
    }
    return names;
  }

  std::vector<InstanceId> survivors(const std::string& group) {
    std::vector<InstanceId> names;
    for (const auto& [name, provider_id] : cloud.machines(group)) names.emplace_back(name);
    return names;
  }

  // Takes the group away from the stand-in controllers, or gives it back, as if they were down.
  void set_controlled(const std::string& group, bool controlled) {
    const Json label = controlled ? Json(group) : Json();
    api.patch(capi.path(group), {{"metadata", {{"labels", {{playground::kGroupLabel, label}}}}}});
  }

  Driver driver;
  ClusterApiCloud cloud;
  playground::ClusterApi& capi = cloud.capi;
  playground::Api& api = cloud.plane.api();
  std::optional<Proxy> proxy;
};

// For what differs between the versions.
class EachVersion : public ClusterApiTest, public testing::WithParamInterface<const char*> {
 protected:
  EachVersion() : ClusterApiTest(GetParam()) {}
};

}  // namespace bellows::contract
