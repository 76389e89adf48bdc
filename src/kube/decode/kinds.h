#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/change.h"

namespace bellows {

// Where the API server keeps one kind of object.
struct KindInfo {
  Kind kind = Kind::kPod;
  std::string_view name;      // "ReplicaSet".
  std::string_view group;     // "apps"; empty for the core group.
  std::string_view resource;  // "replicasets".
  bool is_namespaced = true;

  std::string api_version() const;  // "apps/v1".
  std::string path() const;         // "/apis/apps/v1/replicasets": every namespace's objects.
};

std::span<const KindInfo> all_kinds();  // In the order of Kind.
const KindInfo& kind_info(Kind kind);

}  // namespace bellows
