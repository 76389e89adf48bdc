#pragma once

#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "model/identity.h"

namespace bellows {

// API objects of one kind, by name and by UID. Each stays at one address until it is replaced.
// `index(object, present)` hears of each just after it comes and just before it goes.
template <typename Object>
class Catalog {
 public:
  const Object* find(const ScopedName& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &found->second;
  }

  // These return whether anything differs.
  template <typename Index>
  bool put(Object object, Index index) {
    ScopedName name = object.ref.scoped_name();
    if (const Object* old = find(name)) {
      if (*old == object) return false;
      erase(old->ref.uid, index);
    }
    erase(object.ref.uid, index);
    names_.emplace(object.ref.uid, name);
    index(by_name_.emplace(std::move(name), std::move(object)).first->second, true);
    return true;
  }
  template <typename Index>
  bool erase(Uid uid, Index index) {
    const auto name = names_.extract(uid);
    if (!name) return false;
    index(*find(name.mapped()), false);
    by_name_.erase(name.mapped());
    return true;
  }

 private:
  absl::node_hash_map<ScopedName, Object> by_name_;
  absl::flat_hash_map<Uid, ScopedName> names_;
};

// Keeps `item` in, or out of, the list under `key`. A list goes with its last item.
template <typename Lists, typename Item>
void list_under(Lists& lists, const typename Lists::key_type& key, const Item& item, bool present) {
  auto& list = lists[key];
  if (present) {
    list.push_back(item);
  } else if (const auto found = std::ranges::find(list, item); found != list.end()) {
    list.erase(found);
  }
  if (list.empty()) lists.erase(key);
}

// The value under `key`, or an empty one.
template <typename Map>
const typename Map::mapped_type& value_under(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type empty{};
  const auto found = map.find(key);
  return found == map.end() ? empty : found->second;
}

}  // namespace bellows
