#include "cloud/azure/kinship.h"

#include "base/text.h"

namespace bellows::azure {
namespace {

constexpr std::string_view kClusterTag = "resourceNameSuffix";

}  // namespace

void Kinship::listed(const std::vector<Definition>& definitions) {
  clusters_.clear();
  for (const Definition& definition : definitions) {
    std::string cluster = tag_value(definition.tags, kClusterTag);
    if (!cluster.empty()) clusters_["azure://" + lower(definition.id)] = std::move(cluster);
  }
}

bool Kinship::note_node(const ProviderId& id) {
  const std::string& text = id.str();
  return text.contains("/virtualmachinescalesets/") &&
         with_nodes_.insert(text.substr(0, text.rfind("/virtualmachines/"))).second;
}

std::string Kinship::why_foreign(const Definition& definition) const {
  const std::string theirs = tag_value(definition.tags, kClusterTag);
  std::string why;
  for (const auto& [set, ours] : clusters_) {
    if (!with_nodes_.contains(set)) continue;
    // A Windows pool carries only the first five digits.
    if (ours.starts_with(theirs) || theirs.starts_with(ours)) return "";
    why = fmt::format("it is another cluster's: its tag {} is {}, and this cluster's is {}",
                      kClusterTag, theirs, ours);
  }
  return why;
}

}  // namespace bellows::azure
