#include "fit/fit.h"

#include <gtest/gtest.h>

#include "tests/fit/dice.h"
#include "tests/support/builders.h"

// What the comparison with the scheduler cannot show: the facts, and pods that are only planned.
namespace bellows::test {
namespace {

const Symbol kDriver("disk.example.com");

class Fitting : public testing::Test {
 protected:
  Fitting() {
    cluster.apply(StorageClass{.ref = make_ref("local", ""), .waits_for_consumer = true});
    cluster.apply(StorageClass{make_ref("made", ""), kDriver, kDriver, true});
  }

  std::string why(const PodShape& shape, NodeId id) {
    const std::optional<Refusal> refusal = fit.refusal(Shape(shape), id);
    return refusal ? refusal->reason + ": " + refusal->facts : "fits";
  }

  Shape claiming(const std::string& name, std::string_view storage_class,
                 unsigned access = VolumeTerms::kReadWriteOnce) {
    cluster.apply(
        Claim{make_ref(name), {.storage_class = Symbol(storage_class), .access = access}});
    PodShape shape = make_shape("db", 1);
    shape.volumes = Interned(PodVolumes{.claims = {{Symbol(name)}}});
    return Shape(shape);
  }

  void add_free_volume(const std::string& name, std::string_view node) {
    const NodeTerm term{Selector::all_of({{kHostnameLabel.str(), node}}).requirements};
    cluster.apply(Volume{.ref = make_ref(name, ""),
                         .terms = {.storage_class = Symbol("local")},
                         .affinity = NodeSelector{{term}},
                         .available = true});
  }

  Cluster cluster;
  Placement& placement = cluster.placement();
  Fit fit{cluster, placement};
  NodeId a = add_node(cluster, in_zone(make_node("a"), "east"));
  NodeId b = add_node(cluster, in_zone(make_node("b"), "west"));
};

TEST_F(Fitting, ARefusalCarriesTheFacts) {
  cluster.apply(make_pod("web-1", make_shape("web", 3500), "a"));
  EXPECT_EQ(why(make_shape("big", 2000), a), "Insufficient cpu: needs 2000m, 500m free");
  EXPECT_EQ(why(make_shape("big", 0, 17 * kGiB), a), "Insufficient memory: needs 17Gi, 16Gi free");
  EXPECT_EQ(why(with_rules(make_shape("web"), {.node_selector = {{kZoneLabel.str(), "west"}}}), a),
            "node(s) didn't match Pod's node affinity/selector: needs "
            "topology.kubernetes.io/zone=west, has east");
  EXPECT_EQ(
      why(with_spread(make_shape("web"), kZoneLabel), a),
      "node(s) didn't match pod topology spread constraints: topology.kubernetes.io/zone=east "
      "has 1 with app=web, the least is 0 and maxSkew is 1");
  EXPECT_EQ(why(with_anti_affinity(make_shape("db"), "web", kHostnameLabel), a),
            "node(s) didn't match pod anti-affinity rules: kubernetes.io/hostname=a has a pod with "
            "app=web");
}

TEST_F(Fitting, ANodeMustDeclareTheFeaturesThatAPodNeeds) {
  PodShape shape = make_shape("web");
  shape.features = {Symbol("Novelty")};
  Node declaring = make_node("b");
  declaring.features = {Symbol("Other"), Symbol("Novelty")};
  cluster.apply(declaring);
  EXPECT_EQ(why(shape, a),
            "node(s) didn't match Pod's required features: does not declare Novelty");
  EXPECT_EQ(fit.find_all(Shape(shape)), std::vector{b});
}

TEST_F(Fitting, APodThatCannotBeEvaluatedFitsNowhere) {
  PodShape shape = make_shape("trainer");
  shape.unevaluable = Symbol("device claims");
  EXPECT_EQ(why(shape, a), "pod has a constraint that bellows cannot evaluate: device claims");
  EXPECT_FALSE(fit.find(Shape(shape), [](NodeId) { return true; }));
  EXPECT_TRUE(fit.find_all(Shape(shape)).empty());
}

TEST_F(Fitting, ADrainingNodeIsADomainUntilItHasGone) {
  const Shape web(with_spread(make_shape("web"), kHostnameLabel));
  Node draining = make_node("a");
  draining.taints = {{.key = kDeletionTaint}};
  cluster.apply(draining);
  placement.add_pod(b, web);
  EXPECT_TRUE(fit.find_all(web).empty());
  cluster.apply(Gone{Kind::kNode, draining.uid});
  EXPECT_EQ(fit.find_all(web), std::vector{b});
}

TEST_F(Fitting, RulesAreJudgedAfreshHoweverManyNodesCameAndWentMeanwhile) {
  const Shape western(
      with_rules(make_shape("web"), {.node_selector = {{kZoneLabel.str(), "west"}}}));
  EXPECT_EQ(fit.find_all(western), std::vector{b});
  cluster.apply(in_zone(make_node("a"), "west"));
  const auto passing = std::make_shared<const Node>(make_node("c"));
  for (int i = 0; i < 10000; ++i) placement.remove_node(placement.add_node(passing));
  EXPECT_EQ(fit.find_all(western), (std::vector{a, b}));
}

TEST_F(Fitting, OneFreeVolumeServesOnePlannedPod) {
  const std::map<NodeId, std::size_t> volumes{{a, 3}, {b, 1}};
  for (const char* name : {"a1", "a2", "a3", "b1"}) add_free_volume(name, {name, 1});
  std::vector<Shape> shapes(8);
  for (int i = 0; i < 8; ++i) shapes[i] = claiming(fmt::format("data-{}", i), "local");

  Dice dice(1);
  for (int round = 0; round < 100; ++round) {
    Trial trial(placement);
    for (int step = 0; step < 8; ++step) {
      const Shape& shape = dice.one_of(shapes);
      placement.remove_pod(a, shape);
      placement.remove_pod(b, shape);
      const auto [id, free] = dice.one_of(volumes);
      Placement snapshot = placement;
      const bool fits = placement.pods(id).size() < free;
      ASSERT_EQ(fit.fits(shape, id), fits) << "round " << round;
      ASSERT_EQ(Fit(cluster, snapshot).fits(shape, id), fits) << "round " << round;
      if (fits && dice.percent(70)) placement.add_pod(id, shape);
    }
    if (dice.percent(50)) trial.keep();
  }
}

TEST_F(Fitting, PodsThatShareAnUnboundClaimFollowTheFirst) {
  add_free_volume("a1", "a");
  add_free_volume("b1", "b");
  const Shape shared = claiming("shared", "made", VolumeTerms::kReadWriteMany);
  for (const Shape& shape : {claiming("found", "local"), claiming("new", "made"), shared}) {
    EXPECT_EQ(fit.find_all(shape), (std::vector{a, b}));
    placement.add_pod(b, shape);
    EXPECT_EQ(fit.find_all(shape), (shape == shared ? std::vector{a, b} : std::vector{b}));
  }
}

TEST_F(Fitting, AMovedPodIsNotBlockedByItsOwnExclusiveClaim) {
  const Shape db = claiming("data", "made", VolumeTerms::kReadWriteOncePod);
  placement.add_pod(a, db);
  EXPECT_EQ(fit.refusal(db, b)->filter, Filter::kVolumeRestrictions);
  placement.remove_pod(a, db);
  EXPECT_TRUE(fit.fits(db, b));
}

TEST_F(Fitting, APredictedNodeHasItsGroupsAttachLimit) {
  cluster.apply(CsiNode{make_ref("a", ""), {{kDriver, 1}}});
  Node node = make_node("predicted");
  node.attach_limits = cluster.attach_limits(a);
  const NodeId predicted = add_node(placement, node);
  const Shape first = claiming("first", "made");
  EXPECT_TRUE(fit.fits(first, predicted));
  placement.add_pod(predicted, first);
  EXPECT_EQ(
      why(*claiming("second", "made"), predicted),
      "node(s) exceed max volume count: needs 1 more of disk.example.com, has 1 of at most 1");
}

TEST_F(Fitting, AStartingNodeHasItsPredictedLimitBeforeItsDriverRegisters) {
  cluster.apply(CsiNode{make_ref("a", "")});
  Node once_ready = placement.node(a);
  once_ready.attach_limits = {{kDriver, 1}};
  placement.replace_node(a, std::make_shared<const Node>(once_ready));
  placement.add_pod(a, claiming("first", "made"));
  EXPECT_FALSE(fit.fits(claiming("second", "made"), a));
}

TEST_F(Fitting, ADriverThatCannotBeEvaluatedKeepsOnlyItsOwnPodsOut) {
  cluster.apply(CsiDriver{.ref = make_ref(kDriver.str(), ""), .unevaluable = Symbol("a rule")});
  EXPECT_EQ(
      why(*claiming("data", "made"), a),
      "pod has a constraint that bellows cannot evaluate: CSI driver disk.example.com has a rule");
  add_free_volume("a1", "a");
  EXPECT_EQ(why(*claiming("other", "local"), a), "fits");
}

TEST(DaemonRunsOn, HeedsSelectorsAndTaintsButNotRoom) {
  Node node = make_node("a", 0);
  EXPECT_TRUE(daemon_runs_on(make_shape("agent"), node));
  EXPECT_FALSE(daemon_runs_on(with_rules(make_shape("agent"), {{{"gpu", "yes"}}}), node));
  node.taints = {{.key = Symbol("dedicated")}};
  EXPECT_FALSE(daemon_runs_on(make_shape("agent"), node));
}

}  // namespace
}  // namespace bellows::test
