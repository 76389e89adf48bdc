#include <gtest/gtest.h>

#include "base/text.h"
#include "daemon/config/rules.h"
#include "net/encoding.h"
#include "tests/install/manifests.h"

namespace bellows::playground {
namespace {

// A definition whose addon has these further members.
Json definition(const std::string& members = "{}") {
  Json cluster = Json::parse(R"({"properties": {
    "agentPoolProfiles": [{"name": "web", "count": 2}, {"name": "no", "count": 3, "vmssName": "x"}],
    "servicePrincipalProfile": {"clientId": "id", "secret": "hush"}}})");
  Json entry = {{"name", "cluster-autoscaler"}, {"enabled", true}};
  entry.update(Json::parse(members));
  addons_of(cluster) = Json::array({entry});
  return cluster;
}

std::vector<GroupRule> rules_in(const Finished& printed) {
  EXPECT_EQ(printed.status, 0) << printed.errors;
  return must(
      parse_rules(std::string(text_at(object_in(printed, "ConfigMap"), {"data", "rules"}))));
}

std::string bounds(const Finished& printed) {
  std::string out;
  for (const GroupRule& rule : rules_in(printed)) {
    out += fmt::format("{} {}-{};", rule.name.empty() ? rule.tags.at("poolName") : rule.name,
                       rule.settings.at("min"), rule.settings.at("max"));
  }
  return out;
}

std::string secret_in(const Finished& printed, std::string_view key = "ClientSecret") {
  return must(base64_decode(text_at(object_in(printed, "Secret"), {"data", key})));
}

TEST(Addon, BoundsFollowEachEngine) {
  const std::pair<const char*, const char*> cases[] = {
      {"{}", "web 1-5;x 3-3;"},
      {R"({"config": {"minNodes": "0", "maxNodes": ""}})", "web 0-5;x 3-3;"},
      {R"({"config": {"max-nodes": " 8 "}})", "web 1-8;x 3-3;"},
      {R"({"config": {"min_nodes": "2", "Max_Nodes": "20"}})", "web 2-20;x 3-3;"},
      {R"({"config": {"scan-interval": "5s"}})", "web 2-2;x 3-3;"},
      {R"({"config": {"scan-interval": "5s", "max-nodes": "7"}})", "web 1-7;x 3-3;"},
      {R"({"Pools": [{"name": "no", "config": {"max-nodes": "9"}}]})", "web 2-2;x 3-9;"}};
  for (const auto& [members, expected] : cases) {
    EXPECT_EQ(bounds(run_addon(definition(members))), expected) << members;
  }
  EXPECT_EQ(bounds(run_addon(definition(), {"--engine=aks-engine"})), "web 2-2;x 3-3;");
  Json later = definition();
  later["properties"]["orchestratorProfile"]["orchestratorRelease"] = "1.18";
  EXPECT_EQ(bounds(run_addon(later)), "web 2-2;x 3-3;");
}

TEST(Addon, ReadsTheEnginesOwnExamples) {
  if (!exists(kDefinitions)) GTEST_SKIP() << "needs " << kDefinitions;
  const auto read = [](const char* name) {
    return run_addon(Json::parse(read_text(kDefinitions / name)), {},
                     {{"AZURE_CLIENT_ID", "id"}, {"AZURE_CLIENT_SECRET", "hush"}});
  };
  for (const char* name : {"acs-engine-addon.json", "aks-engine-addon.json"}) {
    const Finished managed = read(name);
    EXPECT_EQ(bounds(managed), "agentpool 1-5;");
    EXPECT_TRUE(object_in(managed, "Secret").is_null());
    EXPECT_FALSE(managed.output.contains("hush"));
  }
  const Finished three = read("aks-engine-three-pools.json");
  EXPECT_EQ(bounds(three), "pool1 1-9;poolbigsku 1-1;poolwin 2-2;");
  EXPECT_TRUE(three.output.contains("--scale-down-unneeded-time=2m0s"));
}

TEST(Addon, NamesEveryMistakeAndPrintsNothing) {
  Json cluster = definition(R"({"mode": "Always", "config": {"scan-interval": "soon", "v": 4},
    "containers": [{"name": "cluster-autoscaler", "cpuLimits": "lots", "memoryRequests": "1Gi"}],
    "pools": [{}, {"name": "db", "config": {"max-nodes": "x"}},
              {"name": "web", "config": {"min-nodes": "4", "max-nodes": "3"}},
              {"name": "no", "config": {"min-nodes": "1"}}]})");
  cluster["properties"]["agentPoolProfiles"].push_back(
      {{"name", "Old"}, {"count", 1}, {"availabilityProfile", "AvailabilitySet"}});
  const Finished refused = run_addon(cluster);
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.output, "");
  const std::vector<std::string> paths = {"$.properties.agentPoolProfiles[2].name",
                                          "[2].availabilityProfile",
                                          "addons[0].mode",
                                          ".config.scan-interval",
                                          ".config.v",
                                          "containers[0].cpuLimits",
                                          "containers[0]",
                                          "pools[0].name",
                                          "pools[1].name",
                                          "pools[1].config.max-nodes",
                                          "pools[2].config",
                                          "pools[3].config.max-nodes"};
  for (const std::string& path : paths) EXPECT_TRUE(refused.errors.contains(path + ": ")) << path;
  EXPECT_EQ(split(trim(refused.errors), '\n').size(), paths.size()) << refused.errors;

  for (const char* members : {R"({"enabled": false})", R"({"name": "other"})", R"({"data": "?"})",
                              R"({"data": "YQ==", "config": {"v": "1"}})", R"({"pools": 3})"}) {
    EXPECT_EQ(run_addon(definition(members)).status, 2) << members;
  }
}

TEST(Addon, RefusesWhatWouldBeSilentlyMisread) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"pool": []})", "addons[0].pool: "},
      {R"({"pools": [{"name": "web", "max-nodes": "9"}]})", "pools[0].max-nodes: "},
      {R"({"config": {"maxNodes": "9", "max_nodes": "8"}})", "disagree"},
      {R"({"containers": [{"name": "cluster-autoscaler", "memoryLimit": "1Gi"}]})",
       "memoryLimit: "},
      {R"({"containers": [{"name": "cluster-autoscaler", "image": "k8s.gcr.io/cluster-autoscaler:v1"}]})",
       "containers[0].image: "},
      {R"({"a\nb": 1})", R"(addons[0]["a\nb"]: )"}};
  for (const auto& [members, expected] : cases) {
    const Finished refused = run_addon(definition(members), {"--tenant-id="});
    EXPECT_TRUE(refused.errors.contains(expected)) << refused.errors;
    EXPECT_TRUE(refused.errors.contains("--tenant-id is missing")) << refused.errors;
  }
  Json twice = definition();
  twice["properties"]["agentPoolProfiles"][0]["vmssName"] = "X";
  EXPECT_TRUE(run_addon(twice).errors.contains("[1].vmssName: "));
  EXPECT_TRUE(run_addon(definition()).errors.contains("from 1 to 5"));
}

TEST(Addon, AsksNothingOfAnOldClusterThatItLacks) {
  Json cluster = definition();
  EXPECT_TRUE(run_addon(cluster).output.contains("leases"));
  cluster["properties"]["orchestratorProfile"]["orchestratorRelease"] = "1.10";
  const Finished old = run_addon(cluster);
  EXPECT_TRUE(old.output.contains("--leader-elect=false"));
  EXPECT_FALSE(old.output.contains("leases"));
  EXPECT_FALSE(old.output.contains("seccompProfile"));
  EXPECT_TRUE(old.errors.contains("before Kubernetes 1.21"));
}

TEST(Addon, TakesTheSecretFromAFileThenTheDefinitionThenAVariable) {
  const Environment variable = {{"ARM_CLIENT_SECRET", "variable"}};
  const TempFolder folder;
  const Arguments file = {"--client-secret-file", folder.write("secret",
                                                               "\xEF\xBB\xBF"
                                                               "file\r\n")};
  Json cluster = definition();
  EXPECT_EQ(secret_in(run_addon(cluster, file, variable)), "file");
  EXPECT_EQ(secret_in(run_addon(cluster, {}, variable)), "hush");
  cluster["properties"]["servicePrincipalProfile"]["secret"] = "";
  EXPECT_EQ(secret_in(run_addon(cluster, {}, variable)), "variable");
  EXPECT_EQ(run_addon(cluster).status, 2);
  for (const char* flag : {"--client-secret=typed", "--client-secret-file=typed"}) {
    const Finished refused = run_addon(definition(), {flag});
    EXPECT_EQ(refused.status, 2);
    EXPECT_FALSE(refused.errors.contains("typed"));
  }
}

TEST(Addon, TextStaysText) {
  const std::string odd = "a: {b} #\"'\n---\nkind: Pod é";
  Json cluster = definition(R"({"mode": "Reconcile"})");
  cluster["properties"]["agentPoolProfiles"][1]["vmssName"] = odd;
  const Finished printed = run_addon(cluster, {"--image=" + odd, "--resource-group=" + odd});
  EXPECT_EQ(parse_manifests(printed.output).size(), 8);
  EXPECT_EQ(container_of(object_in(printed, "Deployment"))["image"], odd);
  EXPECT_EQ(rules_in(printed).at(1).name, odd);
  EXPECT_EQ(secret_in(printed, "ResourceGroup"), odd);

  cluster["properties"]["orchestratorProfile"]["kubernetesConfig"]["useManagedIdentity"] = true;
  EXPECT_TRUE(run_addon(cluster, {"--resource-group=$(HOME)"}).output.contains("\"$$(HOME)\""));
}

TEST(Addon, TheAddonManagerNeverResetsTheRules) {
  const Finished printed = run_addon(definition(R"({"mode": "Reconcile"})"));
  const auto mode = [&](std::string_view kind) {
    return object_in(printed, kind)["metadata"]["labels"]["addonmanager.kubernetes.io/mode"];
  };
  EXPECT_EQ(mode("Deployment"), "Reconcile");
  EXPECT_EQ(mode("ConfigMap"), "EnsureExists");
}

TEST(Addon, FlagsWinOverTheDefinitionsContainer) {
  const Json cluster = definition(R"({"containers": [{"name": "cluster-autoscaler",
    "image": "mine:1", "cpuLimits": "2", "memoryLimits": "1Gi"}]})");
  Json container =
      container_of(object_in(run_addon(cluster, {"--memory-limits=2Gi"}), "Deployment"));
  EXPECT_EQ(container["image"], "mine:1");
  EXPECT_EQ(container["resources"], Json::parse(R"({"requests": {"cpu": "100m", "memory": "300Mi"},
                                                    "limits": {"cpu": "2", "memory": "2Gi"}})"));
}

}  // namespace
}  // namespace bellows::playground
