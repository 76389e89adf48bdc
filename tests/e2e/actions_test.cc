// The writes to Nodes and pods that the core orders.

#include "daemon/executor.h"
#include "tests/e2e/in_process.h"

namespace bellows::playground {
namespace {

using Mark = MarkNode::Mark;

const std::string kNode = "/api/v1/nodes/n1";

struct NoCloud : Provider {
  ProviderTraits traits() const override { return {}; }
  void start(GroupSink&) override {}
  void track(const std::vector<GroupId>&) override {}
  void interpret(Node&) const override {}
  void node_changed(const ProviderId&) override {}
  Task<Result<>> grow(GrowGroup) override { throw std::runtime_error("a bug"); }
  Task<Result<>> remove(RemoveInstances) override { co_return invalid("no cloud"); }
  Task<Result<>> withdraw(WithdrawOrders) override { co_return invalid("no cloud"); }
};

struct Actions : InProcess {
  void SetUp() override {
    kubelets.boot({.name = "n1",
                   .annotations = {{"theirs", "kept"}},
                   .taints = {{{"key", "theirs"}, {"effect", "PreferNoSchedule"}}}});
    EVENTUALLY(ready_nodes(api) == 1 && !has_taint(api.get(kNode), "node.kubernetes.io/not-ready"));
    node = {.uid = uid_of(api.get(kNode)), .name = "n1"};
  }

  Outcome perform(decltype(Action::what) what) {
    return loop.run(executor.carry_out({.what = std::move(what)}));
  }
  Json mark(Mark mark) {
    must(perform(MarkNode{node, mark, from_unix_seconds(1234), true}));
    return api.get(kNode);
  }
  void cordon() { api.patch(kNode, {{"spec", {{"unschedulable", true}}}}); }
  static bool is_cordoned(const Json& object) { return object["spec"].contains("unschedulable"); }

  NoCloud cloud;
  Executor executor{*client, Wire::kProtobuf, cloud};
  ObjectRef node;
};

TEST_F(Actions, MarksComeAndGoAndLeaveTheRestOfTheNodeAlone) {
  const Json before = api.get(kNode);
  EXPECT_TRUE(has_taint(mark(Mark::kCandidate), kCandidateTaint.str()));
  const Json deleting = mark(Mark::kDeleting);
  EXPECT_TRUE(is_cordoned(deleting));
  EXPECT_FALSE(has_taint(deleting, kCandidateTaint.str()));
  const Json taint = {{"key", kDeletionTaint.str()}, {"value", "1234"}, {"effect", "NoSchedule"}};
  EXPECT_EQ(std::ranges::count(deleting["spec"]["taints"], taint), 1);
  EXPECT_EQ(std::ranges::count(mark(Mark::kDeleting)["spec"]["taints"], taint), 1);

  EXPECT_EQ(mark(Mark::kNone)["metadata"]["annotations"], before["metadata"]["annotations"]);
  EVENTUALLY(api.get(kNode)["spec"] == before["spec"]);  // Kubernetes taints a cordon by itself.
}

TEST_F(Actions, AnotherPersonsCordonStays) {
  cordon();
  mark(Mark::kDeleting);
  EXPECT_TRUE(is_cordoned(mark(Mark::kNone)));

  // Our record was left behind by whoever lifted the taint.
  api.patch(kNode, {{"metadata", {{"annotations", {{kCordonAnnotation, "v1:ours"}}}}}});
  EXPECT_TRUE(is_cordoned(mark(Mark::kCandidate)));
}

TEST_F(Actions, UpstreamsCordonGoesWithItsTaint) {
  cordon();
  api.patch(kNode,
            {{"spec", {{"taints", {{{"key", kDeletionTaint.str()}, {"effect", "NoSchedule"}}}}}}});
  EXPECT_FALSE(is_cordoned(mark(Mark::kNone)));
}

TEST_F(Actions, ANewNodeOfTheSameNameIsNotMarked) {
  ++node.uid.low;
  EXPECT_EQ(perform(MarkNode{node, Mark::kDeleting}).error().kind, ErrorKind::kNotFound);
}

TEST_F(Actions, EvictsOnlyTheVeryPodAndOnlyWithinItsBudget) {
  deploy(api, {.name = "web"});
  EVENTUALLY(ready_pods(api) == 1);
  EXPECT_TRUE(must(perform(ListPods{NodeName("n2")})).empty());
  EXPECT_EQ(must(perform(ListPods{NodeName("n1")})).size(), 1);
  const Json object = pods(api).at(0);
  const ObjectRef pod{uid_of(object), Symbol("default"), name_of(object)};

  EXPECT_TRUE(perform(EvictPod{{Uid{1, 2}, pod.ns, pod.name}, 1s}));
  EXPECT_TRUE(is_ready(api.get(
      api.path_of({{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", object["metadata"]}}))));

  const Json budget = api.apply(budget_for("web", 0));
  EXPECT_EQ(perform(EvictPod{pod, 1s}).error().kind, ErrorKind::kThrottled);
  api.remove(api.path_of(budget));
  EXPECT_TRUE(perform(EvictPod{pod, 1s}));
  EVENTUALLY(!api.find("/api/v1/namespaces/default/pods/" + pod.name));
  EXPECT_TRUE(perform(EvictPod{pod, 1s}));
}

TEST_F(Actions, OneThatThrowsStillEnds) {
  EXPECT_EQ(perform(GrowGroup{}).error().message, "internal error: a bug");
}

}  // namespace
}  // namespace bellows::playground
