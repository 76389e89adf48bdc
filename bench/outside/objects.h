#pragma once

#include <string>

#include "playground/capi/cluster_api.h"

namespace bellows::bench {

struct Workload {
  enum class Rule { kNone, kOneToANode, kZoneSpread };

  std::string space;
  std::string name;
  int milli_cores = 0;
  int memory_mib = 0;
  Rule rule = Rule::kNone;
};

// Adds what the API server would have: a namespace if given, a UID and a creation time.
Json as_stored(Json object, const std::string& space);
std::string next_uid();

// Objects as large as those of a real cluster, with managed fields.
Json node_object(const playground::MachineGroup& group, const std::string& name);
Json replica_set_object(const Workload& workload, int replicas);

// Stamps out the JSON of a ReplicaSet's pods.
class PodPress {
 public:
  enum class State { kRunning, kUnschedulable, kUnseen };

  PodPress(const Json& replica_set, State state);
  std::string pod(std::string_view name, std::string_view node = "") const;

 private:
  std::string text_;
};

Json unschedulable_status();

}  // namespace bellows::bench
