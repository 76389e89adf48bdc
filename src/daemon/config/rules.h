#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "control/settings.h"

namespace bellows {

// The data key of the bellows-groups ConfigMap. docs/settings.md describes its text.
inline constexpr std::string_view kRulesKey = "rules";

// Checks every value. Errors name the line.
Result<std::vector<GroupRule>> parse_rules(const std::string& text);

// A key as people spell it, reduced to how tags spell it: Scale-Down_Mode is scaledownmode.
std::string plain_key(std::string_view key);

// The text with these settings in force for one group, and all else as it was, comments too.
Result<std::string> edit_rules(const std::string& text, const std::string& group,
                               const std::map<std::string, std::string>& settings);

}  // namespace bellows
