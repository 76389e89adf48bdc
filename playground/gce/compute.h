#pragma once

#include <functional>
#include <map>

#include "playground/emulation/timeline.h"
#include "playground/gce/resources.h"

namespace bellows::gcp {

struct MachineShape {
  int cpus = 0;
  int memory_mib = 0;
};
std::optional<MachineShape> shape_of(std::string_view machine_type);

struct GroupState {
  GroupSpec spec;  // Its size is the target.
  std::map<std::string, Vm> vms;
  Trouble trouble;
  int template_version = 1;

  std::string template_name() const;
};

struct Operation {
  std::string name;
  std::string type;
  std::string zone;
  std::string group;
  bool is_done = false;
  std::optional<Failure> failure;
};

// The groups and their machines. Everything here needs the timeline's lock.
class Compute {
 public:
  using Effect = std::function<std::optional<Failure>(GroupState&)>;

  Compute(const Options& options, emulation::Timeline& timeline)
      : options_(options), timeline_(timeline) {}

  void add_group(GroupSpec spec);  // Its first machines run at once.
  void remove_group(const std::string& name);

  // The same request ID gets the same operation.
  const Operation& operate(const GroupState& group, std::string type, const std::string& request_id,
                           Effect effect);

  std::optional<Failure> create(GroupState& group, const std::vector<std::string>& names);
  std::optional<Failure> remove(GroupState& group, const std::vector<std::string>& names,
                                bool skips_strangers);
  void resize(GroupState& group, int size);
  void attempt_again(GroupState& group);
  void preempt(GroupState& group, const std::string& name);

  std::map<std::string, GroupState> groups;
  std::map<std::string, Operation> operations;
  int picked_victims = 0;  // Instances that a resize chose to delete.

 private:
  std::string new_name(const GroupState& group);
  void later(Duration wait, const GroupState& group, const std::string& name,
             std::function<void(GroupState&, Vm&)> step);
  void attempt(GroupState& group, const std::string& name);
  void boot(const GroupState& group, Vm& vm);
  void tell(void (emulation::Guests::*news)(const emulation::Machine&), const GroupState& group,
            const Vm& vm);

  const Options& options_;
  emulation::Timeline& timeline_;
  std::map<std::string, std::string> operation_of_request_;
  int names_given_ = 0;
};

}  // namespace bellows::gcp
