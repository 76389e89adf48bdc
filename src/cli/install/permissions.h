#pragma once

#include <string>
#include <vector>

#include "daemon/daemon.h"

namespace bellows::cli {

// One RBAC rule, for one resource.
struct Permission {
  std::string group;
  std::string resource;  // "pods", or "pods/eviction" for a subresource.
  std::vector<std::string> verbs;
  std::string ns;    // Empty for the whole cluster.
  std::string name;  // Empty for every object.

  std::string rule() const;  // As an entry of a role's `rules`.
};

// The least that the daemon needs in the cluster that it scales.
std::vector<Permission> needed_permissions(const DaemonOptions& options);

}  // namespace bellows::cli
