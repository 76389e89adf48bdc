#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/result.h"
#include "base/symbol.h"

namespace bellows {

// An API object's UUID.
struct Uid {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Result<Uid> parse(std::string_view text);
  std::string text() const;

  BELLOWS_VALUE(Uid, high, low)
  auto operator<=>(const Uid&) const = default;
};

// An object's name within its kind.
struct ScopedName {
  Symbol ns;
  Symbol name;

  BELLOWS_VALUE(ScopedName, ns, name)
  auto operator<=>(const ScopedName&) const = default;
};

// Enough to address one API object, and to tell it from a later one of the same name.
struct ObjectRef {
  Uid uid;
  Symbol ns;  // Empty for a cluster-scoped object.
  std::string name;

  ScopedName scoped_name() const { return {ns, Symbol(name)}; }
  std::string text() const { return ns.empty() ? name : fmt::format("{}/{}", ns, name); }
  bool operator==(const ObjectRef&) const = default;
};

using NodeName = Name<struct NodeNameTag>;
using GroupId = Name<struct GroupIdTag>;

// The provider's handle for one machine, unique within its group.
using InstanceId = Name<struct InstanceIdTag>;

// A provider ID in the provider's one canonical spelling. It ties a Node to its instance.
using ProviderId = Name<struct ProviderIdTag>;

}  // namespace bellows
