#pragma once

#include "playground/azure/resources.h"

namespace bellows::arm {

// The Node that a machine of this pool registers.
Machine describe_machine(const Pool& pool, const Vm& vm, const VmSize& size,
                         const std::string& location, const std::string& resource_group);

// The labels and taints of a pool's nodes, with those that AKS adds to spot pools.
Tags node_labels(const Pool& pool);
std::vector<std::string> node_taints(const Pool& pool);

}  // namespace bellows::arm
