#include "tests/arm_emulator/client.h"

namespace bellows::arm {
namespace {

using Lines = std::vector<std::string>;

struct Diary : Guests {
  void booted(const Machine& machine) override { lines.push_back("booted " + machine.node_name); }
  void halted(const Machine& machine) override { lines.push_back("halted " + machine.node_name); }
  void deleted(const Machine& machine) override { lines.push_back("deleted " + machine.node_name); }
  void notified(const Machine& machine, const std::string& event) override {
    lines.push_back(event + " " + machine.node_name);
  }

  Lines lines;
};

class Arm : public testing::Test, public Diary, public Client {
 protected:
  Arm() : Client({.page_size = 2, .guests = this}) {
    azure.add_pool({.name = "a", .capacity = 2, .spot = Spot::kDeallocate, .agent_pool = "one"});
    news();
  }

  Lines news() {
    azure.settle();
    return std::exchange(lines, {});
  }
};

TEST_F(Arm, LoweringTheCapacityDestroysMachines) {
  set_capacity("a", 3);
  EXPECT_EQ(news(), Lines{"booted a000002"});
  set_capacity("a", 1);
  EXPECT_EQ(news(), (Lines{"deleted a000002", "deleted a000001"}));
  ASSERT_EQ(azure.lost().size(), 2);
  EXPECT_EQ(azure.lost()[0].cause, Loss::kCapacityLowered);
  EXPECT_EQ(azure.writes("a").back().capacity, 1);
}

TEST_F(Arm, PagesLeadToEveryInstance) {
  set_capacity("a", 5);
  Lines seen;
  for (std::string next = sets + "/A/virtualMachines?$expand=instanceView"; !next.empty();) {
    const Json page = get(next);
    for (const Json& vm : page["value"])
      seen.push_back(vm["properties"]["instanceView"]["computerName"]);
    next = page.value("nextLink", "");
  }
  EXPECT_EQ(seen, (Lines{"a000000", "a000001", "a000002", "a000003", "a000004"}));
  EXPECT_EQ(azure.calls(Api::kListInstances).size(), 3);
}

TEST_F(Arm, AStockOutFailsOnlyTheMachinesBeyondTheStock) {
  azure.set_trouble("a", {.stock = 3});
  const Reply put = set_capacity("a", 4);
  EXPECT_EQ(news(), Lines{"booted a000002"});
  EXPECT_EQ(poll(put)["error"]["code"], "AllocationFailed");
  EXPECT_EQ(azure.vms("a")[3].provisioning, Provisioning::kFailed);
  EXPECT_EQ(azure.pool("a").capacity, 4);
}

TEST_F(Arm, QuotaRefusesTheWholeOrder) {
  azure.set_quota("lowPriorityCores", 100, 86);
  EXPECT_TRUE(set_capacity("a", 4).body.contains("Current Limit: 100, Current Usage: 94"));
  EXPECT_EQ(azure.pool("a").capacity, 2);
  EXPECT_EQ(set_capacity("a", 3).status, 200);
}

TEST_F(Arm, DeletesCanFailOrHang) {
  azure.set_trouble("a", {.failing_deletes = 1});
  const Reply failing = act("a", "delete", {"0"});
  EXPECT_EQ(news(), Lines{});
  EXPECT_EQ(poll(failing)["status"], "Failed");
  EXPECT_EQ(azure.pool("a").capacity, 2);

  azure.set_trouble("a", {.deletion_hangs = true});
  const Reply hanging = act("a", "delete", {"0"});
  EXPECT_EQ(news(), Lines{});
  EXPECT_EQ(poll(hanging)["status"], "InProgress");
  azure.set_trouble("a", {});
  EXPECT_EQ(news(), Lines{"deleted a000000"});
  EXPECT_EQ(poll(hanging)["status"], "Succeeded");
}

TEST_F(Arm, AnEvictedMachineCanBeStartedAgain) {
  azure.announce("a", "1", "Preempt");
  azure.evict("a", "1");
  act("a", "start", {"1"});
  EXPECT_EQ(news(), (Lines{"Preempt a000001", "halted a000001", "booted a000001"}));
}

TEST_F(Arm, AClusterStopsAndStarts) {
  azure.stop("", {.keeps_nodes = true});
  EXPECT_EQ(azure.provisioning_state("one"), "Stopping");
  EXPECT_EQ(news(), (Lines{"halted a000000", "halted a000001"}));
  EXPECT_EQ(send("PUT", cluster + "/agentPools/one", {{"properties", {{"count", 1}}}}).status, 400);

  azure.start("", {.capacities = {{"a", 1}}, .fails = true});
  EXPECT_EQ(news(), (Lines{"booted a000002"}));
  EXPECT_EQ(azure.provisioning_state(), "Failed");
}

TEST_F(Arm, TokensAndRolesAreChecked) {
  azure.grant_only({azure.node_group_scope()});
  EXPECT_EQ(send("GET", sets).status, 200);
  EXPECT_EQ(send("GET", cluster).status, 403);
  azure.revoke_tokens();
  EXPECT_EQ(send("GET", sets).status, 401);

  const Options& options = azure.options();
  const auto log_in = [&](const std::string& secret) {
    return azure.handle({"POST",
                         "/" + options.tenant + "/oauth2/v2.0/token",
                         {},
                         fmt::format("grant_type=client_credentials&scope=x%2F.default&"
                                     "client_id={}&client_secret={}",
                                     options.client_id, secret)});
  };
  EXPECT_EQ(log_in("wrong").status, 401);
  token = Json::parse(log_in(options.client_secret).body)["access_token"];
  EXPECT_EQ(send("GET", sets).status, 200);
}

TEST(ArmLimits, AScaleSetTakesTwelveUpdatesAtOnce) {
  Client client({.enforces_rate_limits = true});
  client.azure.add_pool({.name = "a"});
  for (int i = 1; i <= 12; ++i) ASSERT_EQ(client.set_capacity("a", i).status, 200);
  const Reply refused = client.set_capacity("a", 13);
  EXPECT_EQ(refused.status, 429);
  EXPECT_TRUE(refused.headers.contains("retry-after"));
}

}  // namespace
}  // namespace bellows::arm
