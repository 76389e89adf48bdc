#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "control/actions.h"
#include "model/cluster.h"

namespace bellows::sim {

Kind kind_of(const Change& change);
Uid uid_of(const Change& change);

// The objects as they really are. Every change goes to the watch.
class ApiServer {
 public:
  explicit ApiServer(std::function<void(const Change&)> watch) : watch_(std::move(watch)) {}

  bool apply(const Change& change);  // Returns whether anything differs.
  std::vector<Change> list() const;

  Cluster& cluster() { return cluster_; }
  const Cluster& cluster() const { return cluster_; }

  // Pointers last until the next change.
  const Node* node(const NodeName& name) const;
  std::vector<const Node*> nodes() const;                       // By name.
  std::vector<const Pod*> pods_on(const NodeName& name) const;  // Bound ones, by name.

 private:
  std::function<void(const Change&)> watch_;
  Cluster cluster_;
  std::map<std::pair<Kind, Uid>, Change> others_;  // Neither pods nor nodes.
};

}  // namespace bellows::sim
