#include <filesystem>
#include <fstream>
#include <set>

#include "tests/arm_emulator/client.h"

namespace bellows::arm {
namespace {

const std::filesystem::path kRecordings = BELLOWS_SOURCE_DIR "/../shared/data/azure";

using Shape = std::set<std::string>;

// Every leaf, as "/value/[]/sku/capacity: number".
void add_leaves(const Json& value, const std::string& path, Shape& leaves) {
  if (value.is_primitive()) {
    leaves.insert(fmt::format("{}: {}", path, value.type_name()));
    return;
  }
  for (const auto& [key, child] : value.items()) {
    add_leaves(child, path + "/" + (value.is_array() ? "[]" : key), leaves);
  }
}

Json recorded(const std::string& file, int index = 0) {
  const Json all = Json::parse(std::ifstream(kRecordings / (file + ".json")));
  return (all.is_array() ? all.at(index) : all).at("response");
}

// The emulator leaves out much, but it may invent nothing beyond `unrecorded`, and it must keep the
// status, the headers that lead somewhere, and the outline of the body.
void expect_like(const Reply& ours, const Json& theirs, std::vector<std::string> unrecorded = {}) {
  EXPECT_EQ(ours.status, theirs.at("status"));
  for (const char* header : {"etag", "azure-asyncoperation", "location", "retry-after"}) {
    if (!theirs.value("headers", Json::object()).contains(header)) continue;
    EXPECT_TRUE(ours.headers.contains(header)) << header;
  }
  ASSERT_EQ(ours.body.empty(), !theirs.contains("body"));
  if (ours.body.empty()) return;

  Shape real;
  Shape emulated;
  add_leaves(theirs.at("body"), "", real);
  add_leaves(Json::parse(ours.body), "", emulated);
  unrecorded.emplace_back("linuxConfiguration");  // The recorded machines run Windows.
  for (const std::string& leaf : emulated) {
    const auto excuses = [&](const std::string& part) { return leaf.contains(part); };
    EXPECT_TRUE(real.contains(leaf) || std::ranges::any_of(unrecorded, excuses))
        << "extra " << leaf;
  }
  for (const std::string& leaf : real) {
    const bool is_outline = std::ranges::count(leaf, '/') <= (leaf.starts_with("/value") ? 3 : 1);
    EXPECT_TRUE(!is_outline || leaf.ends_with("null") || emulated.contains(leaf)) << "no " << leaf;
  }
}

class Recordings : public testing::Test, public Client {
 protected:
  void SetUp() override {
    if (!exists(kRecordings)) GTEST_SKIP() << "needs the recorded ARM replies in " << kRecordings;
    azure.add_pool({.name = "set", .capacity = 7});
  }
};

TEST_F(Recordings, ScaleSetsAndMachines) {
  expect_like(send("GET", sets), recorded("arm/vmss-list"));
  expect_like(send("GET", sets + "/set"), recorded("arm/vmss-get"));
  const std::string instances = sets + "/set/virtualMachines";
  expect_like(send("GET", instances), recorded("arm/vmss-vm-list"));
  expect_like(send("GET", instances + "?$expand=instanceView"),
              recorded("arm-composed/vmss-vm-list-instance-view"));

  Json view = recorded("arm/vmss-vm-instance-view");
  for (const char* unmodelled : {"placementGroupId", "platformUpdateDomain", "platformFaultDomain",
                                 "osName", "osVersion", "hyperVGeneration"}) {
    view["body"].erase(unmodelled);
  }
  expect_like(send("GET", instances + "/0/instanceView"), view);
  EXPECT_EQ(get(instances + "/0/instanceView")["statuses"][1], view["body"]["statuses"][1]);

  azure.add_pool({.name = "flex", .kind = PoolKind::kFlexible, .capacity = 1});
  expect_like(send("GET", compute + "/virtualMachines"), recorded("arm/vm-list"),
              {"virtualMachineScaleSet"});
}

TEST_F(Recordings, SettingTheCapacity) {
  const std::string file = "arm/vmss-set-capacity-sequence";
  const std::vector<std::string> newer = {"etag", "orchestrationMode", "upgradePolicy",
                                          "virtualMachineProfile"};
  const Reply put =
      send("PUT", sets + "/set", {{"location", "eastus"}, {"sku", {{"capacity", 4}}}});
  expect_like(put, recorded(file, 0), newer);
  EXPECT_EQ(Json::parse(put.body)["properties"]["provisioningState"],
            recorded(file, 0)["body"]["properties"]["provisioningState"]);
  for (const int step : {1, 2}) {
    expect_like(send("GET", put.headers.at("azure-asyncoperation")), recorded(file, step));
    EXPECT_EQ(poll(put)["status"], recorded(file, step)["body"]["status"]);
    azure.settle();
  }
  expect_like(send("GET", sets + "/set"), recorded(file, 3), newer);
}

TEST_F(Recordings, DeletingInstances) {
  const std::string file = "arm/vmss-delete-instances-sequence";
  const Reply post = act("set", "delete", {"5", "6"});
  expect_like(post, recorded(file, 0));
  expect_like(send("GET", post.headers.at("azure-asyncoperation")), recorded(file, 1));
  azure.settle();
  expect_like(send("GET", post.headers.at("azure-asyncoperation")), recorded(file, 2));
  expect_like(send("GET", post.headers.at("location")), recorded(file, 3));
}

TEST_F(Recordings, Errors) {
  const auto expect_error = [](const Reply& ours, const std::string& file) {
    SCOPED_TRACE(file);
    const Json theirs = recorded(file);
    expect_like(ours, theirs);
    const Json::json_pointer code(theirs["body"].contains("error") ? "/error/code" : "/code");
    EXPECT_EQ(Json::parse(ours.body).at(code), theirs["body"].at(code));
  };
  expect_error(send("GET", sets + "/set/virtualMachines/0notfound"), "arm/error-400-instance-id");
  expect_error(send("GET", sets + "/other"), "arm/error-404-resource");
  expect_error(
      send("GET", azure.node_group_scope() + "x/providers/Microsoft.Compute/virtualMachines"),
      "arm/error-404-resource-group");
  expect_error(send("PUT", sets + "/set", {{"location", "eastus"}}, {{"if-match", "invalid"}}),
               "arm/error-412-etag");

  azure.set_trouble("set", {.stock = 0, .stock_out_code = "ZonalAllocationFailed"});
  const Reply put = set_capacity("set", 8);
  azure.settle();
  expect_error(send("GET", put.headers.at("azure-asyncoperation")),
               "arm-composed/operation-failed-allocation");

  azure.set_quota("standardDSv5Family", 32);
  expect_error(set_capacity("set", 9), "arm-composed/error-409-quota");
  azure.inject(throttling({}, 1200));
  expect_error(send("GET", sets), "arm/error-429-compute");
}

TEST_F(Recordings, Skus) {
  Json ours = get("/subscriptions/" + azure.options().subscription +
                  "/providers/Microsoft.Compute/skus?$filter=location%20eq%20'eastus'");
  expect_like({.body = ours.dump()}, recorded("arm/resource-skus-eastus"));

  const auto find = [](const Json& list, const std::string& name) {
    return *std::ranges::find(list, name,
                              [](const Json& item) -> std::string { return item["name"]; });
  };
  const Json real = find(recorded("arm/resource-skus-eastus")["body"]["value"], "Standard_D4s_v3");
  const Json emulated = find(ours["value"], "Standard_D4s_v3");
  EXPECT_EQ(emulated["family"], real["family"]);
  for (const Json& capability : emulated["capabilities"]) {
    EXPECT_EQ(capability, find(real["capabilities"], capability["name"]));
  }
}

TEST_F(Recordings, ManagedCluster) {
  azure.add_pool({.name = "aks-one-vmss", .capacity = 3, .agent_pool = "one"});
  const std::vector<std::string> optional = {"enableAutoScaling", "eTag"};
  expect_like(send("GET", cluster), recorded("arm/managed-cluster-running"), optional);

  send("POST", cluster + "/stop");
  azure.settle();
  const Json stopped = recorded("arm-composed/managed-cluster-stopped");
  expect_like(send("GET", cluster), stopped, optional);
  EXPECT_EQ(get(cluster)["properties"]["powerState"], stopped["body"]["properties"]["powerState"]);

  const std::string file = "arm/managed-cluster-start-polls";
  const Reply start = send("POST", cluster + "/start");
  expect_like(send("GET", start.headers.at("azure-asyncoperation")), recorded(file, 0));
  azure.settle();
  expect_like(send("GET", start.headers.at("azure-asyncoperation")), recorded(file, 1));
  expect_like(send("GET", start.headers.at("location")), recorded(file, 2));
}

TEST_F(Recordings, AgentPools) {
  azure.add_pool({.name = "vms/Standard_D2s_v3",
                  .kind = PoolKind::kVirtualMachines,
                  .capacity = 2,
                  .node_labels = {{"key1", "val1"}},
                  .node_taints = {"Key1=Value1:NoSchedule"}});
  // The published examples are sparse; these fields are in the recorded cluster or other examples.
  const std::vector<std::string> elsewhere = {"osDisk", "scaleDownMode",     "powerState",
                                              "/mode:", "enableAutoScaling", "eTag"};
  const std::string pool = cluster + "/agentPools/vms";
  expect_like(send("PUT", pool, get(pool)), recorded("arm/agent-pool-virtual-machines"), elsewhere);
  expect_like(send("POST", pool + "/deleteMachines",
                   {{"machineNames", Json::array({azure.vms("vms/Standard_D2s_v3")[0].name})}}),
              recorded("arm/agent-pool-delete-machines"));
}

}  // namespace
}  // namespace bellows::arm
