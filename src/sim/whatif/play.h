#pragma once

#include <functional>

#include "record/recorder.h"
#include "sim/simulation.h"
#include "sim/whatif/meter.h"
#include "sim/whatif/world.h"

namespace bellows::sim::whatif {

using Progress = std::function<void(double share_done)>;

// Puts the world into a simulation that has not run yet. The world must outlive it.
void populate(Simulation& sim, const World& world);

// Has the recorder follow a simulation whose autoscaler starts once.
Observer recording_observer(record::Recorder& recorder, const Timeline& timeline);

// Runs the world from start to end under these options.
Result<Run> play(const World& world, const Options& options, std::uint64_t seed,
                 const record::RecordOptions& recording = {}, const Progress& progress = nullptr);

}  // namespace bellows::sim::whatif
