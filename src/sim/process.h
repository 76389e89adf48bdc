#pragma once

#include <array>
#include <functional>
#include <memory>

#include "control/autoscaler.h"
#include "sim/cloud.h"

namespace bellows::sim {

// Sees what the autoscaler does. Each may be left out.
struct Observer {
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
  std::optional<Error> error;  // Comes back in place of the answer.
};

// The real core in a simulated shell: it is told of changes, stepped, and has its actions done.
class Process {
 public:
  Process(Timeline& timeline, Kubernetes& kubernetes, Cloud& cloud, ProviderTraits traits);

  Options options;  // For the next start.
  std::vector<Observer> observers;
  std::function<Passage(const Action&)> network = [](const Action&) { return Passage(); };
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

  void watch(const Change& change);
  void observe(Input input);

  Instant next_step() const { return next_step_; }
  void step();
  bool has_spun() const { return has_spun_; }  // It kept asking for steps without time passing.

 private:
  struct Watch {
    Duration lag = 0s;
    Instant busy_until;  // Changes stay in order when the lag shrinks.
  };

  void send(const Action& action);
  Outcome carry_out(const Action& action);
  void if_alive_after(Duration delay, std::function<void()> event);

  Timeline& timeline_;
  Kubernetes& kubernetes_;
  Cloud& cloud_;
  ProviderTraits traits_;
  std::vector<GroupRule> rules_;
  Priorities priorities_;
  std::array<Watch, kKindCount> watches_;

  std::unique_ptr<Autoscaler> core_;
  int generation_ = 0;
  Instant next_step_ = kNever;
  Instant stepped_at_;
  int steps_at_once_ = 0;
  bool has_spun_ = false;
};

}  // namespace bellows::sim
