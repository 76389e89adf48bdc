#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "cloud/azure/tags.h"
#include "cloud/common/node_specs.h"
#include "model/group.h"

namespace bellows::azure {

// Which groups --nodes and --node-group-auto-discovery ask for.
class Discovery {
 public:
  static Result<Discovery> parse(const std::vector<std::string>& nodes,
                                 const std::vector<std::string>& specs);

  // From the group's ID and tags: its selection, its bounds, and a problem for a near miss.
  void select(Group& group) const;

  const NamedGroups& named() const { return named_; }

 private:
  Result<> add_labels(std::string_view spec);
  void select_by_tags(Group& group) const;

  NamedGroups named_;
  std::vector<std::pair<std::string, std::string>> wanted_;  // Of all the specs.
  Bounds defaults_;
  bool has_empty_spec_ = false;  // One of bounds alone, which nothing matches.
};

}  // namespace bellows::azure
