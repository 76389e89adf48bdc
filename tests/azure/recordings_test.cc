#include "base/text.h"
#include "cloud/azure/errors.h"
#include "cloud/azure/operation.h"
#include "net/file.h"
#include "tests/azure/rig.h"

namespace bellows::azure {
namespace {

const std::string kData = BELLOWS_SOURCE_DIR "/../shared/data/azure/";

class Recordings : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kData)) GTEST_SKIP() << "needs " << kData;
  }

  static HttpResponse response(const std::string& name, std::size_t index = 0) {
    const Json file = parse_json(read_file(kData + name + ".json").value()).value();
    const Json& reply = (file.is_array() ? file.at(index) : file).at("response");
    return {reply.at("status").get<int>(), strings_at(reply, {"headers"}),
            to_text(value_at(reply, {"body"}))};
  }
  static Json body(const std::string& name, std::size_t index = 0) {
    return parse_json(response(name, index).body).value();
  }
  static Json first(const std::string& name) { return body(name).at("value").at(0); }
};

TEST_F(Recordings, ScaleSets) {
  const Definition set = parse_scale_set(first("arm/vmss-list"));
  EXPECT_EQ(set, parse_scale_set(body("arm/vmss-get")));
  EXPECT_EQ(set.size, "Standard_D2s_v3");
  EXPECT_EQ(set.capacity, 1);
  EXPECT_EQ(set.etag, "\"1\"");
  EXPECT_EQ(set.os_disk_gib, 127);
  EXPECT_TRUE(set.is_windows);

  const Definition engine = parse_scale_set(first("arm/vmss-list-aks-engine"));
  EXPECT_EQ(engine.kind, PoolKind::kUniform);
  EXPECT_EQ(engine.agent_pool, "linuxpool");
  EXPECT_FALSE(engine.is_aks);
  EXPECT_TRUE(parse_scale_set(body("arm/vmss-set-capacity-sequence")).overprovisions);
}

TEST_F(Recordings, Machines) {
  for (const char* name : {"arm/vmss-vm-list", "arm/vmss-vm-list-aks-engine",
                           "arm-composed/vmss-vm-list-instance-view"}) {
    const Vm vm = parse_vm(first(name));
    EXPECT_EQ(vm.instance_id, "0");
    EXPECT_EQ(vm.provisioning, "succeeded");
    EXPECT_TRUE(vm.provider_id.starts_with("azure:///subscriptions/"));
  }
  EXPECT_EQ(parse_vm(first("arm/vm-list")).instance_id, "testResource");
  EXPECT_EQ(parse_vm({{"properties", {{"instanceView", body("arm/vmss-vm-instance-view")}}}}).power,
            "running");
}

TEST_F(Recordings, Operations) {
  for (const char* name :
       {"arm/vmss-set-capacity-sequence", "arm/vmss-delete-instances-sequence"}) {
    EXPECT_FALSE(outcome_of(body(name, 1)));
    EXPECT_TRUE(succeeded(outcome_of(body(name, 2)).value()));
  }
  EXPECT_FALSE(outcome_of(body("arm/managed-cluster-start-polls", 0)));
  EXPECT_TRUE(succeeded(outcome_of(body("arm/managed-cluster-start-polls", 1)).value()));
  EXPECT_TRUE(succeeded(outcome_of(body("arm/aks-operation-succeeded-with-error")).value()));
  EXPECT_TRUE(failed_with(ErrorKind::kOutOfStock,
                          outcome_of(body("arm-composed/operation-failed-allocation")).value()));
  EXPECT_TRUE(
      refused_for(outcome_of(body("arm/operation-failed-deployment")).value(), "DeploymentFailed"));
  EXPECT_FALSE(response("arm/agent-pool-delete-machines").header("location").empty());
}

TEST_F(Recordings, Errors) {
  EXPECT_EQ(error_of(response("arm/error-400-instance-id")).kind, ErrorKind::kInvalid);
  EXPECT_EQ(error_of(response("arm/error-404-resource")).kind, ErrorKind::kNotFound);
  EXPECT_EQ(error_of(response("arm/error-404-resource-group")).code, "ResourceGroupNotFound");
  EXPECT_EQ(error_of(response("arm/error-412-etag")).kind, ErrorKind::kConflict);
  EXPECT_EQ(error_of(response("arm/error-429-compute")).kind, ErrorKind::kThrottled);
  EXPECT_EQ(error_of(response("arm/error-429-compute")).code, "OperationNotAllowed");
  const Error quota = error_of(response("arm-composed/error-409-quota"));
  EXPECT_EQ(quota.kind, ErrorKind::kQuota);
  EXPECT_EQ(remaining_in(quota.message), 0);
}

TEST_F(Recordings, ClustersAndPools) {
  const ManagedCluster running = parse_cluster(body("arm/managed-cluster-running"));
  EXPECT_EQ(restraint_of(running.state, &running.pools.at(0)).hold, Hold::kNone);
  EXPECT_EQ(running.pools[0].max_pods, 250);
  EXPECT_EQ(parse_cluster(first("arm/managed-cluster-list-paged")).pools.size(), 1);
  EXPECT_EQ(
      restraint_of(parse_cluster(body("arm-composed/managed-cluster-stopped")).state, nullptr).hold,
      Hold::kStopped);

  const auto pool = [](const Json& json) {
    return parse_agent_pool("p", json.at("properties"), "eastus");
  };
  const AgentPool stopping = pool(body("arm/agent-pool-stop"));
  EXPECT_EQ(restraint_of(running.state, &stopping).reason, "the AKS pool p is stopping");
  EXPECT_TRUE(pool(first("arm/agent-pools-list")).sizes.empty());
  const AgentPool vms = pool(body("arm/agent-pool-virtual-machines"));
  EXPECT_EQ(vms.sizes.at(1).name, "p/Standard_D2_v3");
  EXPECT_EQ(vms.sizes.at(1).capacity, 2);
  EXPECT_EQ(parse_taint(vms.taints.at(0)).value().value.str(), "Value1");
}

TEST_F(Recordings, TheBuiltInTableAgreesWithItsSources) {
  const Json skus = body("arm/resource-skus-eastus");
  int restricted = 0;
  for (const Json& sku : skus.at("value")) {
    const VmSize listed = parse_sku(sku).value();
    EXPECT_EQ(built_in_size(listed.name).value().usable_vcpus, listed.usable_vcpus) << listed.name;
    EXPECT_EQ(built_in_size(listed.name).value().memory_gib, listed.memory_gib) << listed.name;
    restricted += listed.is_restricted ? 1 : 0;
  }
  EXPECT_GT(restricted, 0);

  const std::string table = read_file(kData + "vm-sizes.csv").value();
  for (const auto line : split(trim(table), '\n')) {
    const auto cells = split(line, ',');
    if (cells[0] == "name") continue;
    const VmSize size = built_in_size(cells[0]).value();
    EXPECT_EQ(size.usable_vcpus, parse_integer(cells[3]).value()) << line;
    EXPECT_NEAR(size.memory_gib, parse_number(cells[4]).value(), 0.01) << line;
    EXPECT_EQ(size.is_arm, cells[7] == "arm64") << line;
  }
}

}  // namespace
}  // namespace bellows::azure
