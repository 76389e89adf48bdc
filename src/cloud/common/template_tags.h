#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/group.h"

namespace bellows {

using Tags = std::map<std::string, std::string>;

Result<> check_label(std::string_view key, std::string_view value);
Result<> add_label(NodeTemplate& node, std::string_view key, std::string_view value);

// "key=value:Effect" or "key:Effect".
Result<Taint> parse_taint(std::string_view text);
void add_taint(NodeTemplate& node, const Taint& taint);  // In place of one with its key and effect.

// Declaring less than the machine has leaves its capacity as it is; 0 takes the resource away.
Result<> declare_resource(NodeTemplate& node, std::string_view name, std::string_view quantity);

// How a cloud spells the tags under k8s.io/cluster-autoscaler/node-template/.
struct TagSpelling {
  std::string_view prefix;  // It ends with the character that stands for a slash.

  // If keys are escaped: the key that is meant, and a reminder for when that is no valid key.
  std::string (*unescape)(std::string_view key, bool is_resource) = nullptr;
  std::string_view reminder;
};

// Applies the label, taint and resource tags, and returns a problem for each that it cannot.
std::vector<std::string> apply_template_tags(const Tags& tags, const TagSpelling& spelling,
                                             NodeTemplate& node);

}  // namespace bellows
