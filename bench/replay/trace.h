#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace bellows::bench {

// Those machines of one tenant's batch that have the same size.
struct Batch {
  Duration arrival;  // Since the trace began.
  double cores = 0;
  double gib = 0;
  std::vector<std::optional<Duration>> lifetimes;  // None for one that outlives the trace.
};

struct Trace {
  std::vector<Batch> batches;  // In order of arrival.
  Duration length{};
};

// Reads Azure's 2017 trace of virtual machines, as huaweicloud/trace_generation_rnn encodes it, and
// keeps one tenant's batch in `one_in`. A lifetime is the upper edge of its bin.
Result<Trace> read_trace(const std::filesystem::path& folder, int one_in);

}  // namespace bellows::bench
