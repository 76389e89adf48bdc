#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/change.h"
#include "playground/cluster/control_plane.h"
#include "playground/emulation/listener.h"
#include "tests/fit/generator.h"

namespace bellows::test {

// What the real kube-scheduler made of one cluster.
struct Hearing {
  struct Verdict {
    std::string message;  // Of the pod's PodScheduled condition.
    Json pod;

    bool admits(const NodeName& node) const;
  };

  std::vector<Change> objects;     // As the API server has them, decoded from its protobuf.
  std::map<Uid, Verdict> waiting;  // By pod.
};

// Asks kube-scheduler where each waiting pod of a cluster fits. An extender turns down every node
// that the filters pass, by name, so no pod is bound and each is left with the whole answer.
class RealScheduler {
 public:
  RealScheduler();

  Hearing hear(const std::vector<Generated>& cluster);

 private:
  void create(const std::vector<Generated>& cluster);
  std::vector<Change> read_back();
  void clear(const std::vector<Generated>& cluster);

  playground::ControlPlane plane_;
  emulation::Listener extender_;
  playground::Path config_;
};

}  // namespace bellows::test
