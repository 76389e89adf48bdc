#include "sim/torture/torture.h"

#include "sim/checks/at_rest.h"
#include "sim/checks/auditor.h"
#include "sim/torture/storm.h"
#include "sim/transcript.h"

namespace bellows::sim {
namespace {

constexpr Duration kStorm = 5h;
constexpr Duration kRecovery = 3h;
constexpr Duration kRest = 2h;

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
  const GroupId group = world.random.pick(world.groups);
  const Pool::Fault fault =
      world.random.one_of({kRefused, kUnreachable, kSoldOut, kFailedInstance, kReverted});
  world.say("group {} keeps fault={}", group, std::to_underlying(fault));
  world.sim.cloud.edit(group, [&](Pool& pool) { pool.fault = fault; });
  return group;
}

// Nothing keeps growing or going back and forth.
void watch_rest(World& world, std::optional<GroupId> broken, std::vector<std::string>& violations) {
  Simulation& sim = world.sim;
  sim.bellows.observers.push_back({.decided = [&, broken,
                                               orders = 0](const Decisions& decisions) mutable {
    for (const Action& action : decisions.actions) {
      const auto* growth = std::get_if<GrowGroup>(&action.what);
      const auto* mark = std::get_if<MarkNode>(&action.what);
      const bool is_retry = broken && (growth == nullptr || growth->group == broken);
      if (growth == nullptr && (mark == nullptr || mark->mark != MarkNode::Mark::kDeleting))
        continue;
      if (is_retry && (growth == nullptr || ++orders <= kMostOrdersAtRest)) continue;
      violations.push_back(fmt::format("{} {}: {}", format_duration(sim.timeline.elapsed()),
                                       is_retry ? "no-back-off" : "restless", describe(action)));
    }
  }});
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
  sim.bellows.observers.push_back({.started = [&] { ++ordeal.restarts; },
                                   .decided =
                                       [&](const Decisions& decisions) {
                                         ++ordeal.steps;
                                         ordeal.actions += std::ssize(decisions.actions);
                                       }});

  sim.run_for(kStorm);
  storm.calm();
  const std::optional<GroupId> broken = leave_one_broken(world);
  sim.run_for(kRecovery);
  std::vector<std::string> unrest;
  watch_rest(world, broken, unrest);
  sim.run_for(kRest);
  if (is_told && sim.bellows.core() != nullptr) show(world);

  ordeal.violations = auditor.take_violations();
  std::ranges::move(unrest, std::back_inserter(ordeal.violations));
  std::ranges::move(check_at_rest(sim), std::back_inserter(ordeal.violations));
  ordeal.length = sim.timeline.elapsed();
  ordeal.measures = sim.measures();
  return ordeal;
}

}  // namespace bellows::sim
