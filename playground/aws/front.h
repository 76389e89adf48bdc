#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "playground/aws/moto.h"
#include "playground/emulation/guests.h"
#include "playground/emulation/listener.h"

namespace bellows::playground {

inline const std::string kStockOut =
    "We currently do not have sufficient m5.xlarge capacity in the Availability Zone you requested "
    "(us-east-1a). Launching EC2 instance failed.";

struct AutoScalingGroup {
  std::string name;
  std::string type = "m5.xlarge";
  int size = 0;
  int min = 0;
  int max = 10;
  emulation::Fields tags = {{"k8s.io/cluster-autoscaler/enabled", "true"}};
  emulation::Fields launch_data;  // More of its launch template: {"UserData", "..."}.
  emulation::Fields policy;  // Of a mixed-instances policy, from "LaunchTemplate.Overrides" on.
  emulation::Fields more;    // More parameters of CreateAutoScalingGroup.
  emulation::Machine kubelet = {.capacity = {{"cpu", "4"}, {"memory", "15Gi"}}};
};

emulation::Reply aws_error(int status, std::string_view code, std::string_view message = "");

// Stands before moto, and adds what it lacks: a limited stock with failed activities, a group's
// bounds, faults, and machines that boot. It takes its groups with it when it goes.
class AwsFront {
 public:
  using Fields = emulation::Fields;
  using Reply = emulation::Reply;

  explicit AwsFront(emulation::Guests* guests = nullptr);
  ~AwsFront();

  Environment environment() const;  // With keys.

  void add(const AutoScalingGroup& group);
  void remove(const std::string& name);
  void resize(const std::string& name, int desired);

  // So many more launches work, and the rest fail with this message. With none they just hang.
  void set_stock(const std::string& name, int stock, std::string message = kStockOut);

  // Answers every call of this action, until it is replaced by null. `usual` does what the call
  // asks.
  using Fault = std::function<Reply(const std::function<Reply()>& usual)>;
  void intercept(const std::string& action, Fault fault);

  int desired(const std::string& name);
  Fields machines(const std::string& name);  // Each instance's ID and provider ID.
  std::vector<Fields> calls(const std::string& action = "");

  // How many machines AWS was left to choose and terminate.
  int chosen_by_aws();

  Moto& moto = Moto::shared();

 private:
  struct State {
    AutoScalingGroup group;
    int stock = INT32_MAX;
    std::string message;
    int unfilled = 0;
    std::string activities;
    Fields machines;
  };

  Reply handle(const emulation::Request& request);
  Reply serve(const emulation::Request& request, const Fields& form);
  Reply set_desired(State& state, int desired);
  Reply terminate(const emulation::Request& request, const std::string& instance);
  Reply with_unfilled(Reply listing);
  void read_machines(State& state);

  emulation::Guests* guests_;
  std::recursive_mutex mutex_;
  std::map<std::string, State> groups_;
  std::map<std::string, Fault> faults_;
  std::vector<Fields> calls_;
  int chosen_by_aws_ = 0;
  emulation::Listener listener_;
};

}  // namespace bellows::playground
