#pragma once

#include "record/recording.h"
#include "record/replay.h"
#include "sim/whatif/play.h"

namespace bellows::sim::whatif {

// What a replay found.
struct Replayed {
  Run run;  // What happened, as recorded.
  Instant start;
  std::int64_t steps = 0;  // Those that came out the same, and their actions.
  std::int64_t actions = 0;
  std::optional<record::Replay::Difference> difference;
  std::vector<std::string> notes;
};

Result<Replayed> replay(record::Recording recording, const Progress& progress = nullptr);

// The groups and nodes as they were at the first decision, and the demand as it came.
Result<World> world_of(record::Recording recording);

}  // namespace bellows::sim::whatif
