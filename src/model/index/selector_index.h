#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/labels.h"

namespace bellows {

// Finds the few items whose selectors may match a set of labels, without trying them all. An item
// is filed under the values of one of its In requirements, within its scopes (namespaces, say).
// No scopes means every scope. The selector and scopes must live until the item is removed.
template <typename Item>
class SelectorIndex {
 public:
  using Scopes = std::span<const Symbol>;
  using Requirements = std::span<const Requirement>;

  void file(const Item* item, Scopes scopes, Requirements requirements, bool present) {
    present ? add(item, scopes, requirements) : remove(item, scopes, requirements);
  }

  // Visits every item that matches, once for each time it was added, and some that do not.
  template <typename Visit>
  void candidates(const Symbol& scope, const Labels& labels, Visit visit) const {
    if (buckets_.empty()) return;
    for (const Text where : {&scope.str(), Text()}) {
      for (const Item* item : bucket({where})) visit(*item);
      for (const auto& [key, value] : labels) {
        for (const Item* item : bucket({where, &key.str(), &value.str()})) visit(*item);
      }
    }
  }

 private:
  using Text = const std::string*;     // Interned, so the address stands for it. Null for any.
  using Anchor = std::array<Text, 3>;  // Scope, key and value.

  // Past this, scopes times values could be out of all proportion to the selector's size.
  static constexpr std::size_t kMaxScopes = 16;

  void add(const Item* item, Scopes scopes, Requirements requirements) {
    const Requirement* rarest = nullptr;
    std::size_t least = SIZE_MAX;
    for (const Requirement& each : requirements) {
      if (each.op != Requirement::Operator::kIn) continue;
      std::size_t crowd = 0;
      for (const Anchor& anchor : anchors(scopes, &each)) crowd += bucket(anchor).size();
      if (crowd < least) std::tie(rarest, least) = std::pair(&each, crowd);
    }
    for (const Anchor& anchor : anchors(scopes, rarest)) {
      std::vector<const Item*>& items = buckets_[anchor];
      if (items.empty() || items.back() != item) items.push_back(item);
    }
  }

  void remove(const Item* item, Scopes scopes, Requirements requirements) {
    const auto remove_under = [&](const Requirement* requirement) {
      for (const Anchor& anchor : anchors(scopes, requirement)) {
        const auto found = buckets_.find(anchor);
        if (found == buckets_.end()) continue;
        std::erase(found->second, item);
        if (found->second.empty()) buckets_.erase(found);
      }
    };
    remove_under(nullptr);
    for (const Requirement& each : requirements) {
      if (each.op == Requirement::Operator::kIn) remove_under(&each);
    }
  }

  static std::vector<Anchor> anchors(Scopes scopes, const Requirement* requirement) {
    std::vector<Anchor> all;
    const auto add_within = [&](Text scope) {
      if (requirement == nullptr) return all.push_back({scope});
      for (const Symbol& value : requirement->values) {
        all.push_back({scope, &requirement->key.str(), &value.str()});
      }
    };
    if (scopes.empty() || scopes.size() > kMaxScopes) {
      add_within(nullptr);
    } else {
      for (const Symbol& scope : scopes) add_within(&scope.str());
    }
    return all;
  }

  std::span<const Item* const> bucket(const Anchor& anchor) const {
    const auto found = buckets_.find(anchor);
    if (found == buckets_.end()) return {};
    return found->second;
  }

  absl::flat_hash_map<Anchor, std::vector<const Item*>> buckets_;
};

}  // namespace bellows
