#include "daemon/config/live_config.h"

#include "base/text.h"
#include "daemon/config/priorities.h"
#include "daemon/config/rules.h"

namespace bellows {
namespace {

// No text is more likely a mistake than a wish for nothing: a misspelt key, a failed export, or a
// UTF-16 file, which kubectl puts under binaryData.
Result<std::string> text_under(const ConfigData& data, std::string_view key) {
  const auto found = data.find(std::string(key));
  if (found == data.end() || trim(found->second).empty())
    return invalid("it has no UTF-8 text under the data key \"{}\"", key);
  return found->second;
}

// Keeps the problem, and tells of it when it is new.
LiveConfig::Update refuse(std::string& problem, std::string_view config_map, const Error& error,
                          Notice::About about, std::string_view reason) {
  const std::string message =
      fmt::format("ConfigMap {}: {:.300}. The last good version, if any, stays in force",
                  config_map, error.message);
  if (std::exchange(problem, message) == message) return {};
  return {.notice =
              Notice{.about = about, .is_warning = true, .reason = reason, .message = message}};
}

}  // namespace

Result<std::string> rules_text(const std::optional<ConfigData>& data) {
  return data ? text_under(*data, kRulesKey) : "";
}

LiveConfig::Update LiveConfig::rules_seen(const std::optional<ConfigData>& data) {
  const auto text = rules_text(data);
  auto rules = text ? parse_rules(*text) : std::unexpected(text.error());
  if (!rules) {
    return refuse(rules_problem_, kRulesConfigMap, rules.error(), Notice::About::kAutoscaler,
                  "GroupRulesInvalid");
  }
  const bool was_broken = !std::exchange(rules_problem_, "").empty();
  const bool is_new = std::exchange(good_rules_, *text) != *text;
  has_seen_good_rules_ = true;
  if (!is_new && !was_broken) return {};
  Notice notice{.reason = "GroupRulesApplied",
                .message = fmt::format("ConfigMap {}: {} in force", kRulesConfigMap,
                                       counted(std::ssize(*rules), "rule"))};
  return {RulesChanged{*std::move(rules)}, std::move(notice)};
}

LiveConfig::Update LiveConfig::priorities_seen(const std::optional<ConfigData>& data) {
  Result<Priorities> priorities;
  if (data) {
    const auto text = text_under(*data, kPrioritiesKey);
    priorities = text ? parse_priorities(*text) : std::unexpected(text.error());
  }
  if (!priorities) {
    return refuse(priorities_problem_, kPrioritiesConfigMap, priorities.error(),
                  Notice::About::kPriorities, "PriorityConfigMapInvalid");
  }
  priorities_problem_.clear();
  return {.input = *std::move(priorities)};
}

LiveConfig::Update LiveConfig::restore_rules(const std::string& text) {
  if (has_seen_good_rules_) return {};
  auto rules = parse_rules(text);
  if (!rules) {
    return {.notice = Notice{.is_warning = true,
                             .reason = "GroupRulesInvalid",
                             .message = "the stored copy of the last good rules is ignored: " +
                                        rules.error().message}};
  }
  good_rules_ = text;
  return {.input = RulesChanged{*std::move(rules)}};
}

std::vector<std::string> LiveConfig::problems() const {
  std::vector<std::string> all{rules_problem_, priorities_problem_};
  std::erase(all, "");
  return all;
}

}  // namespace bellows
