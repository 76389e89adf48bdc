#pragma once

#include <map>
#include <set>
#include <string>

#include "control/inputs.h"

namespace bellows {

// How much of the cluster can be seen.
class View {
 public:
  void set(Kind kind, Sight sight);

  // Enough to decide anything: pods and nodes are fresh, and every other kind has been tried.
  bool is_usable() const;

  // Enough to remove a node: nothing is stale.
  bool is_whole() const;

  std::set<Kind> forbidden() const;

  // What is lacking and what that costs, or nothing.
  std::string shortcoming() const;

 private:
  bool is(Kind kind, Sight sight) const;

  std::map<Kind, Sight> sights_;  // A kind is absent until it has first been anything but stale.
};

}  // namespace bellows
