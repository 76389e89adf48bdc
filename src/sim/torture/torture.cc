#include "sim/torture/torture.h"

#include "plan/price.h"
#include "sim/checks/at_rest.h"
#include "sim/checks/auditor.h"
#include "sim/torture/storm.h"
#include "sim/transcript.h"

namespace bellows::sim {
namespace {

constexpr Duration kStorm = 5h;
constexpr Duration kRecovery = 3h;
constexpr Duration kLongestRecovery = 10h;
constexpr Duration kRest = 2h;
constexpr int kMostRests = 6;

// How often a group that stays broken may be asked to grow while the rest is still: a few quick
// tries in each half hour.
constexpr int kMostOrdersAtRest = 20;

void narrate(World& world) {
  world.sim.bellows.observers.push_back(
      {.decided =
           [&](const Decisions& decisions) {
             for (const Notice& notice : decisions.notices) {
               world.say("  {} {}: {}", notice.reason, notice.object.name, notice.message);
             }
             for (const std::string& explanation : decisions.explanations)
               world.say("  {}", explanation);
           },
       .carried_out =
           [&](const Action& action, const Outcome& outcome) {
             world.say("> {}", describe(action, outcome));
           }});
}

void explain_node(World& world, const NodeName& name) {
  const auto reply =
      world.sim.bellows.explain({.about = explain::Question::About::kNode, .name = name.str()});
  if (!reply) return;
  const auto& answer = std::get<explain::Answer>(reply->body);
  world.say("  {}", answer.summary);
  for (const explain::Reason& reason : answer.reasons) world.say("  {}", reason.text);
}

void show(World& world) {
  const ApiServer& api = world.sim.kubernetes.api();
  const auto names = [](const std::vector<const Pod*>& pods) {
    std::string text;
    for (const Pod* pod : pods) text += " " + pod->ref.name;
    return text;
  };
  for (const Node* node : api.nodes()) {
    std::string marks = node->cordoned ? " [cordoned]" : "";
    for (const Taint& taint : node->taints) marks += fmt::format(" [{}]", taint.key);
    world.say("{} {}{}:{}", node->name, node->labels.get(kZoneLabel), marks,
              names(api.pods_on(node->name)));
    if (node->taint(kCandidateTaint) != nullptr) explain_node(world, node->name);
  }
  world.say("waiting:{}", names(api.cluster().unbound_pods()));
  const Status status = world.sim.bellows.core()->status();
  for (const auto& [reason, nodes] : status.unremovable) {
    world.say("{} kept for reason {}", nodes, std::to_underlying(reason));
  }
  for (const GroupStatus& group : status.groups) {
    world.say("{}: target={} of {}..{} {}", group.id, group.target, group.min, group.max,
              fmt::join(group.notes, "; "));
  }
}

// In some worlds one group never recovers, and the others must not suffer from it.
std::optional<GroupId> leave_one_broken(World& world) {
  using enum Pool::Fault;
  if (!world.random.chance(0.25)) return std::nullopt;
  GroupId group = world.random.pick(world.groups);
  const Pool::Fault fault =
      world.random.one_of({kRefused, kUnreachable, kSoldOut, kFailedInstance, kReverted});
  world.say("group {} keeps fault={}", group, std::to_underlying(fault));
  world.sim.cloud.edit(group, [&](Pool& pool) { pool.fault = fault; });
  return group;
}

// It goes on by the hour while queued Jobs still end, or an hourly cap still puts off a purchase.
void recover(World& world) {
  Simulation& sim = world.sim;
  const auto is_capped = std::make_shared<bool>();
  sim.bellows.observers.push_back({.decided = [is_capped](const Decisions& decisions) {
    *is_capped |= std::ranges::any_of(decisions.notices, [](const Notice& notice) {
      return notice.reason == "NotTriggerScaleUp" && notice.message.contains("maxnodesperhour");
    });
  }});
  const auto load = [&] {
    int replicas = 0;
    for (const AppId app : world.apps) replicas += sim.kubernetes.app(app).replicas;
    return replicas;
  };
  for (Duration length = 1h; length <= kLongestRecovery; length += 1h) {
    const int before = load();
    *is_capped = false;
    sim.run_for(1h);
    if (length >= kRecovery && load() == before && !*is_capped) return;
  }
}

// Watches the hours in which nothing may keep growing or going back and forth.
struct Vigil {
  void see(const Decisions& decisions, Duration elapsed) {
    for (const Notice& notice : decisions.notices) {
      if (notice.reason != "ConsolidationPlanned" && notice.reason != "Consolidating") continue;
      // A move that buys from the broken group is tried now and then, and gets nowhere. And plans
      // for that group's nodes come and go with its failing removals, which harms no pod.
      if (broken && (read_move(notice.message).bought.contains(*broken) ||
                     notice.object.name.starts_with(broken->str() + "-")))
        continue;
      last_move = fmt::format("{} restless: {}", format_duration(elapsed), notice.message);
    }
    for (const Action& action : decisions.actions) {
      const auto* growth = std::get_if<GrowGroup>(&action.what);
      const auto* mark = std::get_if<MarkNode>(&action.what);
      const bool is_retry = broken && (growth == nullptr || growth->group == broken);
      if (growth == nullptr && (mark == nullptr || mark->mark != MarkNode::Mark::kDeleting))
        continue;
      if (is_retry && (growth == nullptr || ++orders <= kMostOrdersAtRest)) continue;
      unrest.push_back(fmt::format("{} {}: {}", format_duration(elapsed),
                                   is_retry ? "no-back-off" : "restless", describe(action)));
    }
  }

  std::optional<GroupId> broken;
  int orders = 0;
  std::optional<std::string> last_move;
  std::vector<std::string> unrest;
};

double hourly_cost(const Simulation& sim) {
  double cost = 0;
  for (const Pool* pool : sim.cloud.pools()) {
    const Group& group = pool->group;
    cost += group.target *
            group.hourly_price.value_or(estimate_hourly_price(group.node_template.capacity));
  }
  return cost;
}

// Moves wait for their notice and their allowance, so some may rightly come late. The rest then
// begins anew, but they must end, and must have lowered the cost unless the user ranks the groups.
std::vector<std::string> rest(World& world, const std::optional<GroupId>& broken,
                              const Ordeal& ordeal) {
  Simulation& sim = world.sim;
  const auto vigil = std::make_shared<Vigil>();
  sim.bellows.observers.push_back({.decided = [&sim, vigil](const Decisions& decisions) {
    vigil->see(decisions, sim.timeline.elapsed());
  }});
  const double cost_before = hourly_cost(sim);
  const int moves_before = ordeal.completed_moves;
  for (int rests = 0; rests == 0 || (vigil->last_move && rests < kMostRests); ++rests) {
    *vigil = {broken};
    sim.run_for(kRest);
  }
  std::vector<std::string> unrest = vigil->unrest;
  if (vigil->last_move) unrest.insert(unrest.begin(), *vigil->last_move);
  const double cost = hourly_cost(sim);
  if (ordeal.completed_moves > moves_before && cost >= cost_before &&
      sim.bellows.options.scale_up.purchase.expanders != std::vector{Expander::kPriority}) {
    unrest.push_back(fmt::format("{} pointless-move: the cost went from {} to {}",
                                 format_duration(sim.timeline.elapsed()), cost_before, cost));
  }
  return unrest;
}

// The nodes that have been announced for a move, by each group that it buys from.
void note_awaiting(const Decisions& decisions, std::map<GroupId, std::set<NodeName>>& awaiting) {
  for (const Notice& notice : decisions.notices) {
    if (notice.reason != "ConsolidationPlanned" && notice.reason != "Consolidating") continue;
    ToldMove move = read_move(notice.message);
    if (notice.about == Notice::About::kNode) move.going.emplace(notice.object.name);
    for (const auto& [group, nodes] : move.bought)
      awaiting[group].insert(move.going.begin(), move.going.end());
  }
}

void count(const Decisions& decisions, Ordeal& ordeal) {
  ++ordeal.steps;
  ordeal.actions += std::ssize(decisions.actions);
  for (const Notice& notice : decisions.notices) {
    ordeal.completed_moves += notice.reason == "Consolidated" ? 1 : 0;
    if (notice.reason != "Consolidating") continue;
    ++ordeal.moves;
    ordeal.replacements += read_move(notice.message).bought.empty() ? 0 : 1;
  }
}

}  // namespace

Ordeal torture(std::uint64_t seed, World::Log log) {
  Ordeal ordeal;
  const bool is_told = static_cast<bool>(log);
  World world(seed, std::move(log));
  Simulation& sim = world.sim;
  Auditor auditor(sim);
  Storm storm(world);
  if (is_told) narrate(world);
  sim.bellows.observers.push_back(
      {.started = [&] { ++ordeal.restarts; },
       .decided = [&](const Decisions& decisions) { count(decisions, ordeal); }});

  std::map<GroupId, std::set<NodeName>> awaiting;
  sim.bellows.observers.push_back(
      {.decided = [&](const Decisions& decisions) { note_awaiting(decisions, awaiting); }});

  sim.run_for(kStorm);
  storm.calm();
  const std::optional<GroupId> broken = leave_one_broken(world);
  recover(world);
  std::vector<std::string> unrest = rest(world, broken, ordeal);
  if (is_told && sim.bellows.core() != nullptr) show(world);

  ordeal.violations = auditor.take_violations();
  std::ranges::move(unrest, std::back_inserter(ordeal.violations));
  std::ranges::move(check_at_rest(sim, broken ? awaiting[*broken] : std::set<NodeName>()),
                    std::back_inserter(ordeal.violations));
  ordeal.length = sim.timeline.elapsed();
  ordeal.measures = sim.measures();
  return ordeal;
}

}  // namespace bellows::sim
