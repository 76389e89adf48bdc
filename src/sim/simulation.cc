#include "sim/simulation.h"

#include <algorithm>

namespace bellows::sim {

Simulation::Simulation(const Setup& setup)
    : random(setup.seed),
      timeline(setup.start),
      kubernetes(timeline, setup.ties_by_name ? std::nullopt : std::optional(random.fork()),
                 [this](const Change& change) { bellows.watch(change); }),
      cloud(timeline, kubernetes, random.fork(),
            [this](Input report) { bellows.report(std::move(report)); }),
      bellows(timeline, kubernetes, cloud, setup.traits) {
  bellows.options = setup.options;
}

void Simulation::run_for(Duration length) {
  const Instant end = after(timeline.now(), length);
  settle();
  if (bellows.is_untouched()) bellows.start();
  for (Instant next; (next = std::min(timeline.next(), bellows.next_step())) <= end;) {
    timeline.advance_to(next);
    settle();
    if (bellows.next_step() <= timeline.now()) bellows.step();
  }
  timeline.advance_to(end);
}

void Simulation::settle() {
  do {
    timeline.advance_to(timeline.now());
    cloud.settle();
    kubernetes.settle();
  } while (timeline.next() <= timeline.now());
}

Measures Simulation::measures() const {
  return {kubernetes.measures(), cloud.measures(),
          static_cast<int>(kubernetes.api().cluster().placement().node_count())};
}

}  // namespace bellows::sim
