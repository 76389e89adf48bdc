#include "sim/process.h"

namespace bellows::sim {
namespace {

constexpr int kMostStepsAtOnce = 100'000;

}  // namespace

Process::Process(Timeline& timeline, Kubernetes& kubernetes, Cloud& cloud, ProviderTraits traits)
    : timeline_(timeline), kubernetes_(kubernetes), cloud_(cloud), traits_(std::move(traits)) {}

void Process::start() {
  kill();
  core_ = std::make_unique<Autoscaler>(options, traits_);
  if (stored) observe(*stored);
  for (Change& change : kubernetes_.api().list()) observe(std::move(change));
  for (std::size_t kind = 0; kind < kKindCount; ++kind) {
    observe(SightChanged{static_cast<Kind>(kind), Sight::kFresh});
  }
  observe(RulesChanged{rules_});
  observe(priorities_);
  for (const Pool* pool : cloud_.pools()) observe(pool->group);
  observe(GroupsListed{});
}

void Process::stop() {
  if (core_) stored = core_->memory();
  kill();
}

void Process::kill() {
  core_.reset();
  ++generation_;
  next_step_ = kNever;
  for (Watch& watch : watches_) watch.busy_until = {};
}

void Process::set_rules(std::vector<GroupRule> rules) {
  rules_ = std::move(rules);
  observe(RulesChanged{rules_});
}

void Process::set_priorities(Priorities priorities) {
  priorities_ = std::move(priorities);
  observe(priorities_);
}

void Process::watch(const Change& change) {
  if (!core_) return;
  Watch& watch = watches_[static_cast<std::size_t>(kind_of(change))];
  if (watch.lag == 0s && watch.busy_until < timeline_.now()) {
    observe(change);
    return;
  }
  watch.busy_until = std::max(watch.busy_until, timeline_.now() + watch.lag);
  if_alive_after(watch.busy_until - timeline_.now(), [this, change] { observe(change); });
}

void Process::observe(Input input) {
  if (!core_) return;
  for (const Observer& observer : observers) {
    if (observer.told) observer.told(input);
  }
  if (core_->observe(std::move(input))) next_step_ = timeline_.now();
}

void Process::step() {
  steps_at_once_ =
      std::exchange(stepped_at_, timeline_.now()) == timeline_.now() ? steps_at_once_ + 1 : 0;
  const Decisions decisions = core_->step(timeline_.now());
  next_step_ = decisions.next_step;
  if (steps_at_once_ > kMostStepsAtOnce) {
    has_spun_ = true;
    kill();
  }
  for (const Observer& observer : observers) {
    if (observer.decided) observer.decided(decisions);
  }
  for (const Action& action : decisions.actions) send(action);
}

void Process::send(const Action& action) {
  const Passage passage = network(action);
  timeline_.after(passage.there, [this, action, passage, generation = generation_] {
    Outcome outcome = passage.arrives ? carry_out(action) : Outcome();
    if (passage.error) outcome = std::unexpected(*passage.error);
    if (generation != generation_) return;
    const auto* removal = std::get_if<RemoveInstances>(&action.what);
    const Duration takes = removal != nullptr ? cloud_.pool(removal->group).remove_time : 0s;
    if_alive_after(passage.back + takes, [this, id = action.id, outcome = std::move(outcome)] {
      for (const Observer& observer : observers) {
        if (observer.answered) observer.answered(id, outcome);
      }
      core_->finish(id, outcome);
      next_step_ = timeline_.now();
    });
  });
}

Outcome Process::carry_out(const Action& action) {
  for (const Observer& observer : observers) {
    if (observer.arriving) observer.arriving(action);
  }
  Outcome outcome = std::visit(
      [&](const auto& what) {
        if constexpr (requires { cloud_.carry_out(what); }) {
          return cloud_.carry_out(what);
        } else {
          return kubernetes_.carry_out(what);
        }
      },
      action.what);
  for (const Observer& observer : observers) {
    if (observer.carried_out) observer.carried_out(action, outcome);
  }
  return outcome;
}

void Process::if_alive_after(Duration delay, std::function<void()> event) {
  timeline_.after(delay, [this, generation = generation_, event = std::move(event)] {
    if (core_ && generation == generation_) event();
  });
}

}  // namespace bellows::sim
