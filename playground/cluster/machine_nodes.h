#pragma once

#include "playground/cluster/kubelets.h"
#include "playground/emulation/guests.h"

namespace bellows::playground {

// Makes an emulator's machines Nodes, doing the work of their kubelets and of a cloud controller.
class MachineNodes : public emulation::Guests {
 public:
  explicit MachineNodes(Kubelets& kubelets) : kubelets_(kubelets) {}

  void booted(const emulation::Machine& machine) override;
  void halted(const emulation::Machine& machine) override {
    kubelets_.power_off(machine.node_name);
  }
  void deleted(const emulation::Machine& machine) override { kubelets_.remove(machine.node_name); }

 private:
  Kubelets& kubelets_;
};

}  // namespace bellows::playground
