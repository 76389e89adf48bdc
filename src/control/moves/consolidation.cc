#include "control/moves/consolidation.h"

#include <algorithm>

#include "control/down/cooldown.h"
#include "control/down/quiet.h"

namespace bellows {
namespace {

using About = Notice::About;
using enum Unmoved::Cause;

constexpr Duration kLeastRest = 1s;
constexpr Duration kRestPerNode = 25ms;
constexpr Duration kStillRestPerNode = 1s;
constexpr int kSearchesInANotice = 10;
constexpr int kMostRests = 30;

}  // namespace

Consolidation::Consolidation(const DownContext& context,
                             const std::map<NodeName, Instant>& unneeded)
    : context_(context), unneeded_(unneeded), appraiser_(context) {}

void Consolidation::set_priorities(Priorities priorities) {
  appraiser_.set_priorities(std::move(priorities));
  scout_.reset();
  searched_at_.reset();
}

void Consolidation::recall(MovesMemory memory) {
  announced_ = std::move(memory.announced);
  appraiser_.allowance().recall(std::move(memory.allowances));
}

void Consolidation::wake(const Gap& gap) {
  scout_.reset();
  searched_at_.reset();
  awaits_survey_ = true;
  std::erase_if(announced_, [&](const auto& entry) {
    const std::optional<NodeId> id = context_.cluster.find_node(entry.first);
    return !move_ && (!id || context_.cluster.placement().node(*id).created > entry.second);
  });
  for (auto& [name, since] : announced_) {
    since = std::min(after(since, gap.length), context_.turn.now());
  }
  if (move_) move_->call_off("the view of the cluster was lost");
}

void Consolidation::stand_down() {
  if (move_) {
    move_->call_off("the cluster is unhealthy");
    conclude();
  }
  scout_.reset();
  searched_at_.reset();
  findings_ = {};
  intentions_ = {};
  announce();
}

void Consolidation::removal_ended(const Removals::Ended& ended) {
  if (move_) move_->removal_ended(ended);
}

bool Consolidation::plan() {
  const std::uint64_t before = version_;
  if (move_) {
    const auto progress = [&] {
      return std::pair(move_->waiting().size(), move_->arrivals().size());
    };
    const auto earlier = progress();
    if (move_->advance()) {
      conclude();
    } else if (progress() != earlier) {
      ++version_;
    }
  }
  if (!move_) search();
  // What a move that has just ended had reserved stays so until the search has had its say.
  if (version_ == before || scout_) return false;

  Intentions intentions = intend();
  const bool has_changed = intentions != intentions_;
  intentions_ = std::move(intentions);
  awaits_survey_ |= has_changed;
  if (!awaits_survey_) announce();
  return has_changed;
}

void Consolidation::search() {
  Turn& turn = context_.turn;
  if (!scout_) {
    const bool is_rested = !searched_at_ || turn.reached(after(*searched_at_, rest()));
    if (!is_rested && focus_.empty()) return;
    if (is_rested || neighbourhoods() == 1) {
      focus_.clear();
      is_stale_ = false;
      mixes_groups_ = !mixes_groups_;
    }
    scout_.emplace(Scout::Brief{context_, appraiser_, unneeded_, announced_, findings_,
                                mixes_groups_, focus_});
  }
  std::optional<Scout::Findings> findings = scout_->advance();
  if (!findings) return turn.step_again();
  scout_.reset();
  findings_ = std::move(*findings);
  if (std::exchange(focus_, {}).empty()) searched_at_ = turn.now();
  turn.reached(after(*searched_at_, rest()));
  ++version_;
}

int Consolidation::neighbourhoods() const {
  return Scout::neighbourhoods_in(context_.cluster.placement().node_count());
}

// No move begins sooner than the unneeded time after it is found, so there is little hurry. Even a
// still cluster is searched now and then, since back-offs end and allowances fill.
Duration Consolidation::rest() const {
  const auto nodes = static_cast<int>(context_.cluster.placement().node_count());
  const Options& options = context_.options;
  const Duration still = std::max(
      {options.scan_interval, options.scale_down.recheck_timeout, kStillRestPerNode * nodes});
  if (!is_stale_) return still;
  Duration rest = still;
  for (const auto& [id, group] : context_.fleet.groups()) {
    if (!group.is_managed() || !group.settings.values.consolidate) continue;
    rest = std::min(rest, group.settings.values.unneeded_time / kSearchesInANotice);
  }
  // A larger cluster takes longer to search, so it is searched less often.
  const int rests = std::min(neighbourhoods(), kMostRests);
  return std::max({std::min(rest, still / rests) * rests, kLeastRest, kRestPerNode * nodes});
}

Intentions Consolidation::intend() const {
  Intentions intentions;
  const auto leave = [&](const Proposal& proposal) {
    for (const NodeName& name : proposal.going) {
      intentions.leaving.emplace(name, std::ssize(intentions.leaving));
    }
  };
  for (const Proposal& proposal : findings_.proposals) {
    leave(proposal);
    // A large cluster has room elsewhere, and its plans may be long out of date.
    if (neighbourhoods() > 2) continue;
    intentions.reserved.insert(proposal.receiving.begin(), proposal.receiving.end());
  }
  if (move_) {
    const Proposal& proposal = move_->proposal();
    intentions.moving = move_->waiting();
    leave(proposal);
    intentions.reserved.insert(proposal.going.begin(), proposal.going.end());
    intentions.reserved.insert(proposal.receiving.begin(), proposal.receiving.end());
    intentions.reserved.insert(move_->arrivals().begin(), move_->arrivals().end());
    // The purchase may lift a group off its minimum, and its old nodes would take the new room.
    for (const auto& [id, nodes] : proposal.bought) {
      const TrackedGroup* group = context_.fleet.find(id);
      if (group == nullptr) continue;
      for (const Member& member : group->census.members()) {
        if (member.standing == Standing::kReady)
          intentions.reserved.insert(context_.cluster.placement().node(*member.node).name);
      }
    }
  }
  return intentions;
}

void Consolidation::announce() {
  const Instant now = context_.turn.now();
  awaits_survey_ = false;
  act_at_ = now;
  ++version_;
  std::vector<NodeName> dropped;
  for (const auto& [name, since] : announced_) {
    if (!intentions_.leaving.contains(name) || unneeded_.contains(name)) dropped.push_back(name);
  }
  for (const NodeName& name : dropped) drop(name);

  for (const Proposal& proposal : findings_.proposals) {
    for (const NodeName& name : proposal.going) {
      const std::optional<NodeId> id = context_.cluster.find_node(name);
      if (!id || unneeded_.contains(name) || context_.removals.contains(name)) continue;
      const Node& node = context_.cluster.placement().node(*id);
      if (!announced_.contains(name)) {
        const auto candidate = context_.eligibility.test_however_busy(*id);
        if (!candidate) continue;
        announced_[name] = now;
        context_.turn.note(About::kNode, node.ref(), "ConsolidationPlanned",
                           fmt::format("the node {} be drained in {} or later, to {}",
                                       context_.options.dry_run ? "would" : "will",
                                       format_duration(appraiser_.notice(*candidate)),
                                       describe(proposal, context_.fleet)));
      }
      context_.marks.want(node, Marks::Mark::kCandidate, announced_[name]);
    }
  }
}

void Consolidation::drop(const NodeName& node) {
  const std::optional<NodeId> id = context_.cluster.find_node(node);
  if (announced_.erase(node) == 0 || !id) return;
  // A Node may outlive its removal, and must keep that taint.
  const Node& marked = context_.cluster.placement().node(*id);
  if (!unneeded_.contains(node) && !context_.removals.contains(node) &&
      marked.taint(kDeletionTaint) == nullptr) {
    context_.marks.want(marked, Marks::Mark::kNone, context_.turn.now());
  }
}

// Never, if the proposal must wait for one of its nodes to be removed or has been overtaken.
Instant Consolidation::due_at(const Proposal& proposal) const {
  Instant due;
  for (const NodeName& name : proposal.going) {
    if (context_.options.dry_run && unneeded_.contains(name)) continue;  // It never does go.
    const std::optional<NodeId> id = context_.cluster.find_node(name);
    if (!id || !announced_.contains(name)) return kNever;
    const auto candidate = context_.eligibility.test_however_busy(*id);
    if (!candidate) return kNever;
    const TrackedGroup& group = *context_.fleet.find(candidate->group);
    due = std::max({due, after(announced_.at(name), appraiser_.notice(*candidate)),
                    cooldown_end(context_, group),
                    quiet_until(group, context_.turn.now()).value_or(Instant())});
  }
  return due;
}

void Consolidation::act() {
  Turn& turn = context_.turn;
  if (move_ || scout_ || awaits_survey_ || context_.options.dry_run || !turn.reached(act_at_))
    return;
  act_at_ = kNever;

  // Machines on their way may be those of a move that an earlier process began.
  const bool may_buy = std::ranges::none_of(context_.fleet.groups(), [&](const auto& entry) {
    const TrackedGroup& group = entry.second;
    return group.is_writable() &&
           (group.awaited() > 0 || group.census.arriving() > 0 || !context_.orders.can_grow(group));
  });
  Proposal together;
  std::vector<Proposal> begun;
  std::vector<Proposal> later;
  std::ptrdiff_t nodes = 0;
  for (Proposal& proposal : std::exchange(findings_.proposals, {})) {
    const bool is_too_many = nodes > 0 && nodes + std::ssize(proposal.going) >
                                              context_.options.consolidation.max_disrupted_nodes;
    const Instant due = is_too_many ? kNever : due_at(proposal);
    if (due > turn.now()) act_at_ = std::min(act_at_, due);
    Proposal more = together;
    more.add(proposal);
    if (due > turn.now() || (!may_buy && !proposal.bought.empty())) {
      later.push_back(std::move(proposal));
    } else if (proposal.found_at < std::max(due, moved_at_)) {
      // It may no longer pay, and a search that knows it is due may find an empty node to use.
      nodes += std::ssize(proposal.going);
      focus_.push_back(proposal);
      later.push_back(std::move(proposal));
    } else if (vet(more, context_, appraiser_)) {
      later.push_back(std::move(proposal));
      is_stale_ = true;
    } else {
      nodes += std::ssize(proposal.going);
      together = std::move(more);
      begun.push_back({.neighbours = std::move(proposal.neighbours)});
    }
  }
  findings_.proposals = std::move(later);
  turn.reached(act_at_);
  if (nodes > 0) turn.step_again();
  if (begun.empty()) return;

  turn.note(About::kAutoscaler, {}, "Consolidating",
            "Consolidation: beginning to " + describe(together, context_.fleet));
  move_.emplace(context_, appraiser_, std::move(together), announced_);
  focus_ = std::move(begun);  // For when it has ended.
  intentions_ = intend();
  ++version_;
}

void Consolidation::conclude() {
  Turn& turn = context_.turn;
  const std::optional<std::string>& why = move_->why_called_off();
  turn.count({.of = Tally::Of::kMoves, .reason = why ? "called_off" : "completed"});
  const std::optional<Price> saving = move_->saving();
  if (saving) {
    turn.count({Tally::Of::kHourlySavings, saving->hourly, std::string(name_of(saving->source))});
  }
  if (why) {
    turn.warn(About::kAutoscaler, {}, "ConsolidationFailed", "Consolidation: called off: " + *why);
  } else if (saving) {
    turn.note(About::kAutoscaler, {}, "Consolidated",
              "Consolidation: done; it " + format_saving(*saving));
  }

  // A move that got somewhere leaves less to do, and the next search finishes it. One that lost its
  // purchase keeps its notice, or each try at a failing group would put off the moves that need
  // none.
  if (why && !move_->has_moved_pods() && !move_->lost_its_purchase()) {
    for (const NodeName& name : move_->proposal().going) {
      appraiser_.shelve(name, *why);
      drop(name);
    }
  }
  // What it bought may have room for the pods that it left.
  for (Proposal& part : focus_) {
    std::erase_if(part.neighbours,
                  [&](const NodeName& name) { return move_->arrivals().contains(name); });
  }
  std::ranges::copy(move_->arrivals(), std::back_inserter(focus_.front().neighbours));
  move_.reset();
  moved_at_ = turn.now();
  findings_.thorough_at.reset();
  ++version_;
}

void Consolidation::explain(Stays& staying) const {
  const auto tell = [&](const auto& nodes, const Unmoved& unmoved) {
    for (const NodeName& name : nodes) {
      if (const auto stay = staying.find(name); stay != staying.end())
        stay->second.unmoved = unmoved;
    }
  };
  for (auto& [name, stay] : staying) stay.unmoved.reset();
  for (const auto& [name, unmoved] : findings_.unmoved) tell(std::span(&name, 1), unmoved);
  tell(intentions_.reserved, {kReceiving, "it is to take the pods of nodes that a move empties"});
  for (const Proposal& proposal : findings_.proposals) {
    const Instant due = due_at(proposal);
    tell(proposal.going, {kPlanned, "a move is planned to " + describe(proposal, context_.fleet),
                          due == kNever ? std::nullopt : std::optional(due)});
  }
  if (move_) {
    tell(move_->proposal().going,
         {kUnderWay, "a move has begun to " + describe(move_->proposal(), context_.fleet)});
  }
  for (const auto& [name, since] : unneeded_) {
    if (const auto stay = staying.find(name); stay != staying.end()) stay->second.unmoved.reset();
  }
}

}  // namespace bellows
