#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/identity.h"

namespace re2 {
class RE2;
}

namespace bellows {

enum class Expander { kLeastWaste, kMostPods, kLeastNodes, kRandom, kPrice, kPriority, kGrpc };

// The grpc expander's answer when these groups were the options. To keep none is to buy nothing.
struct Advice {
  std::vector<GroupId> asked;
  std::vector<GroupId> kept;
};

// "priority,least-waste". Refuses an unknown name, a repeat, and anything after random.
Result<std::vector<Expander>> parse_expanders(std::string_view text);

// The priority expander's ConfigMap: the patterns of group IDs at each priority.
class Priorities {
 public:
  Priorities() = default;
  static Result<Priorities> make(const std::map<std::int64_t, std::vector<std::string>>& patterns);

  // The highest priority that matches.
  std::optional<std::int64_t> of(const GroupId& group) const;
  bool empty() const { return rules_.empty(); }
  std::map<std::int64_t, std::vector<std::string>> patterns() const;  // As given to make().

 private:
  struct Rule {
    std::int64_t priority = 0;
    std::shared_ptr<const re2::RE2> pattern;
  };

  std::vector<Rule> rules_;  // Highest first.
};

}  // namespace bellows
