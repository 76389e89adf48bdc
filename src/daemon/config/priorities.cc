#include "daemon/config/priorities.h"

#include "base/text.h"
#include "daemon/config/patterns.h"
#include "daemon/config/yaml.h"

namespace bellows {

Result<Priorities> parse_priorities(const std::string& text) {
  constexpr std::size_t kMaxPatterns = 5000;  // Aliases make many from little text.

  const auto root = parse_config_yaml(text);
  if (!root) return std::unexpected(root.error());
  if (!root->IsMap()) return invalid("expected a map of priorities, such as 10: [\".*\"]");

  std::map<std::int64_t, std::vector<std::string>> patterns;
  std::size_t count = 0;
  PatternCheck check;
  for (const auto& entry : *root) {
    const YAML::Node& key = entry.first;
    const auto priority = parse_integer(trim(key.Scalar()));
    if (!priority) return invalid_at(key, "{}", priority.error().message);
    if (!entry.second.IsSequence() && !entry.second.IsNull()) {
      return invalid_at(key, "priority {} needs a list of patterns", *priority);
    }
    for (const YAML::Node& item : entry.second) {
      if (++count > kMaxPatterns) return invalid_at(key, "more than {} patterns", kMaxPatterns);
      if (!item.IsScalar()) return invalid_at(key, "a pattern must be text; try quoting it");
      if (const Result<> admitted = check.admit(item.Scalar()); !admitted) {
        return invalid_at(item, "{}", admitted.error().message);
      }
      patterns[*priority].push_back(item.Scalar());
    }
  }
  return Priorities::make(patterns);
}

}  // namespace bellows
