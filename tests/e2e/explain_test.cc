// `bellows explain`, its listener, and the dry run.

#include <thread>

#include "base/text.h"
#include "net/http_server.h"
#include "tests/e2e/cluster_api.h"

namespace bellows::playground {
namespace {

constexpr std::string_view kReadingRules = R"(
    - {apiGroups: ["", apps, batch, policy, storage.k8s.io, cluster.x-k8s.io,
       infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get, list, watch]}
  )";

Finished run_explain(Arguments arguments, const Arguments& how) {
  arguments.insert(arguments.begin(), "explain");
  arguments.insert(arguments.end(), how.begin(), how.end());
  return run({bellows_binary(), std::move(arguments)});
}

Json ask(Arguments arguments, const Arguments& how) {
  arguments.emplace_back("-ojson");
  return parse_json(run_explain(std::move(arguments), how).output).value_or(Json::object());
}

class Explaining : public OnClusterApi {
 protected:
  Port ui;
  const std::string listen = "--ui-address=" + ui.address();
  const Arguments of_daemon{"--daemon=" + ui.address()};
};

TEST_F(Explaining, ADaemonAndALoneRunAgreeAndTheRemedyWorks) {
  add_running({.name = "md", .replicas = 1, .max = 1});
  capi.add({.name = "reserved", .node = {.taints = {kRepelsPods}}});
  deploy(api, {.name = "db", .cpu = "1500m"});
  api.apply(budget_for("db", 0));
  EVENTUALLY(ready_pods(api) == 1);
  deploy(api, {.name = "web", .cpu = "3"});
  Bellows& bellows = start_bellows(shrinking_quickly({listen}));
  EVENTUALLY(unschedulable_pods(api) == 1);
  const std::string pod = "pod/" + name_of(pods(api, "web").at(0));
  const std::string node = "node/" + name_of(nodes(api).at(0));
  const Arguments alone = on_cluster_api(
      {"--kubeconfig=" + plane.kubeconfig_with_rules("reader", kReadingRules).string()});

  EVENTUALLY(ask({pod}, of_daemon)["verdict"] == "stuck");
  for (const Arguments& subject : {Arguments{pod, "-n", "default"}, {node}, {"group", "md"}}) {
    Json told = ask(subject, of_daemon);
    Json worked_out = ask(subject, alone);
    EXPECT_FALSE(told["reasons"].empty()) << told;
    for (const char* field : {"verdict", "summary", "reasons", "remedy", "cost"}) {
      EXPECT_EQ(told[field], worked_out[field]);
    }
  }
  const std::string overview = run_explain({}, alone).output;
  EXPECT_TRUE(overview.contains("STUCK  ReplicaSet default/web-")) << overview;
  EXPECT_TRUE(overview.contains("BLOCKED  budget default/db: 1 node, at $")) << overview;
  EVENTUALLY(has_event("ScaleDownBlocked", "disruption budget default/db"));
  EXPECT_EQ(bellows.get("/api/v1/overview").status, 404);

  const Finished missing = run_explain({pod, "-n", "shop"}, of_daemon);
  EXPECT_EQ(missing.status, 1);
  EXPECT_TRUE(missing.errors.contains("did you mean " + pod + " -n default?")) << missing.errors;

  const std::string remedy = ask({pod}, of_daemon)["remedy"].at(0);
  const std::vector<std::string_view> words = split(split(remedy, '`').at(1), ' ');
  Arguments command(words.begin() + 1, words.end());
  command.push_back("--kubeconfig=" + plane.kubeconfig().string());
  EXPECT_EQ(run({bellows_binary(), command}).status, 0) << remedy;
  EVENTUALLY(ask({pod}, of_daemon)["verdict"] == "scheduled");
}

// For ThreadSanitizer above all: every page is read by several clients while the loop is at work.
TEST_F(Explaining, BothPortsAnswerManyClientsWhileItScalesAndStops) {
  capi.add({.name = "md"});
  Bellows& bellows = start_bellows(shrinking_quickly({listen, "--debugging-snapshot-enabled"}));
  const std::vector<std::string> pages = {
      bellows.address() + "/metrics",   bellows.address() + "/health-check",
      bellows.address() + "/snapshotz", ui.address() + "/",
      ui.address() + "/api/v1/history", ui.address() + "/api/v1/overview",
      ui.address() + "/api/v1/nodes",   ui.address() + "/api/v1/overview?format=text"};
  std::vector<std::atomic<int>> served(pages.size());
  const auto browse = [&](const std::stop_token& stop) {
    EventLoop loop;
    HttpClient http(loop);
    for (std::size_t i = 0; !stop.stop_requested(); i = (i + 1) % pages.size()) {
      const auto response = loop.run(http.send({.url = "http://" + pages[i]}));
      if (response && response->ok()) ++served[i];
      loop.run(loop.sleep(10ms));
    }
  };
  const std::array clients{std::jthread(browse), std::jthread(browse), std::jthread(browse)};

  deploy(api, {.name = "web"});
  EVENTUALLY(ready_pods(api) == 1);
  await_removal_of_a_spare_node();
  EVENTUALLY(std::ranges::all_of(served, [](const auto& count) { return count > 0; }));
  EXPECT_EQ(bellows.stop(), 0);
}

TEST_F(Explaining, SaysWhoCannotAnswer) {
  EXPECT_TRUE(run_explain({}, of_daemon).errors.contains("no daemon answers"));
  EXPECT_EQ(run_explain({"deploy/web"}, of_daemon).status, 2);

  const Path blind = plane.kubeconfig_with_rules(
      "blind", R"([{apiGroups: [cluster.x-k8s.io], resources: ["*"], verbs: [list, watch]}])");
  const Finished refused = run_explain({}, on_cluster_api({"--kubeconfig=" + blind.string()}));
  EXPECT_EQ(refused.status, 1);
  EXPECT_TRUE(refused.errors.contains("forbidden")) << refused.errors;

  Bellows& leader = start_bellows(on_cluster_api());
  EVENTUALLY(leader.logged("Leading"));
  start_bellows(on_cluster_api({listen}));
  EVENTUALLY(run_explain({}, of_daemon).errors.contains("this replica is a standby"));
}

TEST_F(Explaining, OnlyAnAddressThatWasGivenHasToBeFree) {
  const auto nothing = [](const PageRequest&) { return Page(); };
  const auto taken = must(HttpServer::listen(ui.address(), nothing));
  Bellows& given = start_bellows(on_cluster_api({listen}));
  EXPECT_EQ(given.wait(), 2);
  EXPECT_TRUE(given.logged("--ui-address: cannot listen"));

  // If this fails, something else has the port, which serves as well.
  const auto usual = HttpServer::listen("127.0.0.1:8086", nothing);
  Bellows& bellows = start_bellows(on_cluster_api());
  EVENTUALLY(bellows.logged("Not serving explanations") && bellows.logged("Leading"));
}

// The API server's audit log has every request, granted or not.
TEST(DryRun, WritesNothingAndAgreesWithTheBellowsInCharge) {
  const TempFolder folder;
  const Path audit = folder.path() / "audit.log";
  const Path policy = folder.write("policy.yaml", R"(
    apiVersion: audit.k8s.io/v1
    kind: Policy
    rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
  )");
  ControlPlane plane({.api_server_arguments = {"--audit-log-path=" + audit.string(),
                                               "--audit-policy-file=" + policy.string()}});
  Api& api = plane.api();
  Kubelets kubelets(plane.kubeconfig());
  ClusterApi capi(plane, kubelets);
  const auto as = [&](const std::string& name, std::string_view rules) {
    return "--kubeconfig=" + plane.kubeconfig_with_rules(name, rules).string();
  };
  const std::string reader = as("reader", kReadingRules);
  const std::string writer =
      as("writer", R"([{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}])");
  const std::size_t before_start = read_text(audit).size();

  // There is work of every kind: a pod to buy for, a node to remove, and a mark for the provider
  // to lift.
  capi.add({.name = "md", .cpu = "8", .node = {.register_after = 1s}});
  capi.add({.name = "idle", .replicas = 1});
  capi.add({.name = "crashed", .replicas = 1, .min = 1});
  EVENTUALLY(ready_nodes(api) == 2);
  const std::string mark = "cluster.x-k8s.io/delete-machine";
  const std::string machine = api.path_of(capi.machines("crashed").at(0));
  api.patch(machine,
            {{"metadata", {{"annotations", {{mark, "bellows/v1 2026-01-01T00:00:00Z"}}}}}});
  deploy(api, {.name = "web", .cpu = "6"});

  const Port ui;
  Bellows dry(shrinking_quickly({"--dry-run", reader, "--ui-address=" + ui.address()}));
  const auto report = [&] { return ask({}, {"--daemon=" + ui.address()})["dryRun"]; };
  EVENTUALLY(report()["open"].size() == 2) << dry.log();
  THROUGHOUT(2s, report()["journal"].size() == 2) << dry.log();
  const std::string pod = "pod/" + name_of(pods(api).at(0));
  EXPECT_EQ(ask({pod}, on_cluster_api({reader}))["verdict"], "would-get-node");
  const Json predicted = report()["wouldCost"];

  const Bellows real(shrinking_quickly({writer}));
  EVENTUALLY(ready_pods(api) == 1 && capi.replicas("idle") == 0) << real.log();
  EVENTUALLY(report()["agreed"] == 2 && report()["open"].empty()) << dry.log();
  EXPECT_EQ(ask({}, {"--daemon=" + ui.address()})["cost"], predicted);

  // Now the two race.
  scale(api, "web", 3);
  EVENTUALLY(ready_pods(api) == 3 && report()["agreed"] > 2) << dry.log();
  EXPECT_EQ(report()["differed"], 0) << dry.log();
  EXPECT_EQ(dry.stop(), 0);
  EXPECT_TRUE(dry.logged("Dry run for")) << dry.log();

  std::map<std::string, std::set<std::string>> verbs;
  const std::string log = read_text(audit).substr(before_start);
  for (const std::string_view line : split(log, '\n')) {
    const Json event = parse_json(line).value_or(Json());
    verbs[std::string(text_at(event, {"user", "username"}))].emplace(text_at(event, {"verb"}));
  }
  const std::string accounts = "system:serviceaccount:kube-system:";
  EXPECT_EQ(verbs[accounts + "reader"], (std::set<std::string>{"get", "list", "watch"}));
  EXPECT_TRUE(verbs[accounts + "writer"].contains("create"));
}

}  // namespace
}  // namespace bellows::playground
