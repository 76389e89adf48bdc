#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/cluster.h"

namespace bellows {

struct DrainRules {
  bool skip_system_pods = true;
  bool skip_local_storage = true;
  bool skip_custom_controllers = true;
  int min_replica_count = 0;
  Duration system_pod_timeout = 1h;
};

}  // namespace bellows
