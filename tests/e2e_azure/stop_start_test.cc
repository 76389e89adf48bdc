#include <csignal>

#include <absl/strings/str_replace.h>

#include "playground/host/relay.h"
#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

class StopStart : public OnAzure {
 protected:
  // The next test needs the API server, however this one ended.
  void TearDown() override {
    if (!api.request("GET", "/version")) plane.start_api_server();
    OnAzure::TearDown();
  }

  // Always the same file.
  std::string kubeconfig_for(const std::string& url) {
    const std::string text = read_text(plane.kubeconfig());
    return plane.folder().write("moving.kubeconfig",
                                absl::StrReplaceAll(text, {{plane.url(), url}}));
  }

  void await_aks(const std::string& agent_pool = "", const std::string& state = "Succeeded") {
    EVENTUALLY(azure.provisioning_state(agent_pool) == state);
  }
};

struct Story {
  std::string name;
  bool runs_outside = false;
  bool sees_cluster = false;
  arm::Stop stop;
  bool start_fails = false;

  // Otherwise its old address dies and it has a new one. The scheduler waits longer after each
  // restart, so there is only one.
  bool restarts_api_server = false;
};

class ClusterStop : public StopStart, public testing::WithParamInterface<Story> {};

TEST_P(ClusterStop, TheMinimumIsRestoredExactlyAndScalingResumes) {
  const Story& story = GetParam();
  if (!story.sees_cluster) azure.grant_only({azure.node_group_scope()});
  const arm::Tags bounds = {{"min", "2"}, {"max", "3"}};
  const auto pools = {"empty", "refilling", "wanted"};
  for (const char* name : pools) {
    add({.name = name, .capacity = 2, .tags = bounds, .agent_pool = name});
  }
  std::optional<Relay> old_address(plane.port());
  const std::string old_url =
      story.restarts_api_server ? plane.url() : "https://" + old_address->address();
  const Arguments patient = {"--scale-down-unready-time=20m",
                             "--kubeconfig=" + kubeconfig_for(old_url)};
  Bellows* bellows = &start_and_await(patient);

  azure.stop("", story.stop);
  await_aks();
  for (const char* name : pools) EVENTUALLY(status_of(name).contains("stopped"));
  EVENTUALLY(ready_nodes(api) == 0);
  if (!story.runs_outside) bellows->signal(SIGKILL);
  if (story.restarts_api_server) plane.stop_api_server();
  old_address.reset();
  if (story.runs_outside) THROUGHOUT(2s, bellows->get("/health-check").status == 200);

  // The start lasts as long as the machines of one pool take.
  azure.set_trouble("refilling", {.creation_hangs = true});
  azure.start("", {.capacities = {{"empty", 0}, {"wanted", 0}}, .fails = story.start_fails});
  if (story.restarts_api_server) plane.start_api_server();
  kubeconfig_for(plane.url());
  need("wanted", 5);
  if (!story.runs_outside) bellows = &start(patient);
  if (story.sees_cluster) {
    EVENTUALLY(status_of("empty").contains("starting"));
    THROUGHOUT(2s, azure.writes().empty());
  } else {
    EVENTUALLY(capacity("empty") == 2);
  }
  azure.set_trouble("refilling", {});
  await_aks("", story.start_fails ? "Failed" : "Succeeded");

  EVENTUALLY(running("wanted") == 3 && ready_nodes(api) == 7);
  EVENTUALLY(!status().contains("unhealthy") && !status().contains("stopped"));
  EXPECT_EQ(capacities_written("empty"), Sizes{2});
  EXPECT_EQ(capacities_written("refilling"), Sizes{});
  EXPECT_EQ(std::ranges::max(capacities_written("wanted")), 3);
  EXPECT_TRUE(azure.calls(arm::Api::kDeleteInstances).empty());
  EXPECT_EQ(bellows->get("/health-check").status, 200);
}

INSTANTIATE_TEST_SUITE_P(
    Stories, ClusterStop,
    testing::Values(Story{"InsideAfterAFailedStart", false, true, {}, true},
                    Story{
                        "InsideWithoutAccessAmongStaleNodes", false, false, {.keeps_nodes = true}},
                    Story{"OutsideAmongStaleNodes", true, true, {.keeps_nodes = true}, false, true},
                    Story{"OutsideWithoutAccessAtANewAddress", true, false}),
    [](const auto& story) { return story.param.name; });

TEST_F(StopStart, TimeSpentStoppedDoesNotCountAgainstANode) {
  add({.name = "work", .capacity = 5, .agent_pool = "work"});
  start_and_await({"--scale-down-unneeded-time=10m", "--scale-down-unready-time=2s"});

  azure.stop("work", {.deallocates = true});
  EVENTUALLY(ready_nodes(api) == 0 && status_of("work").contains("stopped"));
  THROUGHOUT(kWhile, azure.writes().empty());

  // The machines come back, and their kubelets are slow to.
  azure.set_trouble("work", {.never_registers = true});
  azure.start("work");
  EVENTUALLY(!status_of("work").contains("stopped"));
  THROUGHOUT(kWhile, azure.writes().empty() && !status().contains("unhealthy"));
}

TEST_F(StopStart, APoolThatAnotherEmptiesStaysEmptyUntilResizedOrReleased) {
  azure.grant_only({azure.node_group_scope()});
  const arm::Tags bounds = {{"min", "2"}};
  add({.name = "released", .capacity = 2, .tags = bounds, .agent_pool = "released"});
  add({.name = "resized", .capacity = 2, .tags = bounds, .agent_pool = "resized"});
  add({.name = "found", .tags = bounds, .agent_pool = "found"});
  start_and_await();
  EVENTUALLY(machines("found") == 2);

  for (const char* pool : {"released", "resized"}) azure.resize(pool, 0);
  EVENTUALLY(status_of("released").contains("stopwhenemptied"));
  need("released", 1);
  THROUGHOUT(kWhile, azure.writes("released").empty() && azure.writes("resized").empty());

  azure.resize("resized", 1);
  azure.edit_pool("released", [](arm::Pool& pool) {
    pool.tags[kTemplateTag + "autoscaling-options_stopwhenemptied"] = "false";
  });
  EVENTUALLY(machines("released") == 2 && machines("resized") == 2);
  EXPECT_EQ(capacities_written("resized"), Sizes{2});
}

}  // namespace
}  // namespace bellows::playground
