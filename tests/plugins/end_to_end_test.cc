#include <csignal>
#include <set>

#include "kube/decode/common.h"
#include "kube/decode/decode.h"
#include "net/encoding.h"
#include "playground/plugin/plugin.h"
#include "tests/e2e/harness.h"

namespace bellows::playground {
namespace {

class WithPlugins : public EndToEnd {
 protected:
  Bellows& start(Arguments arguments) {
    arguments.insert(arguments.end(),
                     {"--cloud-provider=externalgrpc", "--scan-interval=1s", "--leader-elect=false",
                      "--cloud-config=" + plugin.mutual_config().string()});
    return start_bellows(arguments);
  }

  static Arguments asking(const Plugin& expander, const std::string& chain) {
    return {"--expander=" + chain, "--grpc-expander-url=" + expander.tls.address(),
            "--grpc-expander-cert=" + (expander.files.path() / "ca.crt").string()};
  }

  // Gives each running machine a Node, takes the others' away, and counts the first.
  int machines() {
    const Json groups = plugin.groups();
    std::set<std::string> gone = booted_;
    for (const auto& [group, fields] : groups.items()) {
      for (const Json& instance : items_at(fields, {"instances"})) {
        if (integer_at(instance, {"status", "instanceState"}) != 1) continue;
        const std::string id(text_at(instance, {"id"}));
        const std::string name = id.substr(id.rfind('/') + 1);
        gone.erase(name);
        if (booted_.insert(name).second) kubelets.boot({.name = name, .provider_id = id});
      }
    }
    for (const std::string& name : gone) {
      kubelets.remove(name);
      booted_.erase(name);
    }
    return static_cast<int>(booted_.size());
  }

  bool was_said(const std::string& reason, std::string_view text) {
    return std::ranges::any_of(events(api, reason),
                               [&](const std::string& message) { return message.contains(text); });
  }

  Plugin plugin;

 private:
  std::set<std::string> booted_;
};

TEST_F(WithPlugins, GrowsFromZeroFallsBackFromAStockOutAndShrinks) {
  plugin.set("cheap", {{"price", 0.1}, {"supply", "sold-out"}});
  plugin.set("dear", {{"price", 0.2}, {"options", {{"scaleDownUnneededDuration", "1s"}}}});

  // Only the group's own option lets its nodes go in time.
  Arguments arguments = quick_scale_down();
  arguments.push_back("--scale-down-unneeded-time=1h");
  start(arguments);
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3"});
  EVENTUALLY(machines() == 3 && ready_pods(api) == 3);
  EXPECT_EQ(text_at(plugin.requests("NodeGroupIncreaseSize").at(0), {"id"}), "cheap");
  EVENTUALLY(plugin.size("cheap") == 0 && was_said("ScaleUpFailed", "SoldOut"));

  scale(api, "web", 1);
  EVENTUALLY(machines() == 1);
  EXPECT_EQ(ready_pods(api), 1);
  const Json last = plugin.requests("NodeGroupDeleteNodes").back().at("nodes").at(0);
  EXPECT_EQ(text_at(last, {"labels", "kubernetes.io/os"}), "linux");
  scale(api, "web", 0);
  EVENTUALLY(machines() == 0 && nodes(api).empty());
  EXPECT_EQ(plugin.size("dear"), 0);
  EXPECT_TRUE(plugin.requests("NodeGroupDecreaseTargetSize").empty());
}

TEST_F(WithPlugins, AZeroOrMaxGroupComesAndGoesInOneCall) {
  plugin.set("slice", {{"max", 3}, {"options", {{"zeroOrMaxNodeScaling", true}}}});
  start(quick_scale_down());
  deploy(api, {.name = "job", .replicas = 1, .cpu = "3"});
  EVENTUALLY(machines() == 3 && ready_pods(api) == 1);
  scale(api, "job", 0);
  EVENTUALLY(machines() == 0);
  EXPECT_EQ(plugin.requests("NodeGroupIncreaseSize").size(), 1);
  EXPECT_EQ(plugin.requests("NodeGroupDeleteNodes").size(), 1);
}

TEST_F(WithPlugins, TheExpanderForbidsAndChoosesRoundByRound) {
  plugin.set("a", {{"price", 0.1}});
  plugin.set("b", {{"price", 0.2}});
  plugin.set("c", {{"price", 0.3}, {"max", 1}});
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3"});
  EVENTUALLY(unschedulable_pods(api) == 3);
  start(asking(plugin, "grpc,price"));
  EVENTUALLY(was_said("NotTriggerScaleUp", "the grpc expander chose no group"));
  EXPECT_TRUE(plugin.requests("NodeGroupIncreaseSize").empty());

  const Json question = plugin.requests("BestOptions").at(0);
  const Json& option = question.at("options").at(0);
  EXPECT_EQ(integer_at(option, {"nodeCount"}), 3);
  ASSERT_EQ(option.at("podBytes").size(), 3);
  EXPECT_EQ(option.at("pod"), option.at("podBytes"));
  EXPECT_EQ(question.at("nodeMap"), question.at("nodeBytesMap"));
  const Decoded decoded = decode(Kind::kPod, Wire::kProtobuf,
                                 base64_decode(text_at(option["podBytes"][0], {})).value());
  const Pod& pod = std::get<Pod>(decoded.change.value());
  EXPECT_TRUE(pod.ref.name.starts_with("web-"));
  EXPECT_EQ(pod.shape->requests, (Resources{.cpu = 3000, .memory = kGiB, .pods = 1}));
  EXPECT_EQ(pod.shape->labels.get(Symbol("app")), "web");
  const std::string bytes = base64_decode(text_at(question, {"nodeBytesMap", "b"})).value();
  EXPECT_TRUE(Reader::read(Wire::kProtobuf, bytes, [](const Reader& node) {
    EXPECT_EQ(read_labels(node.child(kMetadata), kLabels).get(Symbol("toy/group")), "b");
    EXPECT_EQ(read_resources(node.child(kStatus), {2, "allocatable"}).cpu, 3900);
  }));

  plugin.set_choice({"c", "b"});
  EVENTUALLY(machines() == 3 && ready_pods(api) == 3);
  EXPECT_EQ(plugin.size("c"), 1);
  EXPECT_EQ(plugin.size("b"), 2);
}

TEST_F(WithPlugins, TheChainGoesOnPastAnExpanderThatIsWrongSlowOrDead) {
  plugin.set("cheap", {{"price", 0.1}});
  plugin.set("dear", {{"price", 0.9}});
  Plugin expander;
  expander.set_choice({"unheard-of"});
  const Bellows& bellows = start(asking(expander, "grpc,price"));
  deploy(api, {.name = "web", .replicas = 1, .cpu = "3"});
  EVENTUALLY(machines() == 1 && ready_pods(api) == 1);
  EXPECT_TRUE(bellows.logged("no group that was offered"));

  expander.set_choice({"dear"});
  expander.set_fault("BestOptions", {{"hangs", true}});
  scale(api, "web", 2);
  EVENTUALLY(machines() == 2 && ready_pods(api) == 2);

  expander.process->signal(SIGKILL);
  scale(api, "web", 3);
  EVENTUALLY(machines() == 3 && ready_pods(api) == 3);
  EXPECT_EQ(plugin.size("cheap"), 3);
}

}  // namespace
}  // namespace bellows::playground
