#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <absl/container/node_hash_map.h>

namespace bellows {

// A handle to the one shared copy of an immutable value, which goes with its last handle.
// Copying, comparing and hashing cost a word. The default handle holds T{}.
//
// Not thread-safe: all handles of a process belong to one thread. The hash is of an address, so
// nothing may iterate a hash table keyed on it to reach a decision.
template <typename T>
class Interned {
 public:
  Interned() = default;
  explicit Interned(T value) {
    if (value == blank()) return;
    const auto found = pool().find(value);
    hold(&*(found != pool().end() ? found : pool().emplace(T(std::move(value)), 0).first));
  }
  Interned(const Interned& other) { hold(other.entry_); }
  Interned(Interned&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Interned& operator=(Interned other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Interned() {
    if (entry_ != nullptr && --entry_->second == 0) forget(entry_->first);
  }

  // Interns whatever the pool can look up without first building a T.
  template <typename Key>
  static Interned from_key(const Key& key) {
    const auto found = pool().find(key);
    if (found == pool().end()) return Interned(T(key));
    Interned handle;
    handle.hold(&*found);
    return handle;
  }

  const T& operator*() const { return entry_ != nullptr ? entry_->first : blank(); }
  const T* operator->() const { return &**this; }
  bool empty() const { return entry_ == nullptr; }

  // Lets a cache drop the entries that only it still holds.
  std::uint32_t use_count() const { return entry_ != nullptr ? entry_->second : 0; }
  static std::size_t pool_size() { return pool().size(); }

  bool operator==(const Interned&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Interned& handle) {
    return H::combine(std::move(state), handle.entry_);
  }

 private:
  using Entry = std::pair<const T, std::uint32_t>;
  using Pool = absl::node_hash_map<T, std::uint32_t>;

  // Never destroyed, so that static handles may outlive it in any order.
  template <typename Object>
  union Immortal {
    Immortal() : object() {}
    ~Immortal() {}
    Object object;
  };

  static Pool& pool() {
    static Immortal<Pool> instance;
    return instance.object;
  }
  static const T& blank() {
    static const Immortal<T> instance;
    return instance.object;
  }
  [[gnu::noinline]] static void forget(const T& value) { pool().erase(pool().find(value)); }
  void hold(Entry* entry) {
    entry_ = entry;
    if (entry_ != nullptr) ++entry_->second;
  }

  Entry* entry_ = nullptr;
};

// Debian's Abseil hashes only an optional of its own.
template <typename H, typename T>
H AbslHashValue(H state, const std::optional<T>& value) {
  if (value) state = H::combine(std::move(state), *value);
  return H::combine(std::move(state), value.has_value());
}

// Gives a struct equality over all its fields and a hash over the named ones, as interning needs.
#define BELLOWS_VALUE(Type, ...)                        \
  bool operator==(const Type&) const = default;         \
  template <typename H>                                 \
  H hash_fields(H state) const {                        \
    return H::combine(std::move(state), __VA_ARGS__);   \
  }                                                     \
  template <typename H>                                 \
  friend H AbslHashValue(H state, const Type& hashed) { \
    return hashed.hash_fields(std::move(state));        \
  }

}  // namespace bellows
