#include "cloud/common/template_tags.h"

#include "base/text.h"
#include "kube/decode/common.h"

namespace bellows {
namespace {

Result<> apply_tag(std::string_view name, std::string_view value, const TagSpelling& spelling,
                   NodeTemplate& node) {
  const char slash = spelling.prefix.back();
  const std::size_t key_start = name.find(slash) + 1;
  const std::string_view kind = key_start == 0 ? "" : name.substr(0, key_start - 1);
  if (kind == "autoscaling-options") return {};
  if (kind != "label" && kind != "taint" && kind != "resources") {
    return invalid("expected label{0}, taint{0}, resources{0} or autoscaling-options{0} after {1}",
                   slash, spelling.prefix);
  }

  std::string key(name.substr(key_start));
  if (spelling.unescape != nullptr) {
    key = spelling.unescape(key, kind == "resources");
    if (auto valid = check_label(key, ""); !valid) {
      return invalid("{} ({})", valid.error().message, spelling.reminder);
    }
  }
  if (kind == "label") return add_label(node, key, value);
  if (kind == "resources") return declare_resource(node, key, value);
  const auto taint = parse_taint(fmt::format("{}={}", key, value));
  if (!taint) return std::unexpected(taint.error());
  add_taint(node, *taint);
  return {};
}

}  // namespace

Result<> check_label(std::string_view key, std::string_view value) {
  if (!is_label_key(key)) return invalid("\"{}\" is not a valid key", key);
  if (!is_label_value(value)) return invalid("\"{}\" is not a valid label value", value);
  return {};
}

Result<> add_label(NodeTemplate& node, std::string_view key, std::string_view value) {
  if (auto valid = check_label(key, value); !valid) return valid;
  node.labels.set(Symbol(key), Symbol(value));
  return {};
}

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

Result<> declare_resource(NodeTemplate& node, std::string_view name, std::string_view quantity) {
  if (auto valid = check_label(name, ""); !valid) return valid;
  const auto amount = Quantity::parse(quantity);
  if (!amount) return std::unexpected(amount.error());
  if (amount->milli() < 0) return invalid("\"{}\" is negative", quantity);
  const Symbol resource(name);
  node.declared.set(resource, *amount);
  const std::int64_t declared = node.declared.get(resource);
  if (declared == 0 || declared > node.capacity.get(resource))
    node.capacity.set(resource, declared);
  return {};
}

std::vector<std::string> apply_template_tags(const Tags& tags, const TagSpelling& spelling,
                                             NodeTemplate& node) {
  const std::string_view prefix = spelling.prefix;
  std::vector<std::string> problems;
  for (const auto& [name, value] : tags) {
    const std::size_t start = lower(name).find(prefix);
    if (start == std::string::npos) continue;
    const std::string_view rest = trim(std::string_view(name).substr(start + prefix.size()));
    const auto applied = name.contains(prefix) ? apply_tag(rest, trim(value), spelling, node)
                                               : invalid("write {} in lower case", prefix);
    if (!applied) problems.push_back(fmt::format("tag {}: {}", name, applied.error().message));
  }
  return problems;
}

}  // namespace bellows
