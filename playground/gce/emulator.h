#pragma once

#include <functional>
#include <memory>

#include "playground/gce/resources.h"

namespace bellows::gcp {

// Compute Engine's managed instance groups for one project, with a metadata server and Google's
// services for tokens, on one loopback port. Any thread may call any method. Naming a group or an
// instance that does not exist throws std::out_of_range.
class Emulator {
 public:
  explicit Emulator(Options options = {});
  ~Emulator();

  std::string url() const;  // "http://127.0.0.1:<port>".

  // The variables that point an autoscaler here and nowhere else.
  Fields environment() const;

  // The project's owner at work. None of this shows in calls().
  std::string add_group(GroupSpec group);  // Returns its URL. Its first machines run at once.
  void remove_group(const std::string& name);
  void edit_group(const std::string& name, const std::function<void(GroupSpec&)>& edit);
  void resize(const std::string& name, int size);
  void suspend(const std::string& group, const std::string& instance);

  // Google at work.
  void set_trouble(const std::string& group, Trouble trouble);
  void preempt(const std::string& group, const std::string& instance);
  void set_timing(Timing timing);
  void settle();  // Ends all that is under way.
  void revoke_tokens();
  void inject(Fault fault);
  void clear_faults();

  GroupSpec group(const std::string& name) const;
  std::vector<Vm> vms(const std::string& group) const;
  int picked_victims() const;  // Instances that were deleted by a lower size, not by name.
  std::vector<Call> calls(std::string_view method_suffix = "") const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows::gcp
