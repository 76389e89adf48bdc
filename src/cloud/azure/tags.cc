#include "cloud/azure/tags.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "kube/decode/common.h"

namespace bellows::azure {
namespace {

constexpr std::string_view kAksPoolTag = "aks-managed-poolName";

Result<> check_label(std::string_view key, std::string_view value) {
  if (!is_label_key(key)) {
    return invalid("\"{}\" is not a valid key (in a tag's name, _ stands for / and ~2 for _)", key);
  }
  if (!is_label_value(value)) return invalid("\"{}\" is not a valid label value", value);
  return {};
}

// Azure allows no slash in a tag's name.
std::string unescape(std::string_view key, absl::string_view tilde_two = "_") {
  return absl::StrReplaceAll(to_absl(key), {{"_", "/"}, {"~2", tilde_two}});
}

Result<> apply_template_tag(std::string_view name, std::string_view value, NodeTemplate& node) {
  const std::string_view kind = name.substr(0, name.find('_') + 1);
  const std::string_view key = name.substr(kind.size());
  if (kind == "label_") {
    if (auto valid = check_label(unescape(key), value); !valid) return valid;
    node.labels.set(Symbol(unescape(key)), Symbol(value));
  } else if (kind == "taint_") {
    const auto taint = parse_taint(fmt::format("{}={}", unescape(key), value));
    if (!taint) return std::unexpected(taint.error());
    add_taint(node, *taint);
  } else if (kind == "resources_") {
    const Symbol resource(unescape(key, "/"));
    if (auto valid = check_label(resource.str(), ""); !valid) return valid;
    const auto amount = Quantity::parse(value);
    if (!amount) return std::unexpected(amount.error());
    if (amount->milli() < 0) return invalid("\"{}\" is negative", value);
    node.declared.set(resource, *amount);
    // Declaring less than the machine has leaves its capacity as it is; 0 takes the resource away.
    const std::int64_t declared = node.declared.get(resource);
    if (declared == 0 || declared > node.capacity.get(resource))
      node.capacity.set(resource, declared);
  } else if (kind != "autoscaling-options_") {
    return invalid("expected label_, taint_, resources_ or autoscaling-options_ after {}",
                   kTemplatePrefix);
  }
  return {};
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

Result<Taint> parse_taint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto effect = parse_effect(trim(text.substr(colon + 1)));
  if (colon == std::string_view::npos || !effect) {
    return invalid("\"{}\" does not end in :NoSchedule, :PreferNoSchedule or :NoExecute", text);
  }
  const std::string_view pair = text.substr(0, colon);
  const std::string_view key = pair.substr(0, pair.find('='));
  const std::string_view value = trim(pair.substr(std::min(key.size() + 1, pair.size())));
  if (auto valid = check_label(key, value); !valid) return std::unexpected(valid.error());
  return Taint{Symbol(key), Symbol(value), *effect};
}

void add_taint(NodeTemplate& node, const Taint& taint) {
  std::erase_if(node.taints, [&](const Taint& old) {
    return old.key == taint.key && old.effect == taint.effect;
  });
  node.taints.push_back(taint);
}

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
  std::vector<std::string> problems;
  for (const auto& [name, value] : tags) {
    const std::size_t start = lower(name).find(kTemplatePrefix);
    if (start == std::string::npos) continue;
    const auto applied =
        name.contains(kTemplatePrefix)
            ? apply_template_tag(
                  trim(std::string_view(name).substr(start + kTemplatePrefix.size())), trim(value),
                  node)
            : invalid("write {} in lower case", kTemplatePrefix);
    if (!applied) problems.push_back(fmt::format("tag {}: {}", name, applied.error().message));
  }
  return problems;
}

}  // namespace bellows::azure
