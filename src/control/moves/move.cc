#include "control/moves/move.h"

#include <algorithm>

#include "control/down/clearance.h"
#include "control/down/cooldown.h"
#include "control/down/quiet.h"

namespace bellows {
namespace {

constexpr Duration kTryAgain = 2s;

// How long new nodes may stand idle while a pause or a budget holds the next drain.
constexpr Duration kPatience = 30min;

const std::vector<Member> kNoMembers;

std::vector<const Pod*> unevicted(std::vector<const Pod*> pods) {
  std::erase_if(pods, [](const Pod* pod) { return pod->is_terminating(); });
  return pods;
}

}  // namespace

Move::Move(const DownContext& context, Appraiser& appraiser, Proposal proposal,
           const std::map<NodeName, Instant>& announced)
    : context_(context),
      appraiser_(appraiser),
      announced_(announced),
      proposal_(std::move(proposal)),
      began_(context.turn.now()),
      progressed_at_(began_),
      waiting_(proposal_.going) {
  for (const auto& [group, nodes] : proposal_.bought) order(*context.fleet.find(group), nodes);
}

void Move::order(TrackedGroup& group, int nodes) {
  saving_ += group.price() * -nodes;
  Order& order = orders_[group.id()] = {nodes};
  for (const Member& member : group.census.members()) {
    if (is_serving(member.standing)) order.served_before.insert(member.instance.id);
  }
  // The pause after a growth is for rising demand, and this is none.
  context_.orders.grow(group, nodes,
                       [&fleet = context_.fleet, id = group.id(), is_accepted = order.is_accepted,
                        grown_at = group.grown_at.value_or(Instant())] {
                         *is_accepted = true;
                         fleet.find(id)->grown_at = grown_at;
                       });
}

bool Move::advance() {
  if (!orders_.empty() && !why_called_off_) {
    if (!have_all_arrived()) return why_called_off_.has_value();
    orders_.clear();
    progressed_at_ = context_.turn.now();
  }
  if (!waiting_.empty() && context_.turn.reached(try_at_)) {
    try_at_ = context_.turn.now() + kTryAgain;
    context_.turn.reached(try_at_);
    begin_drains();
  }
  return waiting_.empty() && draining_.empty();
}

bool Move::have_all_arrived() {
  bool have_all = true;
  for (const auto& [id, order] : orders_) {
    const TrackedGroup* group = context_.fleet.find(id);
    int ready = 0;
    for (const Member& member : group != nullptr ? group->census.members() : kNoMembers) {
      if (!is_serving(member.standing) || order.served_before.contains(member.instance.id))
        continue;
      const NodeName& name = context_.cluster.placement().node(*member.node).name;
      arrivals_.insert(name);
      ready += member.standing == Standing::kReady ? 1 : 0;
    }
    if (ready >= order.nodes) continue;
    have_all = false;
    const std::optional<std::string> failure =
        group != nullptr ? failure_of(*group, order) : "is no longer there";
    if (failure) {
      lost_its_purchase_ = group != nullptr && group->is_backed_off(context_.turn.now());
      call_off(fmt::format("group {} {}", id, *failure));
    }
  }
  return have_all;
}

std::optional<std::string> Move::failure_of(const TrackedGroup& group, const Order& order) {
  const GroupSettings& settings = group.settings.values;
  if (group.backoff && group.backoff->failed_at >= began_) {
    return "did not deliver: " + group.backoff->message;
  }
  if (!group.ordered && !*order.is_accepted) return "did not take the order";
  if (context_.turn.reached(after(after(began_, settings.provision_time), settings.startup_time))) {
    return "did not deliver in time";
  }
  return std::nullopt;
}

void Move::begin_drains() {
  if (context_.turn.now() >= progressed_at_ + kPatience && draining_.empty()) {
    return call_off("its next drain has been held up for " + format_duration(kPatience));
  }
  const std::vector<Prospect> due = due_prospects();
  if (due.empty()) return;

  // Half a move does not pay, so it begins only if it can still be finished.
  if (removed_ == 0 && draining_.empty()) {
    if (const auto flaw = vet({.going = waiting_}, context_, appraiser_))
      return call_off(flaw->why);
  } else if (const auto flaw = vet_landing(waiting_, context_, appraiser_)) {
    // The room that the move counted on has been lost, unless the drains under way hide it.
    if (draining_.empty()) call_off(flaw->why);
    return;
  }
  Clearance clearance(context_);
  for (const NodeName& name : waiting_) {
    clearance.rehearsal().close(*context_.cluster.find_node(name));
  }
  context_.removals.rehearse(clearance.rehearsal());
  for (const Prospect& prospect : due) {
    if (std::ssize(draining_) >= context_.options.consolidation.max_disrupted_nodes) return;
    const Candidate& candidate = prospect.candidate;
    const std::expected<Drain, Holdup> drain = clearance.clear(candidate);
    // The pods were seen to fit in this order, so none overtakes.
    if (!drain && drain.error().is_passing) return;
    if (!drain) {
      return call_off(fmt::format("{} stays: {}", candidate.name, why_unmoved(drain.error().stay)));
    }
    const Fleet::Membership membership = context_.fleet.membership(candidate.name);
    appraiser_.allowance().spend(drain->movers, context_.turn.now());
    draining_[candidate.name] = {membership.group->price(), std::ssize(unevicted(drain->movers))};
    std::erase(waiting_, candidate.name);
    context_.removals.begin(membership, *drain, candidate.utilization);
  }
}

// The waiting nodes that no pause holds. Calls the move off if one may no longer go.
std::vector<Prospect> Move::due_prospects() {
  const Instant now = context_.turn.now();
  const auto give_up = [&](const NodeName& name, const std::string& why) {
    call_off(fmt::format("{} stays: {}", name, why));
    return std::vector<Prospect>();
  };
  std::erase_if(waiting_, [&](const NodeName& name) { return !context_.cluster.find_node(name); });
  std::vector<Prospect> due;
  for (const NodeName& name : waiting_) {
    std::expected<Prospect, Stay> prospect = appraiser_.appraise(*context_.cluster.find_node(name));
    if (!prospect) {
      const std::optional<Blocker>& blocker = prospect.error().blocker;
      if (blocker && blocker->cause == Blocker::Cause::kBudgetExhausted) return {};
      return give_up(name, why_unmoved(prospect.error()));
    }
    const TrackedGroup& group = *context_.fleet.find(prospect->candidate.group);
    if (quiet_until(group, now)) return give_up(name, "its group's quiet hours have begun");
    const auto announced = announced_.find(name);
    if (announced == announced_.end() ||
        now < after(announced->second, appraiser_.notice(prospect->candidate))) {
      return give_up(name, "it has changed, which calls for longer notice");
    }
    if (cooldown_end(context_, group) <= now) due.push_back(std::move(*prospect));
  }
  return due;
}

void Move::removal_ended(const Removals::Ended& ended) {
  const auto drained = draining_.extract(ended.node);
  try_at_ = context_.turn.now();
  if (!drained) return;
  progressed_at_ = context_.turn.now();
  if (!ended.why_not) {
    ++removed_;
    has_moved_pods_ = true;
    saving_ += drained.mapped().price;
    return;
  }
  if (const std::optional<NodeId> id = context_.cluster.find_node(ended.node)) {
    const Cluster& cluster = context_.cluster;
    const std::vector<const Pod*> left = unevicted(
        assess_drain(cluster.pods_on(*id), cluster, context_.rules, context_.turn.now()).movers);
    appraiser_.allowance().refund(left);
    has_moved_pods_ |= std::ssize(left) < drained.mapped().pods;
  }
  call_off(fmt::format("{} stays: {}", ended.node, *ended.why_not));
}

void Move::call_off(const std::string& why) {
  if (!why_called_off_) why_called_off_ = why;
  waiting_.clear();
}

std::optional<Price> Move::saving() const {
  return removed_ > 0 ? std::optional(saving_) : std::nullopt;
}

}  // namespace bellows
