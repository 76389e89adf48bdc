#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloud/azure/resources.h"
#include "model/group.h"

namespace bellows::azure {

// A group's instances and its capacity: what Azure last showed, with our accepted orders on top.
//
// Azure does not say at which moment of a delete the capacity falls, so the counting here is
// right for either end.
class Roster {
 public:
  void update(const Definition& definition, const std::vector<Vm>& vms);
  void resized(int capacity) { capacity_ = capacity; }

  // An operation on these instances was accepted: they are on their way to this state.
  void expect(const std::vector<InstanceId>& ids, InstanceState state);
  void stop_expecting(const std::vector<InstanceId>& ids, InstanceState state);

  void note_node(const ProviderId& id);

  std::optional<InstanceState> state_of(const InstanceId& id) const;
  std::optional<InstanceState> state_of(const ProviderId& id) const;
  std::string unique_id_of(const InstanceId& id) const;  // Empty if it is not listed.
  std::vector<Instance> instances() const;
  int target() const;
  int unfilled() const;  // Orders that have no instance.

  // How far the capacity can fall, whether or not it counts the machines being deleted.
  int unused_capacity() const { return std::max(0, capacity_ - static_cast<int>(entries_.size())); }

  // The capacity to add an increase to. It is below neither Azure's figure nor its machines.
  int real_capacity() const;

  bool is_read() const { return is_read_; }
  bool is_settled() const;  // Nothing in it is expected to change by itself.

 private:
  struct Entry {
    Vm vm;
    InstanceState shown = InstanceState::kRunning;
    std::optional<InstanceState> expected;
    bool is_unproven = false;     // We saw it begin, and have not seen it work.
    bool is_written_off = false;  // It is being deleted, and the capacity has already fallen.

    InstanceState state() const;
  };

  int count(InstanceState state) const;
  int spares() const;
  void write_off_deleting();

  std::map<std::string, Entry> entries_;  // By instance ID, in lower case.
  int capacity_ = 0;
  bool overprovisions_ = false;
  bool is_read_ = false;
};

}  // namespace bellows::azure
