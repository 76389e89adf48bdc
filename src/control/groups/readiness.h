#pragma once

#include <string>

#include "control/options.h"
#include "model/node.h"

namespace bellows {

// It stands for a service that runs pods, and has no machine.
inline bool is_virtual(const Node& node) {
  static const Symbol kTypeLabel("type");
  return node.labels.get(kTypeLabel) == "virtual-kubelet";
}

// Whether the node has some of each of these extended resources.
bool offers_each(const Node& node, const Resources& expected);

// Whether a node can take the pods that it was bought for, and which taints only come and go.
class Readiness {
 public:
  Readiness(ForecastOptions options, Symbol gpu_label);

  bool is_usable(const Node& node) const;
  bool only_lacks_gpu(const Node& node) const;

  // A taint that says nothing about the group's next node.
  bool is_passing(const Taint& taint) const;

  // The type label of the metric that counts taints.
  std::string taint_type(const Taint& taint) const;

 private:
  bool has_started(const Node& node) const;
  bool lacks_gpu(const Node& node) const;
  bool is_startup(const Taint& taint) const;
  bool is_status(const Taint& taint) const;

  ForecastOptions options_;
  Symbol gpu_label_;
};

}  // namespace bellows
