#include "playground/cluster/machine_nodes.h"

namespace bellows::playground {
namespace {

Json parse_taint(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.rfind(':');
  return {{"key", text.substr(0, equals)},
          {"value", text.substr(equals + 1, colon - equals - 1)},
          {"effect", text.substr(colon + 1)}};
}

}  // namespace

void MachineNodes::booted(const emulation::Machine& machine) {
  NodeSpec node{machine.node_name, machine.provider_id, machine.capacity, machine.allocatable,
                machine.labels};
  for (const std::string& taint : machine.taints) node.taints.push_back(parse_taint(taint));
  kubelets_.boot(std::move(node));
}

}  // namespace bellows::playground
