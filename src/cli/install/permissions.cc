#include "cli/install/permissions.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "daemon/config/live_config.h"
#include "daemon/config/yaml.h"
#include "kube/decode/kinds.h"

namespace bellows::cli {

std::string Permission::rule() const {
  return fmt::format("{{apiGroups: [{}], resources: [{}], {}verbs: [{}]}}", yaml_scalar(group),
                     resource,
                     name.empty() ? "" : fmt::format("resourceNames: [{}], ", yaml_scalar(name)),
                     fmt::join(verbs, ", "));
}

std::vector<Permission> needed_permissions(const DaemonOptions& options) {
  std::vector<Permission> needed;
  for (const KindInfo& kind : all_kinds()) {
    needed.push_back({std::string(kind.group), std::string(kind.resource), {"list", "watch"}});
  }
  const bool writes = !options.core.dry_run;
  if (writes) {
    needed.push_back({"", "nodes", {"get", "update"}});
    needed.push_back({"", "pods", {"get"}});
    needed.push_back({"", "pods/eviction", {"create"}});
    needed.push_back({"", "events", {"create"}});
  }

  const std::string& ns = options.ns;
  needed.push_back({"", "configmaps", {"get", "list", "watch"}, ns, std::string(kRulesConfigMap)});
  if (std::ranges::count(options.core.scale_up.purchase.expanders, Expander::kPriority) > 0) {
    needed.push_back({"", "configmaps", {"list", "watch"}, ns, std::string(kPrioritiesConfigMap)});
  }

  if (!writes) {
    if (options.write_status)
      needed.push_back({"", "configmaps", {"get"}, ns, options.status_name});
    return needed;
  }

  // RBAC cannot limit a creation to a name.
  const auto keep = [&](const char* group, const char* resource, const std::string& name) {
    needed.push_back({group, resource, {"create"}, ns});
    needed.push_back({group, resource, {"get", "update"}, ns, name});
  };
  if (options.write_status) keep("", "configmaps", options.status_name);
  if (options.leader_elect) keep("coordination.k8s.io", "leases", options.lease.name);
  return needed;
}

}  // namespace bellows::cli
