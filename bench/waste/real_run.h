#pragma once

#include "bench/waste/figures.h"
#include "bench/waste/workload.h"
#include "playground/host/process.h"

namespace bellows::bench {

// Runs the workload under the real scheduler, on a control plane of its own. The program takes
// Cluster Autoscaler's flags. Its log is saved if `log_file` is given.
WasteFigures run_for_real(const WasteWorkload& workload, const playground::Path& program,
                          const playground::Arguments& flags, const playground::Path& log_file);

}  // namespace bellows::bench
