#pragma once

#include <set>
#include <string>
#include <string_view>

#include <spdlog/spdlog.h>

#include "model/node.h"

namespace bellows {

// Whether the ID, in lower case, is somebody else's and not a misspelling of this cloud's.
inline bool is_foreign(std::string_view id, std::string_view cloud) {
  return id.contains("://") && !id.starts_with(cloud);
}

// Names each Node with a malformed provider ID once.
class MalformedIds {
 public:
  explicit MalformedIds(std::string_view form) : form_(form) {}

  void report(const Node& node) {
    if (named_.size() >= kMostNamed || !named_.insert(node.name.str()).second) return;
    spdlog::warn("Node {} has the provider ID {:?}, which is not {}", node.name,
                 node.provider_id.str(), form_);
  }

 private:
  static constexpr std::size_t kMostNamed = 1000;

  std::string form_;
  std::set<std::string> named_;
};

}  // namespace bellows
