#pragma once

#include <algorithm>
#include <memory>

#include <absl/container/flat_hash_map.h>

namespace bellows {

// Values made on demand. A sweep drops those that nobody holds and nobody has asked for since the
// sweep before, and with them the interned data that their keys kept alive. Growth brings one on.
template <typename Key, typename Value>
class Cache {
 public:
  explicit Cache(std::size_t floor) : floor_(floor), limit_(floor) {}

  template <typename Make, typename Dropped>
  std::shared_ptr<Value> get(const Key& key, Make make, Dropped dropped) {
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      if (entries_.size() >= limit_) sweep(dropped);
      found = entries_.emplace(key, Entry{make()}).first;
    }
    found->second.asked = true;
    return found->second.value;
  }
  template <typename Make>
  std::shared_ptr<Value> get(const Key& key, Make make) {
    return get(key, make, [](Value&) {});
  }

  template <typename Dropped>
  void sweep(Dropped dropped) {
    absl::erase_if(entries_, [&](auto& each) {
      Entry& entry = each.second;
      if (std::exchange(entry.asked, false) || entry.value.use_count() > 1) return false;
      dropped(*entry.value);
      return true;
    });
    // Doubling would never settle, since what was added after the last sweep outlives this one.
    limit_ = entries_.size() + std::max(floor_, entries_.size() / 2);
  }
  void sweep() {
    sweep([](Value&) {});
  }

  // These two go in no particular order.
  template <typename Visit>
  void for_each(Visit visit) {
    for (auto& [key, entry] : entries_) visit(*entry.value);
  }
  template <typename Doomed>
  void erase_if(Doomed doomed) {
    absl::erase_if(entries_, [&](auto& each) { return doomed(*each.second.value); });
  }

 private:
  struct Entry {
    std::shared_ptr<Value> value;
    bool asked = true;
  };

  absl::flat_hash_map<Key, Entry> entries_;
  std::size_t floor_;
  std::size_t limit_;
};

}  // namespace bellows
