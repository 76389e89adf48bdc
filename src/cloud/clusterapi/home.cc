#include "cloud/clusterapi/home.h"

#include <algorithm>

namespace bellows::clusterapi {
namespace {

constexpr std::size_t kMostNodes = 10'000;  // Where Nodes come and go that no Machine made.

}  // namespace

bool Home::note_node(const ProviderId& id) {
  if (cluster_) return false;
  if (nodes_.size() == kMostNodes) nodes_.clear();
  return nodes_.insert(id).second;
}

bool Home::look_in(const Inventory& inventory, const GroupId& id) {
  const Scalable* group = inventory.find_group(id);
  if (nodes_.empty() || group == nullptr || group->cluster.empty()) return false;
  const auto is_node = [this](const ProviderId& each) { return nodes_.contains(each); };
  const auto id_of = [](const Machine* machine) { return machine->instance.provider_id; };
  if (std::ranges::none_of(group->provider_ids, is_node) &&
      std::ranges::none_of(inventory.machines_of(id), is_node, id_of)) {
    return false;
  }
  cluster_.emplace(group->ref.ns, group->cluster);
  nodes_ = {};
  return true;
}

std::string Home::why_foreign(const Scalable& group) const {
  if (!cluster_ || group.cluster.empty() || cluster_ == std::pair(group.ref.ns, group.cluster)) {
    return "";
  }
  return fmt::format(
      "it belongs to Cluster {}/{}, and this cluster's nodes to {}/{}; if it does serve this one, "
      "give its clusterName in a discovery spec",
      group.ref.ns, group.cluster, cluster_->first, cluster_->second);
}

}  // namespace bellows::clusterapi
