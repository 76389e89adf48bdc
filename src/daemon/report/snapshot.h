#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "control/autoscaler.h"

namespace bellows {

// The model in the shape of upstream's /snapshotz, with the fields that decisions use. It is taken
// a slice at a time, and the model may change in between.
class Snapshot {
 public:
  explicit Snapshot(const Autoscaler& autoscaler) : autoscaler_(autoscaler) {}

  // The next piece of the JSON text, or nothing after the last.
  std::string next_slice();

 private:
  enum class Part { kStart, kNodes, kWaitingPods, kEnd };

  std::string start();
  std::string describe_nodes();
  std::string describe_waiting_pods();
  void append(std::string& list, const nlohmann::json& item);

  const Autoscaler& autoscaler_;
  Part part_ = Part::kStart;
  std::vector<Uid> left_;  // Of the part's nodes or pods, last first.
  bool has_items_ = false;
  std::optional<Placement> trial_;
};

}  // namespace bellows
