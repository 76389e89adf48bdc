#include "cloud/azure/tags.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"

namespace bellows::azure {
namespace {

constexpr std::string_view kAksPoolTag = "aks-managed-poolName";

// Azure allows no slash in a tag's name.
std::string unescape(std::string_view key, bool is_resource) {
  return absl::StrReplaceAll(to_absl(key), {{"_", "/"}, {"~2", is_resource ? "/" : "_"}});
}

}  // namespace

std::string tag_value(const Tags& tags, std::string_view name) {
  const std::string wanted = lower(name);
  for (const auto& [key, value] : tags) {
    if (key.size() == wanted.size() && lower(key) == wanted) return value;
  }
  return "";
}

std::string pool_name(const Tags& tags) {
  return tag_value(tags, is_aks_managed(tags) ? kAksPoolTag : "poolName");
}

bool is_aks_managed(const Tags& tags) { return !tag_value(tags, kAksPoolTag).empty(); }

Labels plain_tag_labels(const Tags& tags) {
  Labels labels;
  for (const auto& [name, value] : tags) {
    const bool is_reserved = name == "min" || name == "max" || name.starts_with("aks-managed-") ||
                             name.contains(kTemplatePrefix);
    if (!is_reserved && check_label(name, value)) labels.set(Symbol(name), Symbol(value));
  }
  return labels;
}

std::vector<std::string> apply_template_tags(const Tags& tags, NodeTemplate& node) {
  return apply_template_tags(
      tags, {kTemplatePrefix, unescape, "in a tag's name, _ stands for / and ~2 for _"}, node);
}

}  // namespace bellows::azure
