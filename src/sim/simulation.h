#pragma once

#include "sim/process.h"

namespace bellows::sim {

struct Setup {
  Options options;
  ProviderTraits traits = Cloud::plain_traits();
  std::uint64_t seed = 1;
  bool ties_by_name = false;  // The scheduler's. Otherwise the seed breaks them.
  Instant start = Timeline::kStart;
};

// The real autoscaler, a cluster and a cloud on virtual time. One seed gives one history.
//
//   Simulation sim({.options = options});
//   sim.cloud.add({.group = group, .boot_time = 2min});
//   const AppId web = sim.kubernetes.add({.name = "web", .shape = shape, .replicas = 10});
//   sim.timeline.after(1h, [&] { sim.kubernetes.resize(web, 50); });
//   sim.timeline.every(5min, [&] { plot(sim.cloud.measures()); });
//   sim.run_for(24h);
class Simulation {
 public:
  explicit Simulation(const Setup& setup = {});
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // The first call starts the autoscaler, unless it has been started or stopped by hand.
  void run_for(Duration length);

  // Lets everything but the autoscaler act on what has changed, without time passing.
  void settle();

  Measures measures() const;

  Random random;
  Timeline timeline;
  Kubernetes kubernetes;
  Cloud cloud;
  Process bellows;
};

}  // namespace bellows::sim
