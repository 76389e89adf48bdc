// What `bellows addon` and the chart print is applied to a real API server. bellows then runs as
// the Deployment says, with the token of its service account.

#include "base/text.h"
#include "net/encoding.h"
#include "tests/e2e/cluster_api.h"
#include "tests/e2e_azure/harness.h"
#include "tests/install/manifests.h"

namespace bellows::playground {
namespace {

// The container's variables, as a kubelet works them out.
Environment variables_of(const Json& container, Api& api) {
  const auto secret = [&](const Json& reference) {
    const Json object = api.get(
        fmt::format("/api/v1/namespaces/kube-system/secrets/{}", text_at(reference, {"name"})));
    Environment data = strings_at(object, {"data"});
    for (auto& [key, value] : data) value = must(base64_decode(value));
    return data;
  };
  Environment variables;
  for (const Json& source : items_at(container, {"envFrom"})) {
    variables.merge(secret(source["secretRef"]));
  }
  for (const Json& variable : items_at(container, {"env"})) {
    const Json& reference = value_at(variable, {"valueFrom", "secretKeyRef"});
    variables[variable["name"]] = reference.is_null() ? std::string(text_at(variable, {"value"}))
                                                      : secret(reference).at(reference["key"]);
  }
  return variables;
}

// Applies the manifests, and returns what their pod would run.
Command install(ControlPlane& plane, const Finished& printed) {
  const Finished applied = plane.kubectl({"apply", "--warnings-as-errors", "-f",
                                          plane.folder().write("manifests.yaml", printed.output)});
  if (applied.status != 0) give_up("{}{}", printed.errors, applied.errors);

  Api& api = plane.api();
  const Json deployment = api.get(api.path_of(object_in(printed, "Deployment")));
  const Json container = container_of(deployment);
  const std::string account(
      text_at(deployment, {"spec", "template", "spec", "serviceAccountName"}));
  Command pod{bellows_binary(), container["args"].get<Arguments>(), variables_of(container, api)};
  const Path kubeconfig =
      plane.write_kubeconfig(account, {{"token", plane.service_account_token(account)}});
  pod.arguments.push_back("--kubeconfig=" + kubeconfig.string());
  return pod;
}

Finished doctor(Command pod, const Arguments& more = {}) {
  pod.arguments.insert(pod.arguments.begin(), "doctor");
  pod.arguments.insert(pod.arguments.end(), more.begin(), more.end());
  return run(pod);
}

class InstalledOnAzure : public OnAzure {
 protected:
  // The Deployment gives the subscription and the credentials; only the endpoints are added.
  Command install_here(const Finished& printed) {
    Command pod = install(plane, printed);
    for (const auto& [name, value] : azure.environment()) {
      if (value.starts_with(azure.url()) || name == "IDENTITY_HEADER")
        pod.environment[name] = value;
    }
    pod.environment["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = azure.url();
    return pod;
  }

  Finished addon(const Json& definition) {
    const arm::Options& account = azure.options();
    return run_addon(
        definition,
        {"--subscription-id=" + account.subscription, "--tenant-id=" + account.tenant,
         "--resource-group=" + account.resource_group},
        {{"AZURE_CLIENT_ID", account.client_id}, {"AZURE_CLIENT_SECRET", account.client_secret}});
  }

  Finished chart(Json values) {
    const arm::Options& account = azure.options();
    values["cloudProvider"] = "azure";
    values["azure"] = {{"identity", "servicePrincipal"}, {"subscriptionID", account.subscription},
                       {"tenantID", account.tenant},     {"resourceGroup", account.resource_group},
                       {"clientID", account.client_id},  {"clientSecret", account.client_secret}};
    return render_chart(values);
  }

  static std::string scale_set(const std::string& pool) { return "k8s-" + pool + "-24569115-vmss"; }
  static Json rule(const std::string& pool, int min, int max) {
    return {{"tags", {{"poolName", pool}}}, {"min", min}, {"max", max}};
  }
  void add_pool(const std::string& pool, const std::string& team = "", int size = 1) {
    add({.name = scale_set(pool), .capacity = size, .tags = {{"poolName", pool}}},
        team.empty() ? pool : team);
  }

  // The second pool's maximum must be 2, and no other's.
  void scale_two_pools_and_raise_a_maximum(const Command& pod) {
    add_pool("pool1");
    add_pool("poolbigsku");
    need("pool1", 3);
    need("poolbigsku", 3);
    const Bellows& bellows = start_bellows(pod.arguments, pod.environment);
    EVENTUALLY(running("pool1") == 3 && running("poolbigsku") == 2);
    EVENTUALLY(has_event("NotTriggerScaleUp", "max"));
    EXPECT_EQ(capacity(scale_set("poolbigsku")), 2);

    const Json map = api.get("/api/v1/namespaces/kube-system/configmaps/bellows-groups");
    std::string rules = map["data"]["rules"];
    rules.replace(rules.find("max: 2"), 6, "max: 3");
    plane.kubectl({"-n", "kube-system", "patch", "configmap", "bellows-groups", "-p",
                   to_text({{"data", {{"rules", rules}}}})});
    EVENTUALLY(running("poolbigsku") == 3);
    EVENTUALLY(status().contains("autoscalerstatus: running"));
    EXPECT_FALSE(bellows.logged("forbidden")) << bellows.log();
  }
};

TEST_F(InstalledOnAzure, TheAddonScalesTwoPoolsAndUsesARaisedMaximum) {
  if (!exists(kDefinitions)) GTEST_SKIP() << "needs " << kDefinitions;
  Json definition = Json::parse(read_text(kDefinitions / "aks-engine-three-pools.json"));
  addons_of(definition)[1]["pools"].push_back(
      {{"name", "poolbigsku"}, {"config", {{"min-nodes", "1"}, {"max-nodes", "2"}}}});
  add_pool("poolwin", "", 2);
  need("poolwin", 3);
  scale_two_pools_and_raise_a_maximum(install_here(addon(definition)));
  EXPECT_TRUE(azure.writes(scale_set("poolwin")).empty());
}

TEST_F(InstalledOnAzure, TheAddonReplacesTheEnginesAndSignsInWithAManagedIdentity) {
  if (!exists(kDefinitions)) GTEST_SKIP() << "needs " << kDefinitions;
  // The addon manager creates the engine's, so kubectl has no record of what was applied.
  const Finished created = plane.kubectl({"create", "-f", plane.folder().write("engine.yaml", R"(
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cluster-autoscaler, namespace: kube-system}
    spec:
      selector: {matchLabels: {app: cluster-autoscaler}}
      template:
        metadata: {labels: {app: cluster-autoscaler}}
        spec:
          nodeSelector: {kubernetes.io/role: master}
          containers:
            - name: cluster-autoscaler
              image: old
              env:
                - name: ARM_RESOURCE_GROUP
                  valueFrom: {secretKeyRef: {name: cluster-autoscaler-azure, key: ResourceGroup}})")});
  ASSERT_EQ(created.status, 0) << created.errors;
  const Command pod =
      install_here(addon(Json::parse(read_text(kDefinitions / "acs-engine-addon.json"))));
  add_pool("agentpool");
  need("agentpool", 2);
  start_bellows(pod.arguments, pod.environment);
  EVENTUALLY(running("agentpool") == 2);
}

TEST_F(InstalledOnAzure, TheChartScalesTwoPoolsAndUsesARaisedMaximum) {
  scale_two_pools_and_raise_a_maximum(
      install_here(chart({{"groups", {rule("pool1", 1, 9), rule("poolbigsku", 1, 2)}}})));

  EXPECT_EQ(api.list("/api/v1/namespaces/kube-system/pods").size(), 2);
  const Finished judged = plane.kubectl({"label", "--dry-run=server", "namespace", "kube-system",
                                         "pod-security.kubernetes.io/enforce=restricted"});
  EXPECT_EQ(judged.errors, "");
}

TEST_F(InstalledOnAzure, TheChartsRolesAreEnoughToDrainANode) {
  Arguments flags = quick_scale_down();
  flags.emplace_back("--expander=priority");
  const Command pod = install_here(
      chart({{"groups", {rule("old", 0, 1), rule("new", 1, 1)}}, {"extraArgs", flags}}));
  add_pool("old", "web");
  need("web", 1, "100m");
  EVENTUALLY(running("web") == 1);
  add_pool("new", "web");

  const Bellows& bellows = start_bellows(pod.arguments, pod.environment);
  EVENTUALLY(capacity(scale_set("old")) == 0 && running("web") == 1);
  EXPECT_FALSE(bellows.logged("forbidden")) << bellows.log();
}

TEST_F(InstalledOnAzure, TheDoctorFindsEachFaultAndWritesNothing) {
  Command pod = install_here(chart({{"groups", Json::array({rule("web", 0, 3)})}}));
  const auto expect_finding = [](const Finished& report, std::string_view finding) {
    EXPECT_EQ(report.status, 1);
    EXPECT_TRUE(report.output.contains(finding)) << finding << '\n' << report.output;
  };
  expect_finding(doctor(pod), "rule 1 selects no group");

  add_pool("web");
  const Finished well = doctor(pod);
  EXPECT_EQ(well.status, 0) << well.output << well.errors;
  EXPECT_FALSE(well.output.contains("held")) << well.output;

  azure.add_pool({.name = "odd", .tags = {{"odd", "yes"}, {"min", "0"}, {"max", "many"}}});
  const Finished ill = doctor(pod, {"--leader-elect-resource-name=other",
                                    "--node-group-auto-discovery=label:odd=yes,min=0,max=1"});
  expect_finding(ill, "resources: [leases], resourceNames: [other], verbs: [get, update]");
  expect_finding(ill, "FAIL  group odd");

  azure.add_pool({.name = "theirs", .tags = {{"poolName", "web"}}});
  expect_finding(doctor(pod), "rule 1 is for one pool");
  azure.inject({.apis = {arm::Api::kListInstances}, .status = 403, .code = "AuthorizationFailed"});
  expect_finding(doctor(pod), "FAIL  group theirs: it cannot be read");

  const Path stranger = plane.write_kubeconfig("stranger", {{"token", "expired"}});
  expect_finding(doctor(pod, {"--kubeconfig=" + stranger.string()}), "Renew the token");
  pod.environment["ARM_CLIENT_SECRET"] = "mistyped";
  expect_finding(doctor(pod), "FAIL  provider");

  EXPECT_TRUE(azure.writes().empty());
  EXPECT_EQ(status(), "");
}

using InstalledOnClusterApi = OnClusterApi;

TEST_F(InstalledOnClusterApi, ThePlainManifestsGrowAndShrinkAGroup) {
  Command pod = install(plane, {.output = read_text(kSource / "deploy/manifests/clusterapi.yaml")});
  plane.kubectl({"-n", "kube-system", "scale", "deployment", "bellows", "--replicas=0"});
  capi.add({.name = "md"});
  const Finished well = doctor(pod);
  EXPECT_EQ(well.status, 0) << well.output;

  deploy(api, {.name = "web"});
  std::ranges::copy(quick_scale_down(), std::back_inserter(pod.arguments));
  start_bellows(pod.arguments, pod.environment);
  EVENTUALLY(ready_pods(api, "web") == 1);
  scale(api, "web", 0);
  EVENTUALLY(capi.replicas("md") == 0);

  capi.add({.name = "bare", .capacity_annotations = false});
  EXPECT_TRUE(doctor(pod).output.contains("its template lacks their CPU or memory"));
}

TEST_F(InstalledOnClusterApi, TheDoctorLeavesWhatACrashLeft) {
  const std::string mark = "cluster.x-k8s.io/delete-machine";
  add_running({.name = "crashed", .replicas = 1});
  const std::string machine = api.path_of(capi.machines("crashed").at(0));
  api.patch(machine,
            {{"metadata", {{"annotations", {{mark, "bellows/v1 2026-01-01T00:00:00Z"}}}}}});

  capi.add({.name = "paused", .annotations = {{"cluster.x-k8s.io/paused", "true"}}});
  const Finished report =
      doctor({bellows_binary(), on_cluster_api({"--kubeconfig=" + plane.kubeconfig().string()})});
  EXPECT_TRUE(report.output.contains("held: ")) << report.output;
  EXPECT_TRUE(api.get(machine)["metadata"]["annotations"].contains(mark));
}

}  // namespace
}  // namespace bellows::playground
