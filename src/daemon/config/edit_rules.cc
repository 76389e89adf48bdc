#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "daemon/config/rules.h"
#include "daemon/config/yaml.h"

// yaml-cpp drops comments, so edits are made in the text, at the places that its parser reports.
namespace bellows {
namespace {

using Settings = std::map<std::string, std::string>;

struct Entry {
  YAML::Node key;
  YAML::Node value;
};

std::optional<Entry> find_entry(const YAML::Node& map, std::string_view name) {
  for (const auto& entry : map) {
    if (plain_key(entry.first.Scalar()) == name) return Entry{entry.first, entry.second};
  }
  return std::nullopt;
}

std::size_t start_of(const YAML::Node& node) { return node.Mark().pos; }

std::size_t end_of_scalar(const std::string& text, const YAML::Node& scalar) {
  const std::size_t start = start_of(scalar);
  const bool quoted = text[start] == '"' || text[start] == '\'';
  return quoted ? text.find(text[start], start + 1) + 1 : start + scalar.Scalar().size();
}

std::string indent_of(const YAML::Node& node) {
  std::string indent(node.Mark().column, ' ');
  return indent;
}

// The group's own rule, unless a later rule might overrule what is set there.
std::optional<std::size_t> own_rule(std::span<const GroupRule> rules, const std::string& group,
                                    const Settings& settings) {
  for (std::size_t index = rules.size(); index-- > 0;) {
    const GroupRule& rule = rules[index];
    if (!rule.name.empty() && lower(rule.name) != lower(group)) continue;
    if (rule.pattern.empty() && rule.tags.empty()) return index;
    for (const auto& [name, value] : settings) {
      if (rule.settings.contains(name)) return std::nullopt;
    }
  }
  return std::nullopt;
}

void add_rule(std::string& text, const YAML::Node& root, const std::string& group) {
  const std::string name = "name: " + yaml_scalar(group);
  const auto groups = find_entry(root, "groups");
  if (!groups) {
    text += fmt::format("{0}groups:\n{0}- {1}\n", indent_of(root), name);
    return;
  }
  std::size_t end = text.size();
  for (const auto& entry : root) {
    if (start_of(entry.first) > start_of(groups->key)) {
      end = start_of(entry.first) - entry.first.Mark().column;
    }
  }
  const YAML::Node& list = groups->value;
  const bool is_flow = list.Style() == YAML::EmitterStyle::Flow;
  if (!is_flow || list.size() == 0) {
    text.insert(end, fmt::format("{}- {}\n", indent_of(list.size() > 0 ? list : root), name));
  }
  const std::size_t bracket = text.rfind(']', end);
  if (!is_flow || bracket == std::string::npos) return;
  if (list.size() > 0) {
    text.insert(bracket, fmt::format(", {{{}}}", name));
  } else {
    const std::size_t colon = text.find(':', start_of(groups->key));
    text.erase(colon + 1, text.find(']', colon) - colon);
  }
}

void set_value(std::string& text, const YAML::Node& rule, const std::string& name,
               const std::string& value) {
  if (const auto entry = find_entry(rule, name)) {
    const std::size_t start = start_of(entry->value);
    text.replace(start, end_of_scalar(text, entry->value) - start, value);
    return;
  }
  std::size_t end = 0;
  for (const auto& entry : rule) end = std::max(end, end_of_scalar(text, entry.second));
  if (rule.Style() == YAML::EmitterStyle::Flow) {
    text.insert(end, fmt::format(", {}: {}", name, value));
  } else {
    text.insert(text.find('\n', end) + 1,
                fmt::format("{}{}: {}\n", indent_of(rule.begin()->first), name, value));
  }
}

std::string apply_edit(std::string text, std::optional<std::size_t> index, const std::string& group,
                       const Settings& settings) {
  if (YAML::Load(text).IsNull()) text += "version: 1\n";
  if (!index) add_rule(text, YAML::Load(text), group);
  for (const Setting& setting : all_settings()) {
    const auto change = settings.find(std::string(setting.name));
    if (change == settings.end()) continue;
    const auto groups = find_entry(YAML::Load(text), "groups");
    if (!groups) break;
    const YAML::Node& list = groups->value;
    set_value(text, list[index.value_or(list.size() - 1)], change->first, change->second);
  }
  return text;
}

}  // namespace

Result<std::string> edit_rules(const std::string& text, const std::string& group,
                               const Settings& settings) {
  auto wanted = parse_rules(text);
  if (!wanted) return within("the present rules are broken", wanted.error());
  const auto index = own_rule(*wanted, group, settings);
  GroupRule& rule = index ? (*wanted)[*index] : wanted->emplace_back(GroupRule{.name = group});
  for (const auto& [name, value] : settings) rule.settings[name] = value;

  std::string edited = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\xEF\xBB\xBF", ""}});
  if (!edited.empty() && !edited.ends_with('\n')) edited += '\n';
  const auto by_hand =
      invalid("the rules are laid out in a way that this command cannot edit; use kubectl edit");
  try {
    edited = apply_edit(edited, index, group, settings);
  } catch (const std::exception&) {
    return by_hand;
  }
  const auto got = parse_rules(edited);
  if (!got) return within("the rules would be broken", got.error());
  if (*got != *wanted) return by_hand;
  return edited;
}

}  // namespace bellows
