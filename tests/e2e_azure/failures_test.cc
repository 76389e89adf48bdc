#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

using Failures = OnAzure;

const std::vector<arm::Api> kReads = {arm::Api::kListScaleSets, arm::Api::kGetScaleSet,
                                      arm::Api::kListInstances, arm::Api::kListVms};

// No call follows a refusal of its kind before the Retry-After is over, but for one already sent.
void expect_patience(const std::vector<arm::Call>& calls, Duration wait) {
  for (std::size_t i = 0; i + 1 < calls.size(); ++i) {
    if (calls[i].status != 429) continue;
    EXPECT_GE(calls[i + 1].time - calls[i].time, wait) << calls[i + 1].request.target;
  }
}

TEST_F(Failures, NoCapacityIsWrittenUntilItHasBeenRead) {
  add({.name = "large", .capacity = 200, .tags = {{"max", "300"}}});
  need("large", 204);
  EVENTUALLY(running("large") == 200);
  azure.inject(arm::throttling(kReads, 2));

  Bellows& bellows = start();
  EVENTUALLY(azure.calls(arm::Api::kListScaleSets).size() >= 2);
  EXPECT_TRUE(azure.writes().empty());
  EXPECT_EQ(bellows.get("/health-check").status, 200);

  azure.clear_faults();
  EVENTUALLY(running("large") == 204);
  EXPECT_EQ(capacities_written("large"), Sizes{204});
  expect_patience(azure.calls(arm::Api::kListScaleSets), 2s);
}

TEST_F(Failures, ThrottledReadsAreWaitedOut) {
  add({.name = "work", .capacity = 2});
  need("work", 2);
  EVENTUALLY(running("work") == 2);
  Bellows& bellows = start_and_await({"--max-node-provision-time=2s"});

  azure.inject(arm::throttling(kReads, 4));
  EVENTUALLY(status().contains("throttl"));
  THROUGHOUT(kWhile, azure.writes().empty() && bellows.get("/health-check").status == 200);

  azure.clear_faults();
  need("work", 1);
  EVENTUALLY(azure.vms("work").size() == 1);
  EVENTUALLY(!status().contains("throttl"));
  expect_patience(azure.calls(arm::Api::kListScaleSets), 4s);
}

TEST_F(Failures, FailedDeletesDoNotWearDownTheSize) {
  add({.name = "work", .capacity = 20, .tags = {{"max", "30"}}});
  need("work", 19);
  EVENTUALLY(running("work") == 19);
  azure.set_trouble("work", {.failing_deletes = 1000});
  start();
  EVENTUALLY(azure.calls(arm::Api::kDeleteInstances).size() >= 3);

  // The spare node keeps its taint while a delete may yet take effect, and then takes no pod.
  need("work", 22);
  EVENTUALLY(running("work") == 22);
  EXPECT_GE(capacities_written("work").back(), 22);
  EXPECT_LE(capacities_written("work").back(), 23);
  EXPECT_GT(std::ranges::min(capacities_written("work")), 20);
}

TEST_F(Failures, ASoldOutPoolGivesWayToTheNext) {
  const std::map<std::string, arm::Trouble> stories = {
      {"tight", {.stock = 0, .stock_out_code = "OverconstrainedAllocationRequest"}},
      {"zonal", {.stock = 1, .stock_out_code = "ZonalAllocationFailed"}},
      {"bare", {.stock = 0, .stock_out_code = "AllocationFailed", .drops_failed_vms = true}}};
  for (const auto& [team, trouble] : stories) {
    add({.name = team + "-spot", .spot = arm::Spot::kDelete}, team);
    add({.name = team + "-regular"}, team);
    azure.set_trouble(team + "-spot", trouble);
    need(team, 3);
  }
  prefer(".*-spot", ".*-regular");
  Bellows& bellows = start({"--expander=priority"});

  // Far sooner than the 15 minutes that a node is given to arrive.
  EVENTUALLY(ready_pods(api) == 9);
  for (const auto& [team, trouble] : stories) {
    SCOPED_TRACE(team);
    EVENTUALLY(std::ssize(azure.vms(team + "-spot")) == trouble.stock);
    EVENTUALLY(has_event("ScaleUpFailed", trouble.stock_out_code) ||
               has_event("FailedToScaleUpGroup", trouble.stock_out_code));
    EVENTUALLY(status_of(team + "-spot").contains("backoff"));
    EXPECT_EQ(capacities_written(team + "-spot"), Sizes{3});
    EXPECT_EQ(capacity(team + "-regular"), 3 - *trouble.stock);
  }
  EXPECT_EQ(bellows.metric("cluster_autoscaler_failed_scale_ups_total"), stories.size());
}

TEST_F(Failures, MachinesThatNeverBecomeNodesAreReplacedElsewhere) {
  const std::map<std::string, arm::Trouble> stories = {{"broken", {.bootstrap_fails = true}},
                                                       {"silent", {.never_registers = true}},
                                                       {"stuck", {.creation_hangs = true}}};
  for (const auto& [team, trouble] : stories) {
    add({.name = team + "-bad",
         .tags = {{kTemplateTag + "autoscaling-options_maxnodeprovisiontime", "2s"}}},
        team);
    add({.name = team + "-good"}, team);
    azure.set_trouble(team + "-bad", trouble);
    need(team, 1);
  }
  prefer(".*-bad", ".*-good");
  start({"--expander=priority"});
  for (const auto& [team, trouble] : stories) {
    SCOPED_TRACE(team);
    EVENTUALLY(running(team) == 1 && azure.vms(team + "-bad").empty());
    EXPECT_EQ(capacities_written(team + "-bad"), Sizes{1});
  }
}

TEST_F(Failures, AMachineStuckInDeletionHoldsNothingUp) {
  add({.name = "work", .capacity = 2});
  need("work", 1);
  EVENTUALLY(running("work") == 1);
  azure.set_trouble("work", {.deletion_hangs = true});
  start();
  EVENTUALLY(!azure.lost().empty());

  need("work", 3);
  EVENTUALLY(running("work") == 3);
  azure.set_trouble("work", {});
  EVENTUALLY(azure.vms("work").size() == 3);
  EXPECT_EQ(azure.lost().size(), 1);
}

TEST_F(Failures, ADeleteUnderWayCountsOnceAgainstTheMinimum) {
  add({.name = "work", .capacity = 3, .tags = {{"min", "1"}}});
  const Json slow = {{"metadata", {{"annotations", {{kStopAfter, "1s"}}}}},
                     {"spec", {{"tolerations", Json::array({{{"operator", "Exists"}}})}}}};
  deploy(api, {.name = "work", .replicas = 2, .pod = slow});
  EVENTUALLY(running("work") == 2);
  azure.set_trouble("work", {.deletion_hangs = true});
  start();
  EVENTUALLY(azure.lost().size() == 2 || !events(api, "ScaleDownFailed").empty());
  EXPECT_EQ(events(api, "ScaleDownFailed"), std::vector<std::string>());
}

// The parameter says whether the identity may read the subscription's usage.
class Quota : public OnAzure, public testing::WithParamInterface<bool> {};

TEST_P(Quota, WhatFitsIsTakenAndTheRestGoesElsewhere) {
  if (!GetParam()) azure.grant_only({azure.node_group_scope()});
  azure.set_quota("standardDSv5Family", 1000, 986);
  azure.set_quota("standardFSv2Family", 1000, 986);
  add({.name = "first", .size = "Standard_D8s_v5"}, "split");
  add({.name = "second", .size = "Standard_D8as_v5"}, "split");
  add({.name = "alone", .size = "Standard_F8s_v2"});
  need("split", 8, "7");
  need("alone", 8, "7");
  prefer("first", "second|alone");
  start({"--expander=priority"});

  EVENTUALLY(running("split") == 8 && running("alone") == 1);
  EXPECT_EQ(capacity("first"), 1);
  EXPECT_EQ(capacity("second"), 7);
  EVENTUALLY(has_event("NotTriggerScaleUp", "standardFSv2Family"));
  EXPECT_LE(azure.writes("first").size(), GetParam() ? 1 : 2);
  EXPECT_LE(azure.writes("alone").size(), GetParam() ? 1 : 2);
}

INSTANTIATE_TEST_SUITE_P(UsageIsReadable, Quota, testing::Bool());

}  // namespace
}  // namespace bellows::playground
