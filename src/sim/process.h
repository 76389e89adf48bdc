#pragma once

#include <array>
#include <functional>
#include <memory>

#include "control/autoscaler.h"
#include "sim/cloud.h"

namespace bellows::sim {

// Sees what the autoscaler does. Each may be left out.
struct Observer {
  std::function<void()> started;
  std::function<void(const Decisions&)> decided;
  std::function<void(const Action&)> arriving;  // Just before it takes effect.
  std::function<void(const Action&, const Outcome&)> carried_out;
  std::function<void(const Input&)> told;
  std::function<void(ActionId, const Outcome&)> answered;  // As the core hears it.
};

// What befalls one action on its way.
struct Passage {
  Duration there = 10ms;
  Duration back = 10ms;
  bool arrives = true;
  std::optional<Error> error;  // Comes in place of the answer, `back` after the sending.
};

const GroupId* group_of(const Action& action);  // Null unless it is an order to the cloud.

// The real core in a simulated shell: it is told of changes, stepped, and has its actions done.
class Process {
 public:
  Process(Timeline& timeline, Kubernetes& kubernetes, Cloud& cloud, ProviderTraits traits);

  Options options;  // For the next start.
  std::vector<Observer> observers;
  std::function<Passage(const Action&)> network = [](const Action&) { return Passage(); };
  Duration clock_error = 0s;     // Of its machine, for the next start.
  Duration poll_time = 0s;       // How long a change in the cloud takes to be noticed.
  std::optional<Memory> stored;  // What the next start finds in the cluster.

  // Starts it, or replaces it. Actions on their way still arrive, and nothing hears their answers.
  void start();
  void stop();  // Gracefully, storing its memory.
  void kill();
  const Autoscaler* core() const { return core_.get(); }  // Null while it is down.

  Result<explain::Reply> explain(const explain::Question& question) {
    return core_->explain(question, timeline_.now());
  }

  bool is_untouched() const { return generation_ == 0; }

  // These outlast a restart.
  void set_rules(std::vector<GroupRule> rules);
  void set_priorities(Priorities priorities);
  void set_lag(Kind kind, Duration lag) { watches_[static_cast<std::size_t>(kind)].lag = lag; }

  // A watch that is not fresh shows nothing, and then only the difference, as after a new list.
  void set_sight(Kind kind, Sight sight);

  // While the cloud cannot be listed, nothing of it is reported.
  void set_listing(Result<> listing);

  // It takes no step for so long, and wakes before its watches have caught up.
  void suspend(Duration length);

  void watch(const Change& change);
  void report(Input report);
  void observe(Input input);

  Instant suspended_until() const { return suspended_until_; }
  Instant next_step() const { return std::max(next_step_, suspended_until_); }
  void step();
  bool has_spun() const { return has_spun_; }  // It kept asking for steps without time passing.

 private:
  struct Watch {
    Duration lag = 0s;
    Instant busy_until;  // Changes stay in order when the lag shrinks.
    Sight sight = Sight::kFresh;
    std::vector<Change> missed;
  };

  void deliver(Watch& watch, Input input);
  void read_cloud();
  void send(const Action& action);
  void answer(const Action& action, const Outcome& outcome);
  Outcome carry_out(const Action& action);
  void if_alive_after(Duration delay, std::function<void()> event);

  Timeline& timeline_;
  Kubernetes& kubernetes_;
  Cloud& cloud_;
  ProviderTraits traits_;
  std::vector<GroupRule> rules_;
  Priorities priorities_;
  Result<> listing_;
  std::array<Watch, kKindCount> watches_;

  std::unique_ptr<Autoscaler> core_;
  int generation_ = 0;
  Instant next_step_ = kNever;
  Instant suspended_until_;
  Duration clock_ahead_ = 0s;
  Instant stepped_at_;
  int steps_at_once_ = 0;
  bool has_spun_ = false;
};

}  // namespace bellows::sim
