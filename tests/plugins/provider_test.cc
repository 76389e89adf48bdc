#include "net/grpc.h"
#include "playground/host/certificates.h"
#include "playground/host/relay.h"
#include "playground/plugin/plugin.h"
#include "tests/cloud/contract.h"
#include "tests/cloud/plugin_cloud.h"

namespace bellows::contract {
namespace {

using playground::Path;

std::string refusal_of(const std::string& config) {
  Driver driver;
  const playground::TempFolder folder;
  const auto provider = connect_plugin(driver.http, folder.write("config", config));
  return provider ? "" : provider.error().message;
}

TEST(PluginConfig, IsReadAsPeopleSaveIt) {
  for (const char* config : {"address: localhost:8086",
                             "\xEF\xBB\xBF"
                             "Address: ' :8086 '\r\nCert:\r\n",
                             R"({"address": "dns:///[::1]:1", "grpc_timeout": "1m"})"}) {
    EXPECT_EQ(refusal_of(config), "") << config;
  }
}

TEST(PluginConfig, IsRefusedWithTheCause) {
  for (const auto& [config, cause] : std::map<std::string, std::string>{
           {"", "not a YAML map"},
           {"cert: a", "address is missing"},
           {"address: [a]", "address is not a string"},
           {"address: localhost", "is not HOST:PORT"},
           {"address: http://localhost:1", "is not HOST:PORT"},
           {"address: unix://run/a", "followed by a slash"},
           {"address: localhost:1\ngrpc_timeout: 5", "grpc_timeout \"5\""},
           {"address: localhost:1\ncert: a", "both key and cacert"},
           {"address: localhost:1\ncert: a\nkey: b\ncacert: /absent", "/absent"},
           {"address: localhost:1\ncert: a\nkey: b\ncacert: /dev/null", "/dev/null"}}) {
    EXPECT_TRUE(refusal_of(config).contains(cause)) << config << " gave " << refusal_of(config);
  }
}

class OnPlugin : public testing::Test {
 protected:
  void launch(const Path& config, const Json& node = {}) {
    driver.launch(
        [&](EventLoop&, HttpClient& http) { return connect_plugin(http, config, node).value(); });
    ASSERT_TRUE(driver.until([&] { return driver.listed.has_value(); }));
  }
  const Group& group(std::string_view name) const { return driver.group(GroupId(name)); }

  playground::Plugin plugin;
  Driver driver;
  const GroupId pool{"pool"};
};

TEST_F(OnPlugin, ReadsTemplatesPricesAndOptions) {
  plugin.set("pool", {{"price", 0.25},
                      {"labels", {{"toy/gpu", "big"}}},
                      {"taints", Json::array({{{"key", "k"}, {"effect", "NoSchedule"}}})},
                      {"options",
                       {{"scaleDownUtilizationThreshold", 0.75},
                        {"scaleDownUnneededDuration", "90.5s"},
                        {"ignoreDaemonSetsUtilization", true}}}});
  plugin.set("bare", Json::object());
  for (const char* call : {"NodeGroupTemplateNodeInfo bare", "NodeGroupGetOptions bare"}) {
    plugin.set_fault(call, {{"status", "UNIMPLEMENTED"}});
  }
  plugin.set("wrapped", Json::object());
  plugin.set_fault("NodeGroupGetOptions wrapped",
                   {{"status", "UNKNOWN"}, {"message", "GetOptions not implemented"}});
  launch(plugin.plain_config());

  EXPECT_EQ(group("wrapped").hold, Hold::kNone);
  const NodeTemplate& node = group("pool").node_template;
  EXPECT_EQ(node.capacity.memory, 16 * kGiB);
  EXPECT_EQ(node.reserved, Resources{.cpu = 100});
  EXPECT_EQ(node.labels,
            (Labels{{"bellows/gpu", "big"}, {"toy/gpu", "big"}, {"toy/group", "pool"}}));
  EXPECT_EQ(node.taints, (std::vector<Taint>{{.key = Symbol("k")}}));
  EXPECT_EQ(group("pool").hourly_price, 0.25);
  EXPECT_EQ(group("pool").tags, (std::map<std::string, std::string>{
                                    {"plug-in/ignoredaemonsetsutilization", "true"},
                                    {"plug-in/scaledownunneededtime", "1m30.5s"},
                                    {"plug-in/scaledownutilizationthreshold", "0.75"}}));
  EXPECT_EQ(group("bare"), (Group{.id = GroupId("bare"), .hard_bounds = {0, 10}}));
}

TEST_F(OnPlugin, AFaultStaysInItsGroup) {
  plugin.set("pool", Json::object());
  plugin.set("", Json::object());
  plugin.set("broken", Json::object());
  plugin.set("upside-down", {{"min", 5}, {"max", 2}});
  plugin.set("negative", {{"shown_size", -1}});
  plugin.set("unnamed", {{"instances", Json::array({{{"id", ""}}})}});
  plugin.set_fault("NodeGroupNodes broken", {{"status", "INTERNAL"}, {"message", "100%\nkaputt"}});
  launch(plugin.plain_config());

  EXPECT_EQ(group("broken").hold_reason, "it cannot be read: NodeGroupNodes: 100% kaputt");
  EXPECT_TRUE(group("negative").hold_reason.contains("targetSize"));
  EXPECT_TRUE(group("upside-down").why_unselected.contains("minSize 5 and maxSize 2"));
  EXPECT_EQ(group("unnamed").hold, Hold::kNoShrink);
  EXPECT_EQ(group("(no ID)").hold, Hold::kFrozen);
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{pool, 0, 1})));
}

TEST_F(OnPlugin, BothSidesOfMutualTlsAreVerified) {
  const Path config = plugin.mutual_config();
  const std::string trusted = playground::read_text(plugin.files.path() / "ca.crt");
  const playground::KeyPair other = playground::make_authority();
  plugin.files.write("ca.crt", other.certificate);
  launch(config);
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, *driver.listed));

  const playground::KeyPair stranger = playground::issue_certificate(other, "stranger");
  plugin.files.write("ca.crt", trusted);
  plugin.files.write("tls.crt", stranger.certificate);
  plugin.files.write("tls.key", stranger.key);
  launch(config);
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, *driver.listed));
  EXPECT_TRUE(plugin.requests("Refresh").empty());
}

TEST_F(OnPlugin, IsReachedOnUnixSockets) {
  const std::string folder = plugin.files.path();
  for (const Path& config :
       {plugin.files.write("path", "address: unix://" + folder + "/plain.sock"),
        plugin.files.write("abstract", "address: unix-abstract:" + folder),
        plugin.mutual_config("unix:" + folder + "/mutual.sock")}) {
    launch(config);
    EXPECT_TRUE(succeeded(*driver.listed)) << config;
  }
  launch(plugin.files.write("absent", "address: unix:" + folder + "/absent.sock"));
  EXPECT_TRUE(driver.listed->error().message.contains("/absent.sock: "));
}

TEST_F(OnPlugin, CompressedAnswersAreRead) {
  plugin.set("pool", {{"size", 900}});
  plugin.set_fault("NodeGroupNodes", {{"compression", "Gzip"}});
  launch(plugin.plain_config());
  EXPECT_EQ(group("pool").instances.size(), 900) << group("pool").hold_reason;
}

TEST_F(OnPlugin, AWriteIsNotRepeatedWhenItsConnectionCloses) {
  plugin.set("pool", {{"size", 500}});
  playground::Relay relay(plugin.tls.number());
  GrpcChannel channel =
      GrpcChannel::open(driver.http, {.address = relay.address(),
                                      .authority_file = plugin.files.path() / "ca.crt",
                                      .timeout = 60s})
          .value();
  const auto call = [&](const std::string& method) {
    return driver.loop.run(
        channel.call("clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/" + method,
                     "\n\4pool", GrpcChannel::Access::kWrite));
  };
  // The long answer takes this connection past a limit that a new one would stay within.
  ASSERT_TRUE(call("NodeGroupNodes"));
  relay.cut_after(8000);
  const Result<std::string> answer = call("NodeGroupTargetSize");
  ASSERT_FALSE(answer);
  EXPECT_EQ(answer.error().kind, ErrorKind::kUnavailable);
  EXPECT_NE(answer.error().code, kNotSent);
  EXPECT_LE(plugin.requests("NodeGroupTargetSize").size(), 1);
}

TEST_F(OnPlugin, AGrowthThatLandsLateIsNotSentTwice) {
  plugin.set("pool", Json::object());
  plugin.set_fault("NodeGroupIncreaseSize", {{"hangs", true}});
  launch(plugin.plain_config("2s"));
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, driver.order(GrowGroup{pool, 0, 2})));
  EXPECT_EQ(group("pool").hold, Hold::kFrozen);

  std::optional<Result<>> again;
  Scope scope;
  scope.spawn(store(driver.provider->grow({pool, 0, 2}), again));
  const std::size_t reads = plugin.requests("NodeGroupNodes").size();
  ASSERT_TRUE(driver.until([&] { return plugin.requests("NodeGroupNodes").size() > reads + 1; }));
  plugin.set_fault("NodeGroupIncreaseSize", nullptr);
  ASSERT_TRUE(driver.until([&] { return again.has_value(); }));
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, *again));
  EXPECT_EQ(group("pool").hold, Hold::kNone);
  EXPECT_EQ(plugin.size("pool"), 2);
}

TEST_F(OnPlugin, AWriteCountsBeforeThePluginShowsIt) {
  plugin.set("pool", {{"size", 3}, {"shown_size", 3}});
  launch(plugin.plain_config());
  const std::vector<InstanceId> all = driver.instances(pool, InstanceState::kRunning);
  EXPECT_TRUE(succeeded(driver.order(RemoveInstances{pool, {all.at(0)}, 2})));
  EXPECT_EQ(group("pool").target, 2);
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{pool, {all[1]}, 2})));
}

TEST_F(OnPlugin, WithdrawsOrdersThatHaveNoInstanceUnlessFenced) {
  plugin.set("pool", {{"size", 1}});
  plugin.set("pool", {{"size", 3}, {"supply", "none"}});
  driver.http.allow_writes_until(Instant());
  launch(plugin.plain_config());
  EXPECT_FALSE(driver.order(WithdrawOrders{pool, 3, 1}));
  EXPECT_EQ(plugin.size("pool"), 3);
  driver.http.allow_writes_until(kNever);
  EXPECT_TRUE(succeeded(driver.order(WithdrawOrders{pool, 3, 1})));
  EXPECT_EQ(plugin.size("pool"), 1);
}

TEST_F(OnPlugin, DeletesANodeAsItIsAndOnlyIfThePluginOwnsIt) {
  plugin.set("pool", {{"size", 1}, {"disowned", true}});
  const InstanceId id("toy://pool-100");
  launch(plugin.plain_config(), {{"metadata", {{"name", "one"}, {"annotations", {{"a", "b"}}}}},
                                 {"spec", {{"providerID", id.str()}}}});
  Node node{.name = NodeName("one"), .provider_id = ProviderId(id.str())};
  driver.provider->interpret(node);

  EXPECT_TRUE(failed_with(ErrorKind::kInvalid, driver.order(RemoveInstances{pool, {id}})));
  plugin.set("pool", {{"disowned", false}});
  EXPECT_TRUE(
      failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{pool, {id}, 0, true})));
  EXPECT_TRUE(succeeded(driver.order(RemoveInstances{pool, {id}})));
  EXPECT_EQ(plugin.requests("NodeGroupDeleteNodes"), Json::parse(R"([{"id": "pool", "nodes": [
      {"providerID": "toy://pool-100", "name": "one", "annotations": {"a": "b"}}]}])"));
}

// A measurement for docs/plugins.md.
TEST_F(OnPlugin, DISABLED_CostOfARefresh) {
  for (int n = 0; n < 200; ++n) plugin.set(fmt::format("g{}", n), {{"size", 25}, {"max", 50}});
  for (const Path& config : {plugin.mutual_config(), plugin.plain_config()}) {
    std::vector<std::clock_t> starts;
    driver.launch(
        [&](EventLoop&, HttpClient& http) { return connect_plugin(http, config).value(); });
    driver.provider->time_calls([&](const CloudCall& call) {
      if (call.endpoint == "Refresh") starts.push_back(std::clock());
    });
    ASSERT_TRUE(driver.until([&] { return starts.size() >= 4; }));
    ASSERT_EQ(driver.count(GroupId("g199"), InstanceState::kRunning), 25);
    driver.provider.reset();
    constexpr int kPerMillisecond = CLOCKS_PER_SEC / 1000;
    fmt::print("{}: {} ms of CPU with definitions, {} ms without\n", config.stem().string(),
               (starts[1] - starts[0]) / kPerMillisecond,
               (starts[3] - starts[1]) / 2 / kPerMillisecond);
  }
}

}  // namespace
}  // namespace bellows::contract
