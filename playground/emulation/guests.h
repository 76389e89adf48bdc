#pragma once

#include <map>
#include <string>
#include <vector>

namespace bellows::emulation {

// What a kubelet needs to know of its machine.
struct Machine {
  std::string node_name;
  std::string provider_id;
  std::map<std::string, std::string> labels;
  std::vector<std::string> taints;              // "key=value:Effect".
  std::map<std::string, std::string> capacity;  // Quantities, by resource name.
  std::map<std::string, std::string> allocatable;
};

// How machines become Nodes. Calls come in order, on the emulator's own thread, and may block.
class Guests {
 public:
  virtual ~Guests() = default;

  virtual void booted(const Machine& machine) = 0;  // Again after each start.
  virtual void halted(const Machine& machine) = 0;  // Its Node stays, and is not ready.
  virtual void deleted(const Machine& machine) = 0;

  // The cloud has announced an event by this name, such as Azure's "Preempt".
  virtual void notified(const Machine& /*machine*/, const std::string& /*event*/) {}
};

}  // namespace bellows::emulation
