#pragma once

#include "cli/flags/flag.h"
#include "control/options.h"
#include "daemon/report/logging.h"

// The values that have a syntax of their own.
namespace bellows::cli {

Value range(Range& field);
Value gpu_limits(std::vector<ClusterLimits::Gpu>& field);
Value expanders(std::vector<Expander>& field);
Value priority_bands(std::vector<RemovalOptions::Band>& field);
Value seconds(Duration& field);
Value optional_integer(std::optional<int>& field);
Value request_rate(double& field);
Value severity(Severity& field);
Value object_name(std::string& field);
Value feature_gates();

}  // namespace bellows::cli
