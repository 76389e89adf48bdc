#pragma once

#include <string_view>
#include <vector>

#include <prometheus/metric_family.h>

#include "control/options.h"
#include "control/status.h"

namespace bellows {

inline constexpr std::string_view kMetricPrefix = "cluster_autoscaler_";

// Metrics that are made afresh each time, so that nothing keeps a stale value.
using Families = std::vector<prometheus::MetricFamily>;

Families status_gauges(const Status& status, const ClusterLimits& limits, bool per_group);
Families process_metrics();

}  // namespace bellows
