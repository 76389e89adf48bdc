#include "tests/e2e/cluster_api.h"
#include "tests/e2e/usual_rules.h"

// What an operator sees and edits: rules, priorities, the status, events and metrics.
namespace bellows::playground {
namespace {

const std::string kConfigMaps = "/api/v1/namespaces/kube-system/configmaps/";
const std::string kWeb = "MachineDeployment/default/web";

class Operator : public OnClusterApi {
 protected:
  Bellows& start(Arguments more = {}) {
    more.insert(more.begin(), {"--cloud-provider=clusterapi", "--scan-interval=1s"});
    return start_bellows(std::move(more));
  }

  Finished command(Arguments arguments) {
    return run({bellows_binary(), std::move(arguments), {{"KUBECONFIG", plane.kubeconfig()}}});
  }

  void put_config(const std::string& name, const std::string& key, const std::string& text) {
    api.apply({{"apiVersion", "v1"},
               {"kind", "ConfigMap"},
               {"metadata", {{"name", name}, {"namespace", "kube-system"}}},
               {"data", {{key, text}}}});
  }

  void put_rules(std::string_view group, std::string_view settings) {
    put_config("bellows-groups", "rules",
               fmt::format("version: 1  # Mine.\ngroups:\n- name: {}\n  {}\n", group, settings));
  }

  std::string stored(const std::string& name, std::string_view key) {
    return std::string(text_at(api.find(kConfigMaps + name).value_or(Json()), {"data", key}));
  }
};

TEST_F(Operator, RulesApplyLiveAndOutlastABrokenEditAndARestart) {
  capi.add({.name = "web", .max = 1});
  Bellows& first = start();
  deploy(api, {.name = "shop", .replicas = 2, .cpu = "3"});
  EVENTUALLY(has_event("NotTriggerScaleUp", "max node group size reached"));

  put_rules(kWeb, "max: 3");
  EVENTUALLY(ready_pods(api) == 2);

  put_rules(kWeb, "max: many");
  EVENTUALLY(has_event("GroupRulesInvalid", "line 4: max is"));
  EVENTUALLY(status().contains("line 4: max is"));
  EXPECT_EQ(first.stop(), 0);

  const Finished listed = command({"groups", "--cloud-provider=clusterapi"});
  EXPECT_TRUE(listed.errors.contains("line 4")) << listed.errors;
  EXPECT_TRUE(listed.output.contains("rule 1")) << listed.output;

  start();
  scale(api, "shop", 4);
  EVENTUALLY(ready_pods(api) == 3);
  EXPECT_EQ(capi.replicas("web"), 3);
}

TEST_F(Operator, GroupsSetMakesAGroupManaged) {
  capi.add({.name = "web", .max = 0});
  const auto listed = [&] {
    const Finished groups = command({"groups", "--cloud-provider=clusterapi", "-o", "json"});
    return must(parse_json(groups.output)).at("groups").at(0);
  };
  const auto set = [&](Arguments more) {
    more.insert(more.begin(), {"groups", "set", "--cloud-provider=clusterapi"});
    return command(std::move(more));
  };
  EXPECT_EQ(listed()["managed"], false);
  EXPECT_TRUE(set({"web", "--max=2"}).errors.contains("did you mean " + kWeb));
  EXPECT_TRUE(set({kWeb, "--max=2"}).errors.contains("would not be managed"));
  EXPECT_TRUE(set({kWeb, "--min=1", "--max=2", "--dry-run"}).output.contains("max: 2"));
  EXPECT_TRUE(api.list(kConfigMaps + "?fieldSelector=metadata.name=bellows-groups").empty());

  start();
  EXPECT_EQ(set({kWeb, "--min", "1", "--max", "2"}).status, 0);
  EVENTUALLY(ready_nodes(api) == 1);
  EXPECT_EQ(listed()["settings"]["max"], (Json{{"value", "2"}, {"source", "rule 1"}}));

  put_rules(kWeb, "min: 1\n  max: 2");
  EXPECT_EQ(set({kWeb, "--min=3"}).status, 2);
  EXPECT_EQ(command({"groups", "set", kWeb, "--min=2"}).status, 0);
  EVENTUALLY(ready_nodes(api) == 2);
  EXPECT_TRUE(stored("bellows-groups", "rules").contains("# Mine."));
}

TEST_F(Operator, ThePriorityConfigMapIsObeyedLive) {
  const std::string name = "cluster-autoscaler-priority-expander";
  capi.add({.name = "cheap"});
  capi.add({.name = "dear", .memory = "64Gi"});
  put_config(name, "priorities", "10: [.*]\n50: [dear]");
  deploy(api, {.name = "shop", .cpu = "3"});
  start({"--expander=priority,least-waste"});
  EVENTUALLY(ready_pods(api) == 1);

  put_config(name, "priorities", "10: [.*]\n50: cheap");
  EVENTUALLY(has_event("PriorityConfigMapInvalid", "line 2"));
  scale(api, "shop", 2);
  EVENTUALLY(ready_pods(api) == 2);
  EXPECT_EQ(capi.replicas("dear"), 2);

  put_config(name, "priorities", "10: [.*]\n50: [cheap]");
  EVENTUALLY(!status().contains("line 2"));
  scale(api, "shop", 3);
  EVENTUALLY(ready_pods(api) == 3);
  EXPECT_EQ(capi.replicas("cheap"), 1);
}

TEST_F(Operator, EveryReportFollowsWithOnlyTheChartsPermissions) {
  capi.add({.name = "web", .min = 0, .max = 4});
  Arguments arguments = quick_scale_down();
  arguments.insert(arguments.end(),
                   {"--kubeconfig=" + plane.kubeconfig_with_rules("chart", kUsualRules).string(),
                    "--emit-per-nodegroup-metrics", "--debugging-snapshot-enabled"});
  Bellows& bellows = start(arguments);
  const auto metric = [&](const std::string& name) {
    return bellows.metric("cluster_autoscaler_" + name);
  };

  deploy(api, {.name = "shop", .replicas = 2, .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 2);
  EVENTUALLY(has_event("TriggeredScaleUp", "pod triggered scale-up: [{" + kWeb + " 0->"));
  EVENTUALLY(has_event("ScaledUpGroup", kWeb));
  EVENTUALLY(status().contains("cloudProviderTarget: 2") && status().contains("ready: 2"));
  EVENTUALLY(metric("nodes_count{state=\"ready\"") == 2);
  EXPECT_EQ(metric("scaled_up_nodes_total"), 2);
  EXPECT_EQ(metric("node_group_max_count"), 4);
  EXPECT_EQ(bellows.get("/health-check").body, "OK");
  const Json snapshot = must(parse_json(bellows.get("/snapshotz").body));
  EXPECT_EQ(snapshot.at("NodeList").size(), 2);
  EXPECT_EQ(snapshot.at("NodeList").at(0).at("Pods").size(), 1);
  EXPECT_TRUE(snapshot.at("TemplateNodes").contains(kWeb));

  // One small pod on each node, so that one has to be drained.
  for (const Json& node : nodes(api)) {
    const Json term{
        {"weight", 100},
        {"preference",
         {{"matchFields",
           {{{"key", "metadata.name"}, {"operator", "In"}, {"values", {name_of(node)}}}}}}}};
    Json pod;
    pod["spec"]["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
        Json::array({term});
    deploy(api, {.name = "on-" + name_of(node), .cpu = "100m", .pod = pod});
  }
  EVENTUALLY(ready_pods(api) == 4);
  scale(api, "shop", 0);
  EVENTUALLY(nodes(api).size() == 1 && ready_pods(api) == 2);
  EVENTUALLY(metric("scaled_down_nodes_total") == 1 && metric("evicted_pods_total") == 1);
  EVENTUALLY(!events(api, "ScaleDown").empty());

  EXPECT_EQ(bellows.stop(), 0);
  EXPECT_FALSE(status().contains("problems:")) << status();
  EXPECT_TRUE(stored("cluster-autoscaler-status", "bellows-memory").contains("learned"));
}

}  // namespace
}  // namespace bellows::playground
