#pragma once

#include <map>
#include <optional>

#include "cloud/externalgrpc/plugin.h"

namespace bellows::externalgrpc {

// A plug-in names its GPU label only once it answers, and the core must know one from the start.
// So that label is copied to this one, in the model alone.
inline const Symbol kGpuLabel("bellows/gpu");

// Finds an instance's Node, since a plug-in may go by its name, labels or annotations.
class Nodes {
 public:
  explicit Nodes(NodeReader read) : read_(std::move(read)) {}

  void seen(const Node& node, Instant now);
  void listed(const ProviderId& id, Instant now);
  void forget_old(Instant now);  // Those that have been neither seen nor listed for long.

  // From a fresh read. Nothing if the instance has no Node.
  Task<Result<std::optional<NodeFacts>>> find(ProviderId id);

 private:
  struct Known {
    NodeName name;
    Instant at;
  };

  NodeReader read_;
  std::map<ProviderId, Known> known_;
};

void copy_gpu_label(const Symbol& label, Labels& labels);

NodeTemplate template_of(const Node& node);

}  // namespace bellows::externalgrpc
