#pragma once

#include <string>
#include <vector>

#include "cloud/common/node_specs.h"
#include "cloud/common/template_tags.h"

namespace bellows::aws {

// Which groups --nodes and --node-group-auto-discovery ask for. A group needs every tag of one
// spec.
class Discovery {
 public:
  // A malformed spec becomes a fault, unless no usable one is left.
  static Result<Discovery> parse(const std::vector<std::string>& nodes,
                                 const std::vector<std::string>& specs);

  // From the group's ID and tags: its selection, its bounds, and a problem for a near miss.
  void select(Group& group) const;

  const NamedGroups& named() const { return named_; }
  const SpecFaults& faults() const { return faults_; }

 private:
  NamedGroups named_;
  SpecFaults faults_;
  std::vector<Tags> specs_;  // An empty value asks only that the tag be there.
};

}  // namespace bellows::aws
