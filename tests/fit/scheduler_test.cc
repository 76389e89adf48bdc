#include <array>
#include <cstdlib>
#include <functional>

#include <gtest/gtest.h>

#include "base/text.h"
#include "fit/fit.h"
#include "tests/fit/real_scheduler.h"
#include "tests/fit/reference.h"

namespace bellows::test {
namespace {

constexpr std::array<std::string_view, 12> kFilterNames{"",
                                                        "NodeUnschedulable",
                                                        "TaintToleration",
                                                        "NodeAffinity",
                                                        "NodePorts",
                                                        "NodeResourcesFit",
                                                        "VolumeRestrictions",
                                                        "NodeVolumeLimits",
                                                        "VolumeBinding",
                                                        "VolumeZone",
                                                        "PodTopologySpread",
                                                        "InterPodAffinity"};

// Whether the pod, or the node, gives the filter anything to decide.
bool exercises(Filter filter, const PodShape& pod, const Node& node) {
  switch (filter) {
    case Filter::kNodeUnschedulable:
      return node.cordoned;
    case Filter::kTaintToleration:
      return !node.taints.empty();
    case Filter::kNodeAffinity:
      return pod.node_rules->affinity || !pod.node_rules->node_selector.empty();
    case Filter::kNodePorts:
      return !pod.host_ports.empty();
    case Filter::kNodeResourcesFit:
      return true;
    case Filter::kVolumeRestrictions:
    case Filter::kNodeVolumeLimits:
      return !pod.volumes.empty();
    case Filter::kVolumeBinding:
    case Filter::kVolumeZone:
      return !pod.volumes->claims.empty();
    case Filter::kPodTopologySpread:
      return !pod.spread.empty();
    case Filter::kInterPodAffinity:
      return !pod.affinity.empty() || !pod.anti_affinity.empty();
    default:
      return false;
  }
}

// The scheduler words these otherwise when it settles them before it looks at any node.
bool words_may_differ(const Hearing::Verdict& theirs, const Refusal& ours) {
  return theirs.message.contains("didn't satisfy plugin(s) [NodeAffinity]") ||
         theirs.message.contains("pod affinity terms conflict") || ours.facts.starts_with("claim ");
}

struct Comparison {
  void add(const Hearing& hearing, bool with_reference) {
    Cluster cluster;
    for (const Change& object : hearing.objects) cluster.apply(object);
    const Reference reference(hearing.objects);
    Fit fit(cluster, cluster.placement());
    for (const auto& [uid, theirs] : hearing.waiting) {
      const Pod& pod = *cluster.find_pod(uid);
      for (const NodeId id : cluster.placement().node_ids()) {
        const Node& node = cluster.placement().node(id);
        const std::optional<Refusal> ours = fit.refusal(pod.shape, id);
        const bool admitted = theirs.admits(node.name);
        const bool agreed =
            admitted == !ours && admitted == fit.fits(pod.shape, id) &&
            (!with_reference || admitted == !reference.verdict(*pod.shape, node.name));
        const bool same_words =
            !ours || theirs.message.contains(ours->reason) || words_may_differ(theirs, *ours);
        if (!agreed) ++disagreements;
        if (agreed && !same_words) ++other_words;
        if ((!agreed || !same_words) && examples.size() < 5) {
          examples.try_emplace(
              uid, fmt::format("{} on {}\n  bellows: {}\n  scheduler: {}\n  {}\n", pod.ref.text(),
                               node.name.str(), ours ? ours->reason + ": " + ours->facts : "fits",
                               theirs.message, to_text(theirs.pod["spec"])));
        }
        count(*pod.shape, node, ours);
      }
    }
  }

  void count(const PodShape& pod, const Node& node, const std::optional<Refusal>& refusal) {
    ++verdicts;
    ++(refusal ? refused[std::to_underlying(refusal->filter)] : fitting);
    if (refusal) return;
    for (std::size_t i = 0; i < passed.size(); ++i) {
      if (exercises(static_cast<Filter>(i), pod, node)) ++passed[i];
    }
  }

  void print() const {
    fmt::print("{:<20}{:>10}{:>10}\n", "filter", "passed", "refused");
    for (std::size_t i = 1; i < passed.size(); ++i) {
      fmt::print("{:<20}{:>10}{:>10}\n", kFilterNames[i], passed[i], refused[i]);
    }
    fmt::print("{} verdicts, {} of them \"fits\": {} disagree, {} are worded otherwise\n", verdicts,
               fitting, disagreements, other_words);
    for (const auto& [uid, example] : examples) fmt::print("{}", example);
  }

  int verdicts = 0;
  int fitting = 0;
  int disagreements = 0;
  int other_words = 0;
  std::array<int, kFilterNames.size()> passed{};  // Only where the pod then fitted the node.
  std::array<int, kFilterNames.size()> refused{};
  std::map<Uid, std::string> examples;
};

// Makes one filter subtly wrong, by changing what it is given.
template <typename Object>
std::function<void(Change&)> in_each(void (*spoil)(Object&)) {
  return [=](Change& change) {
    if constexpr (std::same_as<Object, PodShape>) {
      if (Pod* pod = std::get_if<Pod>(&change)) {
        PodShape shape = *pod->shape;
        spoil(shape);
        pod->shape = Shape(shape);
      }
    } else if (Object* object = std::get_if<Object>(&change)) {
      spoil(*object);
    }
  };
}

const std::map<std::string, std::function<void(Change&)>> kFaults{
    {"a skew that is off by one", in_each<PodShape>([](PodShape& pod) {
       for (Spread& spread : pod.spread) ++spread.max_skew;
     })},
    {"host ports that ignore the address", in_each<PodShape>([](PodShape& pod) {
       for (HostPort& port : pod.host_ports) port.ip = {};
     })},
    {"no namespace labels", in_each<Namespace>([](Namespace& ns) { ns.labels = {}; })},
    {"an attach limit that is off by one", in_each<CsiNode>([](CsiNode& node) {
       for (auto& [driver, limit] : node.attach_limits) ++limit;
     })},
    {"no volume zones", in_each<Volume>([](Volume& volume) { volume.labels.erase(kZoneLabel); })},
};

int setting(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : static_cast<int>(playground::must(parse_integer(text)));
}

// `make agreement` asks for many more verdicts.
TEST(RealScheduler, GivesOurVerdictOnEveryPodAndNode) {
  RealScheduler scheduler;
  Comparison sound;
  std::map<std::string, Comparison> broken;
  const int wanted = setting("BELLOWS_VERDICTS", 6000);
  const int waiting = std::clamp(wanted / 50, 120, 300);
  for (int seed = setting("BELLOWS_SEED", 1); sound.verdicts < wanted; ++seed) {
    const int nodes = 20 + 8 * (seed % 4);
    const Hearing hearing = scheduler.hear(generate_cluster(seed, {nodes, 3 * nodes, waiting}));
    sound.add(hearing, true);
    fmt::print("after seed {}: {} verdicts, {} disagree\n", seed, sound.verdicts,
               sound.disagreements);
    for (const auto& [name, spoil] : kFaults) {
      if (broken[name].disagreements > 0) continue;
      Hearing spoiled = hearing;
      std::ranges::for_each(spoiled.objects, spoil);
      broken[name].add(spoiled, false);
    }
  }

  sound.print();
  EXPECT_EQ(sound.disagreements, 0);
  EXPECT_EQ(sound.other_words, 0);
  for (std::size_t i = 1; i < kFilterNames.size(); ++i) {
    EXPECT_GT(std::min(sound.passed[i], sound.refused[i]), 0)
        << kFilterNames[i] << " was not tried";
  }
  for (const auto& [name, comparison] : broken) {
    fmt::print("with {}: {} of {} disagree\n", name, comparison.disagreements, comparison.verdicts);
    EXPECT_GT(comparison.disagreements, 0) << name << " went unnoticed";
  }
}

}  // namespace
}  // namespace bellows::test
