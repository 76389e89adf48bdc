#include "tests/fit/reference.h"

#include <gtest/gtest.h>

#include "fit/fit.h"
#include "kube/decode/decode.h"
#include "tests/fit/generator.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

struct Object {
  Gone gone;
  Change change;
};

std::vector<Object> decoded(std::uint64_t seed, Size size) {
  std::vector<Object> objects;
  for (const auto& [kind, json] : generate_cluster(seed, size)) {
    const Decoded each = decode(kind, Wire::kJson, to_text(json));
    EXPECT_FALSE(each.fault) << each.fault->message;
    objects.push_back({{kind, each.uid}, *each.change});
  }
  return objects;
}

// Changes a cluster at random, by events and in trials, and asks both checks after each change.
class Walk {
 public:
  Walk(std::uint64_t seed, Size size, std::set<std::optional<Filter>>& seen)
      : dice_(seed), seen_(seen) {
    // Two clusters have the same names, so the objects of one are updates to those of the other.
    for (const std::uint64_t variant : {2 * seed, 2 * seed + 1}) {
      for (Object& object : decoded(variant, size)) {
        const Pod* pod = std::get_if<Pod>(&object.change);
        if (pod != nullptr) (pod->node.empty() ? asked_ : movable_).push_back(pod->shape);
        if (const Node* node = std::get_if<Node>(&object.change)) nodes_.push_back(*node);
        objects_.push_back(std::move(object));
      }
    }
    for (std::size_t i = 0; i < 2 * objects_.size(); ++i) apply(dice_.one_of(objects_));
  }

  void step() {
    for (int left = 1 + dice_.below(8); left > 0; --left) {
      const Object& object = dice_.one_of(objects_);
      if (dice_.percent(85)) {
        apply(object);
      } else {
        cluster_.apply(object.gone);
        present_.erase(object.gone.uid);
      }
    }
    std::vector<Change> changes;
    changes.reserve(present_.size());
    for (const auto& [uid, change] : present_) changes.push_back(change);
    Reference reference(changes);
    compare(cluster_.placement(), fit_, reference);

    Placement snapshot = cluster_.placement();
    Reference of_snapshot = reference;
    wander(cluster_.placement(), fit_, reference, 0, false);
    if (dice_.percent(20)) {
      Fit fit(cluster_, snapshot);
      wander(snapshot, fit, of_snapshot, 0, true);
    }
  }

 private:
  void apply(const Object& object) {
    const auto old = present_.find(object.gone.uid);
    EXPECT_EQ(cluster_.apply(object.change), old == present_.end() || old->second != object.change);
    present_.insert_or_assign(object.gone.uid, object.change);
  }

  void wander(Placement& placement, Fit& fit, Reference& reference, int depth, bool keep) {
    const auto before = reference.hosts;
    {
      Trial trial(placement);
      for (int left = 1 + dice_.below(4); left > 0; --left) {
        if (depth < 2 && dice_.percent(20)) {
          wander(placement, fit, reference, depth + 1, dice_.percent(50));
        } else {
          change(placement, reference);
          if (dice_.percent(50)) compare(placement, fit, reference);
        }
      }
      if (keep) trial.keep();
    }
    if (!keep) reference.hosts = before;
    compare(placement, fit, reference);
  }

  void change(Placement& placement, Reference& reference) {
    const int kind = dice_.below(10);
    Node node = dice_.one_of(nodes_);
    if (kind < 2 || placement.node_count() == 0) {
      node.name = NodeName(fmt::format("new-{}", ++made_));
      node.labels.set(kHostnameLabel, node.name);
      node.attach_limits[Symbol("ebs.csi.aws.com")] = dice_.below(3);
      reference.hosts[node.name].node = node;
      add_node(placement, node);
      return;
    }
    const NodeId id = dice_.one_of(placement.node_ids());
    node.name = placement.node(id).name;
    Reference::Host& host = reference.hosts.at(node.name);
    if (kind == 2) {
      reference.hosts.erase(node.name);
      placement.remove_node(id);
    } else if (kind == 3) {
      host.node = node;
      placement.replace_node(id, std::make_shared<const Node>(node));
    } else if (kind < 7 && !host.pods.empty()) {
      const auto pod = host.pods.begin() + dice_.below(host.pods.size());
      placement.remove_pod(id, *pod);
      host.pods.erase(pod);
    } else {
      const Shape& other = dice_.one_of(asked_);
      host.pods.push_back(other->volumes.empty() ? other : dice_.one_of(movable_));
      placement.add_pod(id, host.pods.back());
    }
  }

  void compare(const Placement& placement, Fit& fit, const Reference& reference) {
    ASSERT_EQ(placement.node_count(), reference.hosts.size());
    for (const bool again : {true, false}) {
      // The same shape as last time shows up a stale answer.
      if (!again || last_.empty()) last_ = dice_.one_of(asked_);
      std::vector<NodeId> fitting;
      for (const NodeId id : placement.node_ids()) {
        const NodeName& name = placement.node(id).name;
        const std::optional<Filter> expected = reference.verdict(*last_, name);
        const std::optional<Refusal> refusal = fit.refusal(last_, id);
        ASSERT_EQ(refusal ? std::optional(refusal->filter) : std::nullopt, expected) << name.str();
        if (dice_.percent(50)) ASSERT_EQ(fit.fits(last_, id), !expected) << name.str();
        if (!expected) fitting.push_back(id);
        seen_.insert(expected);
      }
      ASSERT_EQ(fit.find_all(last_), fitting);

      const auto start = static_cast<NodeId>(dice_.below(placement.node_count() + 2));
      const auto allowed = [](NodeId id) { return index_of(id) % 3 != 1; };
      std::erase_if(fitting, std::not_fn(allowed));
      std::ranges::rotate(fitting, std::ranges::lower_bound(fitting, start));
      ASSERT_EQ(fit.find(last_, allowed, start),
                fitting.empty() ? std::nullopt : std::optional(fitting[0]));
    }
  }

  Dice dice_;
  std::set<std::optional<Filter>>& seen_;
  std::vector<Object> objects_;
  std::vector<Node> nodes_;
  std::vector<Shape> asked_;
  std::vector<Shape> movable_;

  std::map<Uid, Change> present_;
  Cluster cluster_;
  Fit fit_{cluster_, cluster_.placement()};
  Shape last_;
  int made_ = 0;
};

TEST(Reference, TheFastCheckEqualsThePlainOneThroughChangesAndUndos) {
  std::set<std::optional<Filter>> seen;
  for (std::uint64_t seed = 0; seed < 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const bool wide = seed == 0;  // More than one block of nodes.
    Walk walk(seed, wide ? Size{80, 60, 20} : Size{8, 24, 25}, seen);
    for (int step = 0; step < (wide ? 6 : 40) && !HasFailure(); ++step) walk.step();
  }
  EXPECT_EQ(seen.size(), 12) << "each of eleven filters should refuse, and some pod should fit";
}

}  // namespace
}  // namespace bellows::test
