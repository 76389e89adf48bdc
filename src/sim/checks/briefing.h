#pragma once

#include <map>
#include <set>

#include "control/inputs.h"
#include "model/cluster.h"

namespace bellows::sim {

// What one process has been told, kept without any of control/'s code. A decision is judged by it.
struct Briefing {
  struct Known {
    Group report;
    int min = 0;  // The widest bounds that it has at any hour.
    int max = 0;
    bool buys_ahead = false;  // For headroom, or on a schedule.
    std::map<InstanceId, Instant> booting_since;
  };

  void take(const Input& input, Instant now);

  bool is_stale() const;
  const Node* node(const NodeName& name) const;
  const Known* group_of(const NodeName& node) const;

  // As the last rule or else the group's tag has it. Empty if neither does.
  std::string setting(const Known& group, const std::string& name) const;

  Cluster cluster{-10};
  std::map<GroupId, Known> groups;
  std::vector<GroupRule> rules;
  Priorities priorities;
  std::set<Kind> seen;            // Fresh, or known to be forbidden.
  std::set<NodeName> registered;  // At any time.
  bool is_cloud_listed = false;

 private:
  void read_bounds(Known& group) const;
};

}  // namespace bellows::sim
