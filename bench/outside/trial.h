#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/outside/fleet.h"
#include "playground/host/bellows.h"

namespace bellows::bench {

struct Figure {
  std::string name;
  double value = 0;
  std::string_view unit;
  bool cut_short = false;
};

// Runs one autoscaler on the fleet, and measures it.
class Trial {
 public:
  struct Spans {
    Duration quiet = 30s;  // That of the idle measure, and the least silence that ends a burst.
    Duration longest_burst = 15min;
  };

  Trial(Fleet& fleet, Spans spans, playground::Path program, playground::Arguments arguments);

  // What any autoscaler can be measured by.
  std::vector<Figure> contest(bool with_bursts);

  // bellows alone: under other load, and through its other interfaces.
  std::vector<Figure> tour();

 private:
  Duration start(const playground::Arguments& further_flags = {});
  void measure_idle();
  void measure_reaction();
  void measure_burst(const std::string& name, bool with_rules);
  void measure_churn();
  void measure_restart();
  void measure_relist();
  void measure_during_surveys();
  void measure_commands(const std::string& ui);
  void measure_command(const std::string& name, playground::Arguments arguments);

  std::vector<Duration> reactions(int rounds);  // Ascending.
  Duration reaction_to(const std::string& pod);
  Clock::time_point first_resize();
  double peak_mib() const { return static_cast<double>(process_->usage().peak_bytes) / (1 << 20); }
  Duration cpu() const { return process_->usage().cpu; }
  void note(Figure figure);

  Fleet& fleet_;
  Spans spans_;
  Duration silence_{};  // That ends a burst.
  Traffic each_second_at_rest_;
  playground::Path program_;
  playground::Arguments flags_;
  std::optional<playground::Bellows> process_;
  std::vector<Figure> figures_;
};

}  // namespace bellows::bench
