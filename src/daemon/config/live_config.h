#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control/inputs.h"
#include "control/notice.h"

namespace bellows {

// Both are in --namespace.
inline constexpr std::string_view kRulesConfigMap = "bellows-groups";
inline constexpr std::string_view kPrioritiesConfigMap = "cluster-autoscaler-priority-expander";

// The status ConfigMap's data key for the last rules that were good.
inline constexpr std::string_view kLastGoodRulesKey = "bellows-last-good-rules";

// A ConfigMap's data.
using ConfigData = std::map<std::string, std::string>;

// The text of the rules, which is empty if their ConfigMap is missing.
Result<std::string> rules_text(const std::optional<ConfigData>& data);

// Turns the ConfigMaps that users edit into inputs for the core. A broken edit changes nothing.
class LiveConfig {
 public:
  struct Update {
    std::optional<Input> input;
    std::optional<Notice> notice;
  };

  // With the data as it now is, or none if the ConfigMap does not exist. Repeats do no harm.
  Update rules_seen(const std::optional<ConfigData>& data);
  Update priorities_seen(const std::optional<ConfigData>& data);

  // With what an earlier leader stored under kLastGoodRulesKey, before the first step. It counts
  // only as long as no good rules have been seen.
  Update restore_rules(const std::string& text);

  // To be stored under kLastGoodRulesKey. Empty when there are no rules.
  const std::string& last_good_rules() const { return good_rules_; }

  // What is wrong now, for the status page.
  std::vector<std::string> problems() const;

 private:
  std::string good_rules_;
  bool has_seen_good_rules_ = false;
  std::string rules_problem_;
  std::string priorities_problem_;
};

}  // namespace bellows
