#pragma once

#include "playground/azure/resources.h"
#include "playground/cluster/machine_nodes.h"

namespace bellows::playground {

// Also does the work of AKS's node problem detector.
class AksNodes : public MachineNodes {
 public:
  AksNodes(const Path& kubeconfig, Kubelets& kubelets)
      : MachineNodes(kubelets), kubeconfig_(kubeconfig) {}

  void notified(const arm::Machine& machine, const std::string& event) override;

 private:
  Path kubeconfig_;
};

}  // namespace bellows::playground
