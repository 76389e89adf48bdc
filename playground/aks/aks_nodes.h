#pragma once

#include "playground/azure/resources.h"
#include "playground/cluster/kubelets.h"

namespace bellows::playground {

// Makes the emulator's machines Nodes, doing the work of AKS's kubelets, cloud controller and node
// problem detector.
class AksNodes : public arm::Guests {
 public:
  AksNodes(const Path& kubeconfig, Kubelets& kubelets)
      : kubeconfig_(kubeconfig), kubelets_(kubelets) {}

  void booted(const arm::Machine& machine) override;
  void halted(const arm::Machine& machine) override { kubelets_.power_off(machine.node_name); }
  void deleted(const arm::Machine& machine) override { kubelets_.remove(machine.node_name); }
  void notified(const arm::Machine& machine, const std::string& event) override;

 private:
  Path kubeconfig_;
  Kubelets& kubelets_;
};

}  // namespace bellows::playground
