#include "control/moves/scout.h"

#include <algorithm>

#include "control/up/market.h"

namespace bellows {
namespace {

using moving::Role;

constexpr std::size_t kNeighbours = 48;
constexpr std::size_t kMostNeighbours = 64;
constexpr int kMostFlaws = 3;

// In the cluster's fullness. After less, a thorough search would find little that the last missed.
constexpr double kNotableChange = 0.02;

// A step is one pod weighed against one node, and takes under a nanosecond.
constexpr std::size_t kStepsInASlice = 1'500'000;
constexpr std::size_t kStepsInASmallCluster = 40'000'000;
constexpr std::size_t kFewestSteps = 1'000'000;  // For one neighbourhood.
constexpr std::size_t kStepsToReadAPod = 1000;

}  // namespace

int Scout::neighbourhoods_in(std::size_t nodes) {
  return nodes <= kMostNeighbours ? 1 : static_cast<int>((nodes - 1) / kNeighbours + 1);
}

Scout::Scout(Brief brief) : brief_(std::move(brief)), context_(brief_.context), spare_(1) {
  brief_.focus.empty() ? form_neighbourhoods() : focus();
  choose_effort();

  const Market market(context_.fleet,
                      Limits(context_.options.limits, context_.fleet, context_.cluster.placement()),
                      context_.turn.now());
  for (Offer& offer : market.offers()) {
    const TrackedGroup& group = *context_.fleet.find(offer.group);
    if (!brief_.appraiser.may_buy_from(group)) continue;
    in_stock_[offer.group] = Market(market).take(group, offer.max_size);
    offers_.push_back(std::move(offer));
  }
}

void Scout::choose_effort() {
  const Placement& placement = context_.cluster.placement();
  double requested = 0;
  double offered = 0;
  for (const NodeId id : placement.node_ids()) {
    requested += moving::Load::of(placement.requested(id)).value();
    offered += moving::Load::of(placement.node(id).allocatable).value();
  }
  const double fullness = requested / std::max(offered, 1e-9);
  const std::optional<double>& then = brief_.last.thorough_at;
  is_thorough_ = !then || std::abs(fullness - *then) >= kNotableChange;
  findings_.thorough_at = is_thorough_ ? fullness : then;

  // The last node that a plan saves is worth less to a larger cluster, and is dearer to find.
  const std::size_t count = neighbourhoods_in(placement.node_count());
  thorough_steps_ = std::max(kStepsInASmallCluster / (count * count), kFewestSteps);
}

// Nodes with room are put together, since only they can help each other. Those of a proposal stay
// together, so that it can be found again and its timers run out.
void Scout::form_neighbourhoods() {
  findings_.barren_before = brief_.last.barren;
  std::set<NodeName> taken;
  const Placement& placement = context_.cluster.placement();
  const bool is_small = neighbourhoods_in(placement.node_count()) == 1;
  if (is_small) queue_.emplace_back();
  for (const Proposal& proposal : brief_.last.proposals) {
    if (is_small) {
      queue_.front().standing = proposal;
    } else {
      queue_.push_back({proposal.neighbours, proposal});
      taken.insert(proposal.neighbours.begin(), proposal.neighbours.end());
    }
  }

  std::vector<std::tuple<GroupId, double, NodeName>> others;
  for (const NodeId id : context_.fleet.totals().serving) {
    if (!placement.contains(id)) continue;
    const Node& node = placement.node(id);
    if (taken.contains(node.name)) continue;
    const TrackedGroup* group = context_.fleet.membership(node.name).group;
    others.emplace_back(
        group == nullptr || brief_.mixes_groups || is_small ? GroupId() : group->id(),
        moving::Load::of(placement.requested(id)).value() /
            std::max(moving::Load::of(node.allocatable).value(), 1e-9),
        node.name);
  }
  std::ranges::sort(others);
  others.erase(std::ranges::unique(others).begin(), others.end());
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (!is_small && i % kNeighbours == 0) queue_.emplace_back();
    queue_.back().nodes.push_back(std::get<NodeName>(others[i]));
  }
}

void Scout::focus() {
  findings_ = brief_.last;
  for (const Proposal& proposal : brief_.focus) {
    queue_.push_back({proposal.neighbours, proposal});
    queue_.back().nodes.resize(std::min(proposal.neighbours.size(), 2 * kMostNeighbours));
    for (const NodeName& name : proposal.neighbours) findings_.unmoved.erase(name);
    std::erase_if(findings_.proposals,
                  [&](const Proposal& other) { return other.going == proposal.going; });
  }
}

std::optional<Scout::Findings> Scout::advance() {
  for (std::size_t steps = 0; !queue_.empty();) {
    if (steps >= kStepsInASlice) return std::nullopt;
    if (!search_) steps += set_up(queue_.front());
    if (search_) {
      const std::size_t before = search_->steps();
      if (!search_->advance(kStepsInASlice)) return std::nullopt;
      steps += search_->steps() - before;
      const bool is_done = conclude(queue_.front());
      search_.reset();
      if (!is_done) continue;
    }
    queue_.pop_front();
  }
  return std::move(findings_);
}

// The part that is yet to begin, if it still works.
std::optional<Proposal> Scout::what_stands_of(Proposal proposal) const {
  std::erase_if(proposal.going, [&](const NodeName& name) {
    const auto site = std::ranges::find(node_sites_, name);
    return site == node_sites_.end() ||
           holdings_[site - node_sites_.begin()].role == Role::kLeaving;
  });
  if (proposal.going.empty() || vet(proposal, context_, brief_.appraiser)) return std::nullopt;
  return proposal;
}

std::optional<moving::Plan> Scout::on_the_board(const Proposal& proposal) const {
  moving::Plan plan;
  for (const NodeName& name : proposal.going) {
    plan.going.push_back(std::ranges::find(node_sites_, name) - node_sites_.begin());
  }
  for (const auto& [group, nodes] : proposal.bought) {
    const auto site = std::ranges::find(offer_sites_, group);
    if (site == offer_sites_.end()) return std::nullopt;
    plan.bought.insert(plan.bought.end(), nodes,
                       node_sites_.size() + (site - offer_sites_.begin()));
  }
  return plan;
}

// Begins a search, unless it is known to find nothing. Returns the steps that this took.
std::size_t Scout::set_up(Neighbourhood& neighbourhood) {
  // An empty node is not kept waiting for a move, but one that is due may as well use it.
  const bool keeps_empty = std::ranges::any_of(neighbourhood.nodes, [&](const NodeName& name) {
    const auto announced = brief_.announced.find(name);
    const std::optional<NodeId> id = context_.cluster.find_node(name);
    if (!id || announced == brief_.announced.end()) return false;
    const auto candidate = context_.eligibility.test_however_busy(*id);
    return candidate &&
           after(announced->second, brief_.appraiser.notice(*candidate)) <= context_.turn.now();
  });

  holdings_.clear();
  node_sites_.clear();
  std::size_t pods = 0;
  for (const NodeName& name : neighbourhood.nodes) {
    if (auto holding = hold(name, neighbourhood.pinned.contains(name), keeps_empty)) {
      pods += context_.cluster.pods_on(holding->id).size();
      holdings_.push_back(std::move(*holding));
      node_sites_.push_back(name);
    }
  }
  if (std::ranges::none_of(holdings_, [](const moving::Holding& holding) {
        return holding.role == Role::kMovable || holding.role == Role::kUnderused;
      })) {
    return pods * kStepsToReadAPod;
  }

  std::vector<moving::Stock> stock;
  offer_sites_.clear();
  for (const Offer& offer : offers_) {
    const TrackedGroup* group = context_.fleet.find(offer.group);
    const int count = in_stock_[offer.group];
    if (group == nullptr || count <= 0 || neighbourhood.off_market.contains(offer.group)) continue;
    const PredictedNode& next = offer.next[next_zone(offer.next)];
    stock.push_back({&next, terms_of(group, next.node), count});
    offer_sites_.push_back(offer.group);
  }

  moving::Board board(context_.cluster, holdings_, stock, spare_);
  fingerprint_ = board.fingerprint();
  if (brief_.last.barren.contains(fingerprint_) ||
      brief_.last.barren_before.contains(fingerprint_)) {
    findings_.barren.insert(fingerprint_);
  } else {
    std::optional<Proposal>& standing = neighbourhood.standing;
    if (standing) {
      standing = what_stands_of(std::move(*standing));
      is_thorough_ |= !standing;  // Or a poor plan would take the place of a good one.
    }
    search_.emplace(std::move(board), standing ? on_the_board(*standing) : std::nullopt,
                    is_thorough_ ? thorough_steps_ : kFewestSteps);
  }
  return pods * kStepsToReadAPod + (search_ ? search_->steps() : 0);
}

// None for a node that has no part in any move.
std::optional<moving::Holding> Scout::hold(const NodeName& name, bool is_pinned, bool keeps_empty) {
  const Cluster& cluster = context_.cluster;
  const std::optional<NodeId> id = cluster.find_node(name);
  if (!id) return std::nullopt;
  const Node& node = cluster.placement().node(*id);
  const TrackedGroup* group = context_.fleet.membership(name).group;
  moving::Holding holding{.id = *id, .terms = terms_of(group, node), .is_timed = is_timed(name)};

  if (context_.removals.contains(name)) {
    holding.role = Role::kLeaving;
    holding.movers =
        assess_drain(cluster.pods_on(*id), cluster, context_.rules, context_.turn.now()).movers;
    std::erase_if(holding.movers, [](const Pod* pod) { return pod->is_terminating(); });
    return holding;
  }
  if (!node.ready || node.cordoned) return std::nullopt;

  std::expected<Prospect, Stay> prospect = brief_.appraiser.appraise(*id);
  if (!prospect || is_pinned) {
    if (!prospect && prospect.error().unmoved) findings_.unmoved[name] = *prospect.error().unmoved;
    // A node whose removal has just failed is about to be found unneeded again.
    const bool is_going = brief_.unneeded.contains(name) ||
                          (group != nullptr && context_.removals.is_refused(group->id()) &&
                           context_.eligibility.test(*id));
    return is_going ? std::nullopt : std::optional(std::move(holding));
  }
  const auto needs_it = [&](const Proposal& proposal) {
    return std::ranges::count(proposal.receiving, name) > 0;
  };
  if (prospect->candidate.is_empty && !keeps_empty &&
      std::ranges::none_of(brief_.last.proposals, needs_it)) {
    return std::nullopt;
  }
  findings_.unmoved[name] = {Unmoved::Cause::kNoGain, "no move was found that pays back"};
  holding.role = prospect->candidate.is_underused ? Role::kUnderused : Role::kMovable;
  holding.movers = std::move(prospect->movers);
  holding.saving_per_pod = group->settings.values.saving_per_pod;
  return holding;
}

moving::Terms Scout::terms_of(const TrackedGroup* group, const Node& node) {
  const moving::Grade grade = brief_.appraiser.grade(group, node);
  if (!grade.is_managed) return {0, estimate_hourly_price(node.capacity), grade};
  const auto [place, is_new] = places_.try_emplace(group->id(), spare_.size());
  if (is_new) spare_.push_back(context_.eligibility.spare_in(*group));
  return {place->second, group->price().hourly, grade, group->settings.values.headroom.is_wanted()};
}

// Returns false if the plan had a flaw that another search may avoid.
bool Scout::conclude(Neighbourhood& neighbourhood) {
  const std::optional<moving::Plan> plan = search_->plan();
  if (!plan) {
    findings_.barren.insert(fingerprint_);
    return true;
  }
  Proposal proposal{.neighbours = neighbourhood.nodes};
  for (const std::size_t site : plan->going) proposal.going.push_back(node_sites_[site]);
  for (const std::size_t site : plan->bought) {
    ++proposal.bought[offer_sites_[site - node_sites_.size()]];
  }
  for (const std::size_t site : plan->receiving) {
    if (holdings_[site].role != Role::kHost) proposal.receiving.push_back(node_sites_[site]);
  }

  if (const std::optional<Flaw> flaw = vet(proposal, context_, brief_.appraiser)) {
    if (search_->has_upheld()) {
      accept(std::move(*neighbourhood.standing));
      return true;
    }
    if (const NodeName* node = std::get_if<NodeName>(&flaw->culprit)) {
      neighbourhood.pinned.insert(*node);
      findings_.unmoved[*node] = {Unmoved::Cause::kNoGain, "no move was found, since " + flaw->why};
    } else {
      neighbourhood.off_market.insert(std::get<GroupId>(flaw->culprit));
    }
    return ++neighbourhood.flaws > kMostFlaws;
  }
  accept(std::move(proposal));
  return true;
}

void Scout::accept(Proposal proposal) {
  for (const std::size_t site : on_the_board(proposal)->going)
    --spare_[holdings_[site].terms.group];
  for (const auto& [group, nodes] : proposal.bought) in_stock_[group] -= nodes;
  proposal.found_at = context_.turn.now();
  findings_.proposals.push_back(std::move(proposal));
}

bool Scout::is_timed(const NodeName& name) const {
  return brief_.unneeded.contains(name) || brief_.announced.contains(name);
}

}  // namespace bellows
