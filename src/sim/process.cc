#include "sim/process.h"

namespace bellows::sim {
namespace {

constexpr int kMostStepsAtOnce = 100'000;

}  // namespace

const GroupId* group_of(const Action& action) {
  return std::visit(
      [](const auto& what) -> const GroupId* {
        if constexpr (requires { what.group; }) return &what.group;
        return nullptr;
      },
      action.what);
}

Process::Process(Timeline& timeline, Kubernetes& kubernetes, Cloud& cloud, ProviderTraits traits)
    : timeline_(timeline), kubernetes_(kubernetes), cloud_(cloud), traits_(std::move(traits)) {}

void Process::start() {
  kill();
  core_ = std::make_unique<Autoscaler>(options, traits_);
  clock_ahead_ = clock_error;
  for (const Observer& observer : observers) {
    if (observer.started) observer.started();
  }
  if (stored) observe(*stored);
  for (const Change& change : kubernetes_.api().list()) watch(change);
  for (std::size_t kind = 0; kind < kKindCount; ++kind) {
    deliver(watches_[kind], SightChanged{static_cast<Kind>(kind), watches_[kind].sight});
  }
  observe(RulesChanged{rules_});
  observe(priorities_);
  read_cloud();
}

void Process::read_cloud() {
  if (listing_) {
    for (const Pool* pool : cloud_.pools()) observe(pool->group);
  }
  observe(GroupsListed{listing_});
}

void Process::stop() {
  if (core_) stored = core_->memory();
  kill();
}

void Process::kill() {
  core_.reset();
  ++generation_;
  next_step_ = kNever;
  suspended_until_ = {};
  for (Watch& watch : watches_) watch = {.lag = watch.lag, .sight = watch.sight};
}

void Process::set_rules(std::vector<GroupRule> rules) {
  rules_ = std::move(rules);
  observe(RulesChanged{rules_});
}

void Process::set_priorities(Priorities priorities) {
  priorities_ = std::move(priorities);
  observe(priorities_);
}

void Process::set_sight(Kind kind, Sight sight) {
  Watch& watch = watches_[static_cast<std::size_t>(kind)];
  if (std::exchange(watch.sight, sight) == sight || !core_) return;
  if (sight == Sight::kFresh) {
    std::map<Uid, const Change*> last;
    for (const Change& change : watch.missed) last[uid_of(change)] = &change;
    for (const auto& [uid, change] : last) deliver(watch, *change);
    watch.missed.clear();
  }
  deliver(watch, SightChanged{kind, sight});
}

void Process::set_listing(Result<> listing) {
  listing_ = std::move(listing);
  read_cloud();
}

void Process::suspend(Duration length) {
  suspended_until_ = timeline_.now() + length;
  for (Watch& watch : watches_)
    watch.busy_until = std::max(watch.busy_until, suspended_until_ + 1s);
}

void Process::watch(const Change& change) {
  if (!core_) return;
  Watch& watch = watches_[static_cast<std::size_t>(kind_of(change))];
  if (watch.sight == Sight::kFresh) {
    deliver(watch, change);
  } else {
    watch.missed.push_back(change);
  }
}

void Process::deliver(Watch& watch, Input input) {
  if (watch.lag == 0s && watch.busy_until < timeline_.now()) {
    observe(std::move(input));
    return;
  }
  watch.busy_until = std::max(watch.busy_until, timeline_.now() + watch.lag);
  if_alive_after(watch.busy_until - timeline_.now(),
                 [this, input = std::move(input)] { observe(input); });
}

void Process::report(Input report) {
  if (!listing_) return;
  const Group* group = std::get_if<Group>(&report);
  if (group == nullptr || poll_time == 0s) {
    observe(std::move(report));
    return;
  }
  if_alive_after(poll_time, [this, id = group->id] {
    if (listing_) observe(cloud_.pool(id).group);
  });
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
  const Decisions decisions = core_->step(timeline_.now() + clock_ahead_);
  next_step_ = decisions.next_step == kNever ? kNever : decisions.next_step - clock_ahead_;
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
  if (passage.error) {
    if_alive_after(passage.back, [this, action, error = *passage.error] {
      answer(action, std::unexpected(error));
    });
  }
  if (!passage.arrives) return;
  timeline_.after(passage.there, [this, action, passage, generation = generation_] {
    Outcome outcome = carry_out(action);
    if (generation != generation_ || passage.error) return;
    const auto* removal = std::get_if<RemoveInstances>(&action.what);
    const Duration takes = removal != nullptr ? cloud_.pool(removal->group).remove_time : 0s;
    if_alive_after(passage.back + takes,
                   [this, action, outcome = std::move(outcome)] { answer(action, outcome); });
  });
}

// A provider reports the group before its order ends.
void Process::answer(const Action& action, const Outcome& outcome) {
  const GroupId* group = group_of(action);
  if (group != nullptr && poll_time > 0s && listing_) observe(cloud_.pool(*group).group);
  for (const Observer& observer : observers) {
    if (observer.answered) observer.answered(action.id, outcome);
  }
  core_->finish(action.id, outcome);
  next_step_ = timeline_.now();
}

Outcome Process::carry_out(const Action& action) {
  for (const Observer& observer : observers) {
    if (observer.arriving) observer.arriving(action);
  }
  Outcome outcome = std::visit(
      [&](const auto& what) {
        if constexpr (std::same_as<decltype(what), const AskExpander&>) {
          return Outcome(fail(ErrorKind::kUnavailable, "a simulation has no plug-in"));
        } else if constexpr (requires { cloud_.carry_out(what); }) {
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
