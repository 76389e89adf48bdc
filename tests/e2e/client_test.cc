// The Kubernetes client: credentials, watches and the Lease.

#include "kube/events.h"
#include "kube/lease.h"
#include "kube/watch.h"
#include "net/encoding.h"
#include "playground/host/relay.h"
#include "tests/e2e/in_process.h"

namespace bellows::playground {
namespace {

const ApiResource kMaps{"", "v1", "configmaps"};
const ApiPath kDefaultNamespace{{"", "v1", "namespaces"}, "", "default"};
const std::string kLease = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/test";

// What a watch has made of the ConfigMaps that a test labels.
struct Mirror {
  Mirror(KubeClient& client, Wire wire)
      : watch(client, {.resource = kMaps, .ns = "default", .labels = "test=yes", .wire = wire},
              {.seen =
                   [this, wire](const RawObject& raw) {
                     EXPECT_EQ(raw.wire, wire);
                     objects[raw.uid] = raw.bytes;
                   },
               .gone = [this](Uid uid) { objects.erase(uid); },
               .state = [this](WatchState, const Error& why) { trouble = why.message; }}) {}

  bool is_fresh() const { return watch.state() == WatchState::kFresh; }

  std::map<Uid, std::string> objects;
  std::string trouble;
  Watch watch;
};

struct Client : InProcess {
  Uid put_map(const std::string& name, const std::string& value = "") {
    return uid_of(api.apply({{"apiVersion", "v1"},
                             {"kind", "ConfigMap"},
                             {"metadata", {{"name", name}, {"labels", {{"test", "yes"}}}}},
                             {"data", {{"key", value}}}}));
  }
  static Json user_of(const KeyPair& pair) {
    return {{"client-certificate-data", base64_encode(pair.certificate)},
            {"client-key-data", base64_encode(pair.key)}};
  }
};

TEST_F(Client, WatchesInBothEncodingsAndAcrossARestartOfTheServer) {
  const Uid first = put_map("first");
  Mirror json(*client, Wire::kJson);
  Mirror protobuf(*client, Wire::kProtobuf);
  RUN_UNTIL(json.is_fresh() && protobuf.is_fresh());
  const Uid large = put_map("large", std::string(900'000, 'x') + "end");
  RUN_UNTIL(json.objects.size() == 2 && protobuf.objects.size() == 2);
  EXPECT_TRUE(protobuf.objects[large].contains("xend"));
  EXPECT_TRUE(parse_json(json.objects[large]));

  plane.stop_api_server();
  const bool noticed = run_until(loop, [&] { return !json.is_fresh() && !protobuf.is_fresh(); });
  plane.start_api_server();
  EXPECT_TRUE(noticed);
  api.remove("/api/v1/namespaces/default/configmaps/first");
  const Uid late = put_map("late");
  for (const Mirror* mirror : {&json, &protobuf}) {
    RUN_UNTIL(mirror->is_fresh() && mirror->objects.contains(late));
    EXPECT_FALSE(mirror->objects.contains(first));
    EXPECT_TRUE(mirror->objects.contains(large));
  }
}

// With an etcd before 3.4.31 or 3.5.13, an API server streams lists only without its cache.
TEST_F(Client, ListsByAStreamInBothEncodings) {
  ControlPlane uncached(
      {.scheduler = false, .controllers = {}, .api_server_arguments = {"--watch-cache=false"}});
  const auto add = [&](const char* name) {
    return uid_of(
        uncached.api().post("/api/v1/namespaces/default/configmaps",
                            {{"metadata", {{"name", name}, {"labels", {{"test", "yes"}}}}}}));
  };
  const Uid listed = add("listed");
  const auto cannot_list = connect(uncached.kubeconfig_with_rules(
      "watcher", R"(- {apiGroups: [""], resources: [configmaps], verbs: [watch]})"));
  Mirror json(*cannot_list, Wire::kJson);
  Mirror protobuf(*cannot_list, Wire::kProtobuf);
  for (const Mirror* mirror : {&json, &protobuf}) {
    RUN_UNTIL(mirror->is_fresh() || !mirror->trouble.empty());
    ASSERT_EQ(mirror->trouble, "");
    EXPECT_TRUE(mirror->objects.contains(listed));
  }
  const Uid later = add("later");
  RUN_UNTIL(json.objects.contains(later) && protobuf.objects.contains(later));
}

TEST_F(Client, OneTimeOutMovesTheWatchesOffADeadConnection) {
  Relay relay(plane.port());
  const auto relayed = connect(plane.kubeconfig_through("https://" + relay.address()));
  Mirror mirror(*relayed, Wire::kProtobuf);
  RUN_UNTIL(mirror.is_fresh());
  loop.run(loop.sleep(200ms));  // For what is already on its way.

  relay.go_deaf();
  const Uid missed = put_map("missed");
  EXPECT_FALSE(loop.run(relayed->send(
      {.verb = "get", .path = kDefaultNamespace, .retry = Retry::kNever, .timeout = 1s})));
  // Sooner than the watch would notice the silence by itself.
  EXPECT_TRUE(run_until(loop, [&] { return mirror.objects.contains(missed); }, 60s));
  EXPECT_TRUE(loop.run(relayed->get(kDefaultNamespace)));
}

TEST_F(Client, ListsMoreThanAPageInBothEncodings) {
  std::vector<Task<>> creations;
  std::vector<std::optional<Result<Json>>> created(520);
  for (std::size_t i = 0; i < created.size(); ++i) {
    const Json map = {
        {"metadata", {{"name", fmt::format("m{}", i)}, {"labels", {{"test", "yes"}}}}}};
    creations.push_back(store(client->create({kMaps, "default"}, map), created[i]));
  }
  loop.run(wait_for_all(loop, std::move(creations)));
  for (const Wire wire : {Wire::kJson, Wire::kProtobuf}) {
    std::set<Uid> uids;
    must(loop.run(client->list({.resource = kMaps, .labels = "test=yes", .wire = wire},
                               [&](const RawObject& raw) { uids.insert(raw.uid); })));
    EXPECT_EQ(uids.size(), created.size());

    Mirror mirror(*client, wire);
    RUN_UNTIL(mirror.is_fresh());
    EXPECT_EQ(mirror.objects.size(), created.size());
    EXPECT_EQ(mirror.trouble, "");
  }
}

TEST_F(Client, DiscoversWhatIsServed) {
  EXPECT_EQ(must(loop.run(client->versions("autoscaling"))),
            (std::vector<std::string>{"v2", "v1"}));
  EXPECT_EQ(loop.run(client->versions("example.invalid")).error().kind, ErrorKind::kNotFound);
  EXPECT_EQ(std::ranges::count(must(loop.run(client->resources("apps", "v1"))), "deployments/scale",
                               &ServedResource::plural),
            1);
}

TEST_F(Client, TakesUpARotatedTokenOrCertificate) {
  const auto certified_by = [](const KeyPair& authority) {
    return user_of(issue_certificate(authority, "rotating", "system:masters"));
  };
  for (const auto& [refused, accepted] : std::vector<std::pair<Json, Json>>{
           {{{"token", "revoked"}}, {{"token", plane.admin_token()}}},
           {certified_by(make_authority()), certified_by(plane.authority())}}) {
    const auto rotating = connect(plane.write_kubeconfig("rotating", refused));
    Mirror mirror(*rotating, Wire::kProtobuf);
    RUN_UNTIL(mirror.trouble.contains("does not accept our credentials"));
    EXPECT_EQ(mirror.watch.state(), WatchState::kStale);
    plane.write_kubeconfig("rotating", accepted);
    EXPECT_TRUE(loop.run(rotating->get(kDefaultNamespace)));
    RUN_UNTIL(mirror.is_fresh());
  }
}

TEST_F(Client, SignsInByAnExecPlugIn) {
  const std::string version = "client.authentication.k8s.io/v1";
  const KeyPair pair = issue_certificate(plane.authority(), "plug-in", "system:masters");
  for (const Json& status :
       {Json{{"token", plane.admin_token()}},
        Json{{"clientCertificateData", pair.certificate}, {"clientKeyData", pair.key}}}) {
    const Path answer =
        plane.folder().write("answer", to_text({{"apiVersion", version}, {"status", status}}));
    const Json exec = {{"apiVersion", version}, {"command", "cat"}, {"args", {answer.string()}}};
    const auto plugged = connect(plane.write_kubeconfig("plugged", {{"exec", exec}}));
    EXPECT_TRUE(loop.run(plugged->get(kDefaultNamespace)));
  }
}

TEST_F(Client, VerifiesTheServer) {
  const auto reaches = [&](HttpRoute route) {
    return loop.run(http.send({.url = plane.url() + "/livez", .route = std::move(route)}))
        .has_value();
  };
  const std::string& authority = plane.authority().certificate;
  EXPECT_TRUE(reaches({.ca_pem = authority}));
  EXPECT_TRUE(reaches({.ca_pem = authority, .server_name = "localhost"}));
  EXPECT_FALSE(reaches({.ca_pem = authority, .server_name = "example.invalid"}));
  EXPECT_FALSE(reaches({.ca_pem = make_authority().certificate}));
  EXPECT_FALSE(reaches({}));
  EXPECT_TRUE(reaches({.insecure = true}));
}

TEST_F(Client, TheRuleInARefusalGrantsWhatWasRefused) {
  const auto limited = connect(plane.kubeconfig_with_rules("limited", "[]"));
  Mirror mirror(*limited, Wire::kProtobuf);
  RUN_UNTIL(mirror.watch.state() == WatchState::kForbidden);
  const auto from = mirror.trouble.find('{');
  plane.kubeconfig_with_rules(
      "limited", "- " + mirror.trouble.substr(from, mirror.trouble.find('}') + 1 - from));
  RUN_UNTIL(mirror.is_fresh());
}

TEST_F(Client, EventsShowInKubectlDescribe) {
  const Uid uid = put_map("described");
  EventRecorder recorder(*client, false);
  recorder.record({.kind = "ConfigMap",
                   .object = {uid, Symbol("default"), "described"},
                   .reason = "Tested",
                   .message = "all is well"});
  recorder.record(
      {.kind = "Node", .object = {.name = "n1"}, .reason = "Tested", .message = "node"});
  loop.run(recorder.flush());
  EXPECT_EQ(events(api, "Tested").size(), 2);
  EXPECT_TRUE(plane.kubectl({"describe", "configmap", "described"}).output.contains("all is well"));
}

struct Election : InProcess {
  Lease candidate(const std::string& identity) {
    return {*client, "kube-system", {"test", identity, 1h, 30min, 50ms}};
  }
};

TEST_F(Election, AStandbyWaitsUntilTheLeaderReleases) {
  Lease leader = candidate("a");
  Lease standby = candidate("b");
  loop.run(leader.acquire());
  int renewals = 0;
  Scope holding;
  Scope waiting;
  holding.spawn(leader.hold([&] { ++renewals; }));
  waiting.spawn(standby.acquire());
  RUN_UNTIL(renewals >= 5);
  EXPECT_EQ(waiting.size(), 1);

  holding.cancel();
  loop.run(leader.release());
  RUN_UNTIL(waiting.size() == 0);
  loop.run(leader.release());
  const Json spec = api.get(kLease)["spec"];
  EXPECT_EQ(spec["holderIdentity"], "b");
  EXPECT_EQ(spec["leaseTransitions"], 1);
  EXPECT_EQ(spec["leaseDurationSeconds"], 3600);
}

TEST_F(Election, AnothersLeaseRunsOutByOurClockAndItsOwnDuration) {
  api.apply_yaml(R"(
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: test, namespace: kube-system}
    spec: {holderIdentity: other, leaseDurationSeconds: 1, renewTime: "2001-01-01T00:00:00.000000Z"})");
  Lease lease = candidate("a");
  const Instant start = loop.now();
  loop.run(lease.acquire());
  EXPECT_GE(loop.now() - start, 1s);

  Scope holding;
  holding.spawn(lease.hold([] {}));
  api.patch(kLease, {{"spec", {{"holderIdentity", "usurper"}}}});
  RUN_UNTIL(holding.size() == 0);
  EXPECT_EQ(api.get(kLease)["spec"]["holderIdentity"], "usurper");
}

TEST_F(Election, AgreesWithTheSchedulersElector) {
  Lease lease(*client, "kube-system", {"test", "bellows", 2s, 1900ms, 50ms});
  loop.run(lease.acquire());
  const Process scheduler(
      {find_tool("kube-scheduler"),
       {"--kubeconfig=" + plane.kubeconfig().string(), "--secure-port=0",
        "--leader-elect-resource-name=test", "--leader-elect-retry-period=100ms",
        "--leader-elect-lease-duration=60s"}});
  loop.run(lease.release());
  EVENTUALLY(!text_at(api.get(kLease), {"spec", "holderIdentity"}).empty());
  EXPECT_FALSE(loop.run(ends_within(loop, 2500ms, lease.acquire())));
}

}  // namespace
}  // namespace bellows::playground
