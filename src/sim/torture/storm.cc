#include "sim/torture/storm.h"

#include "sim/transcript.h"

namespace bellows::sim {
namespace {

// The status ConfigMap is written about this often.
constexpr Duration kStoreEvery = 1min;

// A write that is given up on, or whose sender has died, lands within this time or never.
constexpr Duration kLatestLanding = 20s;

Kind any_kind(Random& random) {
  return random.one_of({Kind::kPod, Kind::kPod, Kind::kNode, Kind::kNode, Kind::kBudget,
                        Kind::kReplicaSet, Kind::kDaemonSet});
}

// A new price is what most often makes a move pay.
void reprice(World& world) {
  world.sim.cloud.edit(world.random.pick(world.groups), [&](Pool& pool) {
    Group& group = pool.group;
    if (!group.tags.contains("opt/price")) return;
    const auto millicores = static_cast<double>(group.node_template.capacity.cpu);
    group.hourly_price = millicores * world.random.between(5, 100) / 1e6;
    group.tags["opt/price"] = fmt::format("{}", *group.hourly_price);
    world.say("group {} price={}", group.id, *group.hourly_price);
  });
}

}  // namespace

Storm::Storm(World& world) : world_(world), sim_(world.sim), random_(world.random) {
  blows_.assign(5, &Storm::change_load);
  for (const Blow blow :
       {&Storm::restart, &Storm::suspend, &Storm::lag_watch, &Storm::break_watch,
        &Storm::lose_api_server, &Storm::lose_cloud, &Storm::break_group, &Storm::hold_group,
        &Storm::change_bounds, &Storm::resize_group, &Storm::lose_machine, &Storm::preempt_machine,
        &Storm::disturb_node, &Storm::stop_cluster}) {
    if (random_.chance(0.5)) blows_.push_back(blow);
  }
  mishap_odds_ = random_.one_of({0.0, 0.03, 0.2});
  crash_odds_ = random_.one_of({0.0, 0.01, 0.05});
  mean_pause_ = random_.one_of<Duration>({40s, 2min, 5min});
  sim_.bellows.poll_time = random_.one_of<Duration>({0s, 5s, 1min});
  sim_.bellows.network = [this](const Action& action) { return passage(action); };
  sim_.timeline.every(kStoreEvery, [this] {
    const Autoscaler* core = sim_.bellows.core();
    if (is_raging_ && core != nullptr && !is_api_down_ && core->memory().saved_at != Instant())
      sim_.bellows.stored = core->memory();
  });
  sim_.timeline.after(1s, [this] { strike(); });
}

void Storm::strike() {
  if (!is_raging_) return;
  if (!is_cluster_stopped_) (this->*random_.pick(blows_))();
  sim_.timeline.after(random_.up_to(2 * mean_pause_), [this] { strike(); });
}

// Short spells are as likely as long ones. What is still going on at the calm ends there.
void Storm::for_a_while(Duration longest, std::function<void()> end) {
  sim_.timeline.after(random_.up_to(random_.chance(0.5) ? longest : longest / 20),
                      [this, end = std::move(end)] {
                        if (is_raging_) end();
                      });
}

void Storm::calm() {
  world_.say("calm");
  is_raging_ = is_api_down_ = is_cloud_down_ = false;
  mishap_odds_ = crash_odds_ = 0;
  mend();
  for (std::size_t kind = 0; kind < kKindCount; ++kind) {
    sim_.bellows.set_lag(static_cast<Kind>(kind), 0s);
    sim_.bellows.set_sight(static_cast<Kind>(kind), Sight::kFresh);
  }
  sim_.bellows.set_listing({});
  if (sim_.bellows.core() == nullptr) sim_.bellows.start();
}

Passage Storm::passage(const Action& action) {
  const Error no_answer{ErrorKind::kUnavailable, "no answer"};
  const bool is_order = group_of(action) != nullptr;
  if (is_order ? is_cloud_down_ : is_api_down_)
    return {.back = 1s, .arrives = false, .error = no_answer};
  if (random_.chance(crash_odds_)) sim_.timeline.after(random_.up_to(30ms), [this] { crash(); });
  if (!random_.chance(mishap_odds_)) return {};

  const auto befalls = [&](std::string_view what, Passage passage) {
    world_.say("{}: {}", what, describe(action));
    return passage;
  };
  const Duration delay = random_.up_to(kLatestLanding);
  switch (random_.below(6)) {
    case 0:
      return befalls("is lost", {.back = delay, .arrives = false, .error = no_answer});
    case 1:
      return befalls("is throttled", {.arrives = false,
                                      .error = Error{ErrorKind::kThrottled, "too many requests"}});
    case 2:
      return befalls("lands but fails", {.back = 20ms + delay, .error = no_answer});
    case 3:
      return befalls("is answered late", {.back = delay});
    case 4:
      // The API server's writes are conditional, so that one cannot land after a later one.
      if (is_order)
        return befalls("fails and lands later",
                       {.there = delay, .back = delay / 10, .error = no_answer});
      [[fallthrough]];
    default:
      return befalls("is slow", {.there = is_order ? delay : delay / 10});
  }
}

void Storm::crash() {
  if (!is_raging_ || sim_.bellows.core() == nullptr) return;
  world_.say("bellows crashes");
  sim_.bellows.kill();
  if (random_.chance(0.1)) sim_.bellows.stored.reset();
  // The next leader may be on a machine whose clock is wrong.
  sim_.bellows.clock_error = random_.chance(0.2) ? random_.up_to(40min) - 20min : 0s;
  sim_.timeline.after(3s + random_.up_to(random_.chance(0.9) ? 20s : 20min), [this] {
    if (sim_.bellows.core() != nullptr || is_cluster_stopped_) return;
    world_.say("bellows starts, its clock {} ahead", format_duration(sim_.bellows.clock_error));
    sim_.bellows.start();
  });
}

void Storm::change_load() {
  if (random_.chance(0.4)) reprice(world_);
  if (world_.apps.size() < 9 && random_.chance(0.03)) world_.add_app();
  const AppId app = random_.pick(world_.apps);
  const int replicas = random_.chance(0.3) ? 0 : random_.between(1, random_.one_of({3, 8, 16}));
  world_.say("app {} replicas={}", sim_.kubernetes.app(app).name, replicas);
  sim_.kubernetes.resize(app, replicas);
}

void Storm::restart() {
  if (sim_.bellows.core() != nullptr && !is_api_down_ && random_.chance(0.5))
    sim_.bellows.stored = sim_.bellows.core()->memory();
  crash();
}

// To the process, its clock jumps.
void Storm::suspend() {
  const Duration length = random_.up_to(random_.one_of<Duration>({50s, 20min}));
  world_.say("bellows is suspended for {}", format_duration(length));
  sim_.bellows.suspend(length);
}

void Storm::lag_watch() {
  const Kind kind = any_kind(random_);
  const Duration lag = random_.up_to(random_.one_of<Duration>({2s, 40s}));
  world_.say("watch {} lags {}", std::to_underlying(kind), format_duration(lag));
  sim_.bellows.set_lag(kind, lag);
  for_a_while(1h, [this, kind] { sim_.bellows.set_lag(kind, 0s); });
}

// As when its resource version has expired.
void Storm::break_watch() {
  const Kind kind = any_kind(random_);
  world_.say("watch {} breaks", std::to_underlying(kind));
  sim_.bellows.set_sight(kind, Sight::kStale);
  for_a_while(10min, [this, kind] {
    world_.say("watch {} is back", std::to_underlying(kind));
    if (!is_api_down_) sim_.bellows.set_sight(kind, Sight::kFresh);
  });
}

void Storm::lose_api_server() {
  const auto set = [this](bool is_down) {
    world_.say("the API server is {}", is_down ? "down" : "up");
    is_api_down_ = is_down;
    for (std::size_t kind = 0; kind < kKindCount; ++kind) {
      sim_.bellows.set_sight(static_cast<Kind>(kind), is_down ? Sight::kStale : Sight::kFresh);
    }
  };
  set(true);
  for_a_while(10min, [set] { set(false); });
}

void Storm::lose_cloud() {
  world_.say("the cloud is down");
  is_cloud_down_ = true;
  sim_.bellows.set_listing(fail(ErrorKind::kThrottled, "reads are throttled"));
  for_a_while(10min, [this] {
    world_.say("the cloud is up");
    is_cloud_down_ = false;
    sim_.bellows.set_listing({});
  });
}

}  // namespace bellows::sim
