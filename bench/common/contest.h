#pragma once

#include "bench/common/program.h"
#include "playground/host/process.h"

// What the benchmarks that run a whole autoscaler share.
namespace bellows::bench {

inline const playground::Arguments kPeerTuning = {"--kube-client-qps=1000",
                                                  "--kube-client-burst=2000",
                                                  "--scan-interval=1s",
                                                  "--salvo-scale-up",
                                                  "--fastpath-binpacking-enabled",
                                                  "--balance-similar-node-groups",
                                                  "--max-nodes-per-scaleup=5000",
                                                  "--max-drain-parallelism=10",
                                                  "--enforce-node-group-min-size"};

}  // namespace bellows::bench
