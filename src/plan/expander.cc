#include "plan/expander.h"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "base/text.h"

namespace bellows {
namespace {

// In the order of the enumeration.
constexpr std::array<std::string_view, 7> kNames = {
    "least-waste", "most-pods", "least-nodes", "random", "price", "priority", "grpc"};

}  // namespace

Result<std::vector<Expander>> parse_expanders(std::string_view text) {
  std::vector<Expander> chain;
  if (trim(text).empty()) return chain;
  for (const std::string_view part : split(text, ',')) {
    const std::string name = lower(trim(part));
    const auto* const found = std::ranges::find(kNames, name);
    if (found == kNames.end()) {
      return invalid("unknown expander \"{}\"; did you mean \"{}\"?", name, nearest(name, kNames));
    }
    const auto expander = static_cast<Expander>(found - kNames.begin());
    if (std::ranges::count(chain, expander) > 0) {
      return invalid("expander \"{}\" is named twice", name);
    }
    if (!chain.empty() && chain.back() == Expander::kRandom) {
      return invalid("expander \"{}\" follows \"random\", which leaves nothing to choose", name);
    }
    chain.push_back(expander);
  }
  return chain;
}

Result<Priorities> Priorities::make(
    const std::map<std::int64_t, std::vector<std::string>>& patterns) {
  Priorities priorities;
  for (const auto& [priority, texts] : patterns) {
    for (const std::string& text : texts) {
      auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
      if (!pattern->ok()) {
        return invalid("priority {}: \"{}\" is not a regular expression: {}", priority, text,
                       pattern->error());
      }
      priorities.rules_.push_back({priority, std::move(pattern)});
    }
  }
  std::ranges::reverse(priorities.rules_);
  return priorities;
}

std::map<std::int64_t, std::vector<std::string>> Priorities::patterns() const {
  std::map<std::int64_t, std::vector<std::string>> texts;
  for (const Rule& rule : rules_) {
    std::vector<std::string>& same = texts[rule.priority];
    same.insert(same.begin(), rule.pattern->pattern());
  }
  return texts;
}

std::optional<std::int64_t> Priorities::of(const GroupId& group) const {
  for (const Rule& rule : rules_) {
    if (RE2::PartialMatch(group.str(), *rule.pattern)) return rule.priority;
  }
  return std::nullopt;
}

}  // namespace bellows
