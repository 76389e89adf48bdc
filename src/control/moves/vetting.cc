#include "control/moves/vetting.h"

#include <algorithm>

#include "control/up/market.h"

namespace bellows {
namespace {

using moving::Grade;
using moving::Welcome;

struct Leaver {
  NodeName name;
  NodeId id{};
  Grade grade;
  std::vector<const Pod*> movers;
};

class Vetting {
 public:
  Vetting(const Proposal& proposal, const DownContext& context, const Appraiser& appraiser)
      : proposal_(proposal),
        context_(context),
        appraiser_(appraiser),
        placement_(context.cluster.placement()),
        limits_(context.options.limits, context.fleet, placement_) {}

  std::optional<Flaw> run() {
    if (auto flaw = check_purchases()) return flaw;
    if (auto flaw = check_leavers()) return flaw;

    // Where no node is out of bounds, it does not matter where the pods land, and packing is quick.
    const bool must_predict = has_forbidden_group();
    if (!must_predict && !rehearse(false, false)) return std::nullopt;
    return rehearse(true, must_predict);
  }

  std::optional<Flaw> check_landing() {
    if (auto flaw = check_leavers()) return flaw;
    return has_forbidden_group() ? rehearse(true, true) : std::nullopt;
  }

 private:
  std::optional<Flaw> check_purchases() {
    if (proposal_.bought.empty()) return std::nullopt;
    Market market(context_.fleet, limits_, context_.turn.now());
    for (const auto& [id, nodes] : proposal_.bought) {
      const TrackedGroup* group = context_.fleet.find(id);
      if (group == nullptr || !appraiser_.may_buy_from(*group) ||
          market.take(*group, nodes) < nodes) {
        return Flaw{id, fmt::format("group {} cannot grow by {}", id, nodes)};
      }
      limits_.add(group->forecast.next().front().node, nodes);
    }
    return std::nullopt;
  }

  std::optional<Flaw> check_leavers() {
    std::map<GroupId, int> taken;
    std::vector<const Pod*> evicted;
    for (const NodeName& name : proposal_.going) {
      const std::optional<NodeId> id = context_.cluster.find_node(name);
      if (!id) return Flaw{name, "it has gone"};
      std::expected<Prospect, Stay> prospect = appraiser_.appraise(*id);
      if (!prospect) return Flaw{name, why_unmoved(prospect.error())};
      const TrackedGroup& group = *context_.fleet.find(prospect->candidate.group);
      if (++taken[group.id()] > context_.eligibility.spare_in(group)) {
        return Flaw{name, "its group is at its minimum size"};
      }
      if (const auto limit = limits_.needs(placement_.node(*id))) {
        return Flaw{name, "the cluster is at the minimum of " + *limit};
      }
      limits_.add(placement_.node(*id), -1);
      std::ranges::copy(prospect->movers, std::back_inserter(evicted));
      if (const auto shortage = appraiser_.allowance().shortage(evicted, context_.turn.now())) {
        return Flaw{name, fmt::format("the eviction allowance of {} does not cover its pods",
                                      shortage->workload)};
      }
      leavers_.push_back({name, *id, appraiser_.grade(*id), std::move(prospect->movers)});
    }
    return std::nullopt;
  }

  bool has_forbidden_group() const {
    return std::ranges::any_of(context_.fleet.groups(), [&](const auto& entry) {
      const TrackedGroup& group = entry.second;
      if (group.target() == 0 && !proposal_.bought.contains(group.id())) return false;
      const std::vector<PredictedNode>& next = group.forecast.next();
      return next.empty() || std::ranges::any_of(leavers_, [&](const Leaver& leaver) {
               return welcome(leaver.grade, appraiser_.grade(&group, next.front().node)) ==
                      Welcome::kForbidden;
             });
    });
  }

  // An earlier plan may have had the node go.
  void reprieve(const NodeName& name) {
    const std::optional<NodeId> id = context_.cluster.find_node(name);
    if (!id || placement_.node(*id).taint(kCandidateTaint) == nullptr) return;
    Node node = placement_.node(*id);
    std::erase_if(node.taints, [](const Taint& taint) { return taint.key == kCandidateTaint; });
    placement_.replace_node(*id, std::make_shared<const Node>(std::move(node)));
  }

  std::optional<Flaw> rehearse(bool scatters, bool must_predict) {
    const Trial trial(placement_);
    std::map<NodeId, Grade> arrivals;
    for (const auto& [id, nodes] : proposal_.bought) {
      const TrackedGroup& group = *context_.fleet.find(id);
      const std::vector<PredictedNode>& next = group.forecast.next();
      for (int n = 0; n < nodes; ++n) {
        const PredictedNode& node = next[next_zone(next, group.awaited() + n)];
        arrivals[add_predicted(placement_, node)] = appraiser_.grade(&group, node.node);
      }
    }
    for (const NodeName& name : proposal_.receiving) reprieve(name);
    Rehearsal rehearsal(context_.cluster, placement_);
    if (scatters) rehearsal.predict();
    for (const Leaver& leaver : leavers_) rehearsal.close(leaver.id);
    context_.removals.rehearse(rehearsal);

    for (const Leaver& leaver : leavers_) {
      const auto hosts = scatters ? rehearsal.scatter(leaver.id, leaver.movers) : std::nullopt;
      if (!hosts) {
        const auto moved = rehearsal.vacate(leaver.id, leaver.movers);
        if (!moved) return Flaw{leaver.name, moved.error().text()};
        if (must_predict) return Flaw{leaver.name, "there is no telling where its pods would land"};
        continue;
      }
      for (const NodeId host : *hosts) {
        const Grade grade = arrivals.contains(host) ? arrivals.at(host) : appraiser_.grade(host);
        if (welcome(leaver.grade, grade) == Welcome::kForbidden) {
          return Flaw{leaver.name,
                      "the scheduler would put one of its pods on a less preferred kind of node"};
        }
      }
    }
    return std::nullopt;
  }

  const Proposal& proposal_;
  const DownContext& context_;
  const Appraiser& appraiser_;
  Placement& placement_;
  Limits limits_;
  std::vector<Leaver> leavers_;
};

}  // namespace

std::optional<Flaw> vet(const Proposal& proposal, const DownContext& context,
                        const Appraiser& appraiser) {
  return Vetting(proposal, context, appraiser).run();
}

std::optional<Flaw> vet_landing(const std::vector<NodeName>& going, const DownContext& context,
                                const Appraiser& appraiser) {
  return Vetting({.going = going}, context, appraiser).check_landing();
}

}  // namespace bellows
