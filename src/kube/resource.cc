#include "kube/resource.h"

#include "net/encoding.h"

namespace bellows {

std::string ApiResource::name() const { return group.empty() ? plural : plural + "." + group; }

std::string ApiPath::url() const {
  std::string path = resource.group.empty() ? "/api" : "/apis";
  const auto descend = [&](std::string_view segment) {
    if (!segment.empty()) path += "/" + url_escape(segment);
  };
  descend(resource.group);
  descend(resource.version);
  descend(ns.empty() ? "" : "namespaces");
  descend(ns);
  descend(resource.plural);
  descend(name);
  descend(subresource);
  return path;
}

std::string ApiPath::rule(std::string_view verbs) const {
  return fmt::format(R"({{apiGroups: ["{}"], resources: [{}{}{}], verbs: [{}]}} in {})",
                     resource.group, resource.plural, subresource.empty() ? "" : "/", subresource,
                     verbs, ns.empty() ? "a ClusterRole" : "a Role of namespace " + ns);
}

}  // namespace bellows
