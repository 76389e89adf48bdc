#pragma once

#include "playground/cluster/api.h"
#include "playground/host/bellows.h"

namespace bellows::playground {

inline const Path kSource = BELLOWS_SOURCE_DIR;
inline const Path kDefinitions = kSource / "../shared/data/azure/cluster-definitions";

// For the tools that keep a cache there.
inline Environment with_home(const TempFolder& folder) {
  return {{"HOME", folder.path().string()}};
}

inline Finished render_chart(const Json& values, const std::string& ns = "kube-system") {
  const TempFolder folder;
  return run({find_tool("helm"),
              {"template", "bellows", kSource / "deploy/chart", "--namespace=" + ns,
               "--set=image=bellows:test", "--values", folder.write("values", to_text(values))},
              with_home(folder)});
}

inline Finished run_addon(const Json& definition, const Arguments& more = {},
                          Environment environment = {}) {
  const TempFolder folder;
  Arguments arguments{"addon", folder.write("cluster.json", to_text(definition)),
                      "--subscription-id=s", "--tenant-id=t", "--resource-group=g"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run({bellows_binary(), arguments, std::move(environment)});
}

// The first of its kind, or null.
inline Json object_in(const Finished& printed, std::string_view kind) {
  for (const Json& object : parse_manifests(printed.output)) {
    if (text_at(object, {"kind"}) == kind) return object;
  }
  return {};
}

inline Json container_of(const Json& deployment) {
  return value_at(deployment, {"spec", "template", "spec", "containers"}).at(0);
}

inline Json& addons_of(Json& definition) {
  return place_at(definition, {"properties", "orchestratorProfile", "kubernetesConfig", "addons"});
}

}  // namespace bellows::playground
