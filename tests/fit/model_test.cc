#include <gtest/gtest.h>

#include "fit/fit.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

TEST(Uid, ReadsWhatItWritesAndNothingElse) {
  const std::string text = "0123abcd-00ef-4a5b-8c7d-000000000fff";
  EXPECT_EQ(Uid::parse(text)->text(), text);
  EXPECT_EQ(Uid::parse("0123ABCD-00EF-4A5B-8C7D-000000000FFF"), Uid::parse(text));
  for (const std::string& bad : {text + "0", text.substr(1), "g" + text.substr(1), std::string(),
                                 std::string(36, '0'), std::string(36, '-')}) {
    EXPECT_FALSE(Uid::parse(bad)) << bad;
  }
}

TEST(Resources, KeepNoZerosAndCoverOnlyWhatIsAskedFor) {
  Resources gpu;
  gpu.set(Symbol("nvidia.com/gpu"), 2);
  EXPECT_EQ(gpu_count(gpu), 2);
  EXPECT_EQ(gpu + gpu - gpu - gpu, Resources());
  EXPECT_FALSE(Resources{.cpu = 1}.covers(gpu));
  EXPECT_TRUE((gpu - Resources{.cpu = 1}).covers(gpu));
}

TEST(Placement, RecoversFromRequestsThatOverflow) {
  Placement placement;
  const NodeId id = add_node(placement, make_node("a"));
  const Shape huge(make_shape("huge", INT64_MAX));
  placement.add_pod(id, Shape(make_shape("small", 100)));
  placement.add_pod(id, huge);
  placement.add_pod(id, huge);
  placement.remove_pod(id, huge);
  placement.remove_pod(id, huge);
  EXPECT_EQ(placement.requested(id).cpu, 100);
}

TEST(Trial, RestoresIdsAndTheOrderOfPods) {
  Cluster cluster;
  Placement& placement = cluster.placement();
  const NodeId real = add_node(cluster, make_node("a"));
  for (const char* app : {"x", "y", "z"}) cluster.apply(make_pod(app, make_shape(app), "a"));
  const std::vector<Shape> before(placement.pods(real).begin(), placement.pods(real).end());
  {
    Trial outer(placement);
    placement.remove_pod(real, before[1]);
    {
      Trial inner(placement);
      placement.remove_node(real);
      inner.keep();
    }
    EXPECT_FALSE(placement.contains(real));
    const NodeId predicted = add_node(placement, make_node("b"));
    EXPECT_NE(predicted, real);
    EXPECT_TRUE(cluster.pods_on(predicted).empty());
    EXPECT_EQ(cluster.pods_on(real).size(), 3);
  }
  EXPECT_EQ(placement.node_ids(), std::vector{real});
  EXPECT_TRUE(std::ranges::equal(placement.pods(real), before));
}

TEST(Cluster, ChargesBoundAndNominatedPodsButNotExpendableOnes) {
  Cluster cluster(-10);
  Pod nominated = make_pod("nominated", make_shape("web", 20));
  nominated.nominated_node = NodeName("a");
  Pod expendable = make_pod("expendable", make_shape("web", 300), "a");
  expendable.traits = Interned(PodTraits{.priority = -11});
  for (const Pod& pod : {make_pod("bound", make_shape("web", 1), "a"), nominated, expendable}) {
    cluster.apply(pod);
  }
  const NodeId id = add_node(cluster, make_node("a"));
  EXPECT_EQ(cluster.placement().requested(id).cpu, 21);
  EXPECT_EQ(cluster.pods_on(id).size(), 3);
  EXPECT_EQ(cluster.unbound_pods().size(), 1);

  nominated.deletion = Instant();
  cluster.apply(nominated);
  EXPECT_TRUE(cluster.apply(Gone{Kind::kPod, expendable.ref.uid}));
  EXPECT_FALSE(cluster.apply(Gone{Kind::kPod, expendable.ref.uid}));
  EXPECT_EQ(cluster.placement().requested(id).cpu, 1);
  EXPECT_TRUE(cluster.unbound_pods().empty());
}

TEST(Cluster, ListsUnboundPodsOldestFirst) {
  Cluster cluster;
  for (const int second : {2, 3, 1}) {
    Pod pod = make_pod(fmt::format("pod-{}", 9 - second), make_shape("web"));
    pod.created = from_unix_seconds(second);
    cluster.apply(pod);
  }
  EXPECT_EQ(cluster.unbound_pods().front()->ref.name, "pod-8");
  EXPECT_EQ(cluster.unbound_pods().back()->ref.name, "pod-6");
}

TEST(Cluster, ANodeOutlivesTheLateDeletionOfItsNamesake) {
  Cluster cluster;
  const Node old = make_node("a");
  Node again = old;
  again.uid = uid_of("again");
  Node renamed = make_node("b");
  renamed.provider_id = old.provider_id;
  renamed.created = from_unix_seconds(1);
  cluster.apply(old);
  const NodeId newest = add_node(cluster, renamed);
  const NodeId id = add_node(cluster, again);
  EXPECT_FALSE(cluster.apply(Gone{Kind::kNode, old.uid}));
  EXPECT_EQ(cluster.find_node(again.uid), id);
  EXPECT_EQ(cluster.find_node(old.provider_id), newest);
}

TEST(Cluster, KnowsWhichWorkloadsLackPods) {
  Cluster cluster;
  Pod pod = make_pod("web-1", make_shape("web"));
  cluster.apply(pod);
  const Workload web{.ref = make_ref("web"), .replicas = 2};
  cluster.apply(web);
  EXPECT_EQ(cluster.short_workloads(), (std::vector{std::pair(cluster.find_owner(pod), 1)}));
  cluster.apply(make_pod("web-2", make_shape("web")));
  EXPECT_TRUE(cluster.short_workloads().empty());
  pod.deletion = Instant();
  cluster.apply(pod);
  EXPECT_EQ(cluster.short_workloads().size(), 1);
  cluster.apply(Gone{Kind::kReplicaSet, web.ref.uid});
  EXPECT_TRUE(cluster.short_workloads().empty());
  EXPECT_EQ(cluster.find_owner(pod), nullptr);
}

TEST(Cluster, FindsTheBudgetsOfAShapeInItsNamespace) {
  Cluster cluster;
  const Selector web = Selector::all_of({{"app", "web"}});
  cluster.apply(Budget{make_ref("web"), web});
  cluster.apply(Budget{make_ref("all"), {}});
  cluster.apply(Budget{make_ref("none"), {.is_null = true}});
  cluster.apply(Budget{make_ref("web", "elsewhere"), web});
  const auto names = [&] {
    std::string text;
    for (const Budget* each : cluster.budgets_of(make_shape("web"))) text += each->ref.text() + " ";
    return text;
  };
  EXPECT_EQ(names(), "default/all default/web ");
  cluster.apply(Budget{make_ref("web"), Selector::all_of({{"app", "other"}})});
  EXPECT_EQ(names(), "default/all ");
}

TEST(Cluster, GivesBackTheInternedDataOfPodsThatHaveGone) {
  const std::size_t before = Interned<std::string>::pool_size();
  {
    Cluster cluster;
    const NodeId id = add_node(cluster, make_node("a"));
    for (int i = 0; i < 20000; ++i) {
      const std::string app = fmt::format("app-{}", i);
      const Pod pod = make_pod(app,
                               with_rules(with_anti_affinity(make_shape(app), app, kHostnameLabel),
                                          {.tolerations = {{.key = Symbol(app)}}}),
                               "a");
      ASSERT_TRUE(Fit(cluster, cluster.placement()).fits(pod.shape, id));
      cluster.apply(pod);
      cluster.apply(Gone{Kind::kPod, pod.ref.uid});
    }
    EXPECT_LT(Interned<std::string>::pool_size(), before + 8500);
  }
  EXPECT_EQ(Interned<std::string>::pool_size(), before);
}

}  // namespace
}  // namespace bellows::test
