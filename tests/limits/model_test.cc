// The core, given objects at the edge of what can be represented, or read.

#include <gtest/gtest.h>

#include "control/autoscaler.h"
#include "daemon/report/snapshot.h"
#include "kube/decode/decode.h"
#include "kube/decode/kinds.h"
#include "kube/json.h"
#include "model/index/cache.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

const std::int64_t kMost = Quantity::parse("999Ei")->milli();

struct Core : testing::Test {
  Core() {
    for (const KindInfo& info : all_kinds()) core.observe(SightChanged{info.kind, Sight::kFresh});
  }

  void add_group(const std::string& id, const std::vector<Node>& nodes, const Resources& size) {
    Group group{.id = GroupId(id),
                .target = static_cast<int>(nodes.size()),
                .node_template = {.capacity = size},
                .fixed_bounds = {0, 10}};
    for (const Node& node : nodes) {
      group.instances.push_back({InstanceId(node.name), node.provider_id});
      core.observe(Change(node));
    }
    core.observe(std::move(group));
    core.observe(GroupsListed{});
  }

  // Past every delay of a scale-down. No action ever ends.
  void run() {
    for (Instant now(1000h); now < Instant(1001h); now += 30s) {
      for (const Action& action : core.step(now).actions) {
        if (const auto* grow = std::get_if<GrowGroup>(&action.what))
          grown.insert(grow->group.str());
        const auto* mark = std::get_if<MarkNode>(&action.what);
        if (mark != nullptr && mark->mark != MarkNode::Mark::kNone) marked.insert(mark->node.name);
      }
    }
    core.status();
  }

  const Resources usual = make_node("").capacity;
  Autoscaler core{{.limits = {.cores = {0, INT64_MAX}, .memory_gib = {0, INT64_MAX}}}, {}};
  std::set<std::string> grown;
  std::set<std::string> marked;
};

TEST_F(Core, HugeRequestsNeitherEmptyANodeNorBuyOne) {
  add_group("pool", {make_node("laden"), make_node("idle")}, usual);
  const PodShape huge = make_shape("huge", kMost, kMost);
  for (const std::string name : {"a", "b", "c"}) {
    core.observe(Change(make_pod(name, huge, "laden")));
    core.observe(Change(make_pod("waiting-" + name, huge)));
  }
  core.observe(Change(Gone{Kind::kPod, make_ref("a").uid}));
  run();
  EXPECT_EQ(marked, std::set<std::string>{"idle"});
  EXPECT_TRUE(grown.empty());
}

TEST_F(Core, HugeNodesAreCountedAndBoughtLikeAnyOther) {
  std::vector<Node> giants = {make_node("g1", kMost, kMost), make_node("g2", kMost, kMost)};
  for (Node& node : giants) {
    node.capacity.pods = node.capacity.ephemeral_storage = kMost;
    node.capacity.set(Symbol("nvidia.com/gpu"), kMost);
    node.allocatable = node.capacity;
    node.taints.push_back({Symbol("giants")});
  }
  add_group("giants", giants, giants.front().capacity);
  add_group("empty-giants", {}, giants.front().capacity);
  add_group("pool", {}, usual);
  core.observe(Change(make_pod("small", make_shape("small"))));
  for (const char* name : {"a", "b", "c"}) {
    core.observe(Change(make_pod(name, make_shape(name, kMost / 2, kMost / 2))));
  }
  run();
  EXPECT_TRUE(grown.contains("empty-giants"));
}

TEST_F(Core, AnUnreadableObjectKeepsItsOwnNodeAndNoOther) {
  Node unreadable = make_node("unreadable");
  unreadable.is_unreadable = true;
  add_group("pool", {make_node("host"), unreadable, make_node("idle")}, usual);
  const Decoded pod = decode(Kind::kPod, Wire::kJson, R"({"metadata": {"name": "odd",
      "namespace": "default", "uid": "00000000-0000-4000-8000-000000000001",
      "annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}},
      "spec": {"nodeName": "host", "containers": [{"resources": {"requests": {"cpu": "lots"}}}]}})");
  ASSERT_TRUE(pod.fault && pod.change);
  core.observe(pod.change.value());
  run();
  EXPECT_EQ(marked, std::set<std::string>{"idle"});
}

TEST_F(Core, ASnapshotComesInSmallSlicesWhileTheClusterChanges) {
  const auto name = [](int i) { return fmt::format("n{}", i); };
  for (int i = 0; i < 500; ++i) {
    core.observe(Change(make_node(name(i))));
    core.observe(Change(make_pod(name(i), make_shape("web"))));
  }
  Snapshot snapshot(core);
  std::string text;
  int gone = 0;
  for (std::string slice; !(slice = snapshot.next_slice()).empty(); text += slice) {
    EXPECT_LT(slice.size(), 50'000);
    core.observe(Change(Gone{Kind::kNode, uid_of(name(499 - gone))}));
    core.observe(Change(Gone{Kind::kPod, make_ref(name(499 - gone++)).uid}));
  }
  const Json whole = parse_json(text).value();
  for (const char* list : {"NodeList", "UnscheduledPodsCanBeScheduled"}) {
    EXPECT_GE(std::ssize(whole.at(list)), 500 - gone);
    EXPECT_LT(whole.at(list).size(), 500);
  }
}

TEST(Cache, SettlesUnderChurnBesideEntriesThatStayInUse) {
  Cache<int, int> cache(16);
  const auto make = [] { return std::make_shared<int>(); };
  std::vector<std::shared_ptr<int>> held;
  for (int key = 0; key < 100'000; ++key) {
    const std::shared_ptr<int> value = cache.get(key, make);
    if (key < 10) held.push_back(value);
  }
  const auto size = [&] {
    int count = 0;
    cache.for_each([&](int) { ++count; });
    return count;
  };
  EXPECT_LT(size(), 64);
  cache.sweep();
  cache.sweep();
  EXPECT_EQ(size(), 10);
}

}  // namespace
}  // namespace bellows::test
