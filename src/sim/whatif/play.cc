#include "sim/whatif/play.h"

#include <algorithm>

namespace bellows::sim::whatif {
namespace {

constexpr int kProgressSteps = 1000;

// Each event plans the next, so that a long history does not crowd the timeline.
void follow(Simulation& sim, AppId id, const Load& load,
            std::map<Duration, int>::const_iterator next) {
  if (next == load.replicas.end() || next->first >= load.until) return;
  sim.timeline.after(next->first - sim.timeline.elapsed(), [&sim, id, &load, next] {
    sim.kubernetes.resize(id, next->second);
    follow(sim, id, load, std::next(next));
  });
}

void fire_if_due(Simulation& sim, AppId id, const Load::Schedule& schedule) {
  using Overlap = Load::Schedule::Overlap;
  if (!schedule.cron.fires_in_minute_of(sim.timeline.now())) return;
  if (schedule.overlap == Overlap::kForbid && sim.kubernetes.app(id).replicas > 0) return;
  if (schedule.overlap == Overlap::kReplace) {
    sim.kubernetes.edit(id, [](App& app) { app.replicas = app.backlog = 0; });
    sim.kubernetes.settle();
  }
  sim.kubernetes.edit(id, [&](App& app) {
    app.replicas += schedule.pods;
    app.backlog += schedule.backlog;
  });
}

void add(Simulation& sim, const Load& load) {
  const AppId id = sim.kubernetes.add(load.app);
  follow(sim, id, load, load.replicas.begin());
  if (load.until != Duration::max()) {
    sim.timeline.after(load.until - load.from, [&sim, id] { sim.kubernetes.erase(id); });
  }
  if (!load.schedule) return;
  fire_if_due(sim, id, *load.schedule);
  sim.timeline.every(1min, [&sim, id, &load] { fire_if_due(sim, id, *load.schedule); });
}

void add(Simulation& sim, const Machines& machines) {
  sim.cloud.add(machines.pool);
  for (Node node : machines.nodes) {
    node.created = std::min(node.created, sim.timeline.now());
    sim.cloud.adopt(machines.pool.group.id, std::move(node));
  }
}

}  // namespace

void populate(Simulation& sim, const World& world) {
  const auto at = [&](Duration time, const std::function<void()>& event) {
    time > 0s ? sim.timeline.after(time, event) : event();
  };
  for (const Change& object : world.objects) sim.kubernetes.put_object(object);
  for (const Node& node : world.other_nodes) sim.kubernetes.put(node);
  for (const auto& [id, machines] : world.groups) {
    at(machines.from, [&] { add(sim, machines); });
  }
  for (const BudgetSpec& budget : world.budgets) sim.kubernetes.put(budget);
  for (const Load& load : world.loads) at(load.from, [&] { add(sim, load); });
  for (const auto& [time, rules] : world.rules) at(time, [&] { sim.bellows.set_rules(rules); });
  for (const auto& [time, ranks] : world.priorities) {
    at(time, [&] { sim.bellows.set_priorities(ranks); });
  }
}

Observer recording_observer(record::Recorder& recorder, const Timeline& timeline) {
  return {.decided =
              [&](const Decisions& decisions) {
                recorder.stepping(timeline.now());
                recorder.decided(decisions);
              },
          .told = [&](const Input& input) { recorder.observed(input); },
          .answered = [&](ActionId id, const Outcome& outcome) { recorder.finished(id, outcome); }};
}

Result<Run> play(const World& world, const Options& options, std::uint64_t seed,
                 const record::RecordOptions& recording, const Progress& progress) {
  record::Recorder recorder(recording, options, world.traits);
  if (!recorder.opened()) return within("--record", recorder.opened().error());

  Simulation sim({.options = options, .traits = world.traits, .seed = seed, .start = world.start});
  Meter meter(world.start, world.length);
  const auto metered = [&]() -> Meter& {
    if (sim.bellows.core() != nullptr) meter.advance_to(sim.timeline.now(), *sim.bellows.core());
    return meter;
  };
  if (!recording.path.empty()) {
    sim.bellows.observers.push_back(recording_observer(recorder, sim.timeline));
  }
  sim.bellows.observers.push_back(
      {.decided =
           [&](const Decisions& decisions) {
             metered().decided(decisions.actions);
             for (const Notice& notice : decisions.notices) meter.noticed(notice);
           },
       .told = [&](const Input& input) { metered().told(input); },
       .answered = [&](ActionId id, const Outcome& outcome) { metered().answered(id, outcome); }});
  populate(sim, world);

  for (int step = 1; step <= kProgressSteps; ++step) {
    const Duration end =
        step == kProgressSteps ? world.length : world.length / kProgressSteps * step;
    sim.run_for(end - sim.timeline.elapsed());
    if (sim.bellows.has_spun()) {
      return fail(ErrorKind::kUnavailable,
                  "the autoscaler kept stepping without time passing, which is a fault of bellows; "
                  "please report it with the file that --record writes");
    }
    if (progress) progress(static_cast<double>(step) / kProgressSteps);
  }
  return std::move(meter).finish(*sim.bellows.core());
}

}  // namespace bellows::sim::whatif
