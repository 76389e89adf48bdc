#pragma once

#include "bench/waste/figures.h"
#include "bench/waste/workload.h"

namespace bellows::bench {

// How quickly things happen. The defaults are about those of the playground.
struct Pace {
  Duration boot = 200ms;         // Added to each group's own.
  Duration boot_spread = 300ms;  // Each machine takes up to this much longer.
  Duration step = 10ms;          // The least time from one pod's creation to the next.
};

// Runs the workload with bellows' core on virtual time, under a model of the scheduler.
WasteFigures run_simulated(const WasteWorkload& workload, const Pace& pace);

}  // namespace bellows::bench
