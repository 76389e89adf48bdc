#include "control/groups/directory.h"

#include <algorithm>

namespace bellows {

void Directory::enter(TrackedGroup& group) {
  Entries& entries = entries_[group.id()];
  release_nodes(group, entries);
  drop_keys(group, entries, false);
  for (const Member& member : group.census.members()) {
    const Instance& instance = member.instance;
    for (const Symbol& key : {Symbol(instance.provider_id), Symbol(instance.node)}) {
      if (key.empty()) continue;
      Owner& owner = owners_[key];
      if (owner.group != &group) entries.keys.push_back(key);
      owner = {&group, instance.id};
    }
    if (!member.node) continue;
    entries.nodes.push_back(*member.node);
    holders_[index_of(*member.node)].push_back(&group);
    strays_.set(*member.node, false);
  }
}

void Directory::withdraw(const TrackedGroup& group) {
  auto entries = entries_.extract(group.id());
  if (!entries) return;
  release_nodes(group, entries.mapped());
  drop_keys(group, entries.mapped(), true);
}

void Directory::release_nodes(const TrackedGroup& group, Entries& entries) {
  for (const NodeId id : entries.nodes) {
    auto& holders = holders_[index_of(id)];
    holders.erase(std::ranges::find(holders, &group));
    check_stray(id);
  }
  entries.nodes.clear();
}

void Directory::drop_keys(const TrackedGroup& group, Entries& entries, bool all) {
  std::erase_if(entries.keys, [&](const Symbol& key) {
    const auto found = owners_.find(key);
    if (found == owners_.end() || found->second.group != &group) return true;
    const bool is_dead = all || (group.census.find(found->second.instance) == nullptr &&
                                 !cluster_.find_node(ProviderId(key)));
    if (is_dead) owners_.erase(found);
    return is_dead;
  });
}

void Directory::check_stray(NodeId id) {
  strays_.set(id, holders_[index_of(id)].empty() && cluster_.placement().contains(id));
}

absl::InlinedVector<TrackedGroup*, 4> Directory::node_changed(NodeId id, const Node& node) {
  holders_.resize(std::max(holders_.size(), index_of(id) + 1));
  check_stray(id);
  const auto& holders = holders_[index_of(id)];
  absl::InlinedVector<TrackedGroup*, 4> groups(holders.begin(), holders.end());
  for (const Symbol& key : {Symbol(node.provider_id), Symbol(node.name)}) {
    if (const auto found = owners_.find(key); found != owners_.end()) {
      groups.push_back(found->second.group);
    }
  }
  return groups;
}

Membership Directory::membership(NodeId id) const {
  const auto under = [&](const Symbol& key) {
    const auto found = owners_.find(key);
    if (found == owners_.end()) return Membership();
    const auto& [group, instance] = found->second;
    const Member* member = group->census.find(instance);
    return member != nullptr && member->node == id ? Membership{group, member} : Membership();
  };
  const Node& node = cluster_.placement().node(id);
  if (const Membership by_provider_id = under(node.provider_id)) return by_provider_id;
  if (const Membership by_name = under(node.name)) return by_name;
  // Another group listed its machine too, and has dropped it.
  if (index_of(id) >= holders_.size() || holders_[index_of(id)].empty()) return {};
  TrackedGroup* holder = holders_[index_of(id)].front();
  const auto& members = holder->census.members();
  const auto member = std::ranges::find(members, std::optional(id), &Member::node);
  return member != members.end() ? Membership{holder, &*member} : Membership();
}

const TrackedGroup* Directory::owner(const Node& node) const {
  return value_under(owners_, node.provider_id).group;
}

}  // namespace bellows
