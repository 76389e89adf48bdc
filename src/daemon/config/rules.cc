#include "daemon/config/rules.h"

#include "base/text.h"
#include "daemon/config/patterns.h"
#include "daemon/config/yaml.h"

namespace bellows {
namespace {

constexpr std::string_view kVersion = "1";
constexpr std::size_t kMaxRules = 1000;
constexpr std::size_t kMaxTags = 50;

// Calls read(plain key, key, value) for each entry of a map.
template <typename Read>
Result<> read_entries(const YAML::Node& map, Read read) {
  std::set<std::string> seen;
  for (const auto& entry : map) {
    const std::string key = plain_key(entry.first.Scalar());
    if (!seen.insert(key).second) {
      return invalid_at(entry.first, "{} is given twice", entry.first.Scalar());
    }
    if (auto done = read(key, entry.first, entry.second); !done) return done;
  }
  return {};
}

std::unexpected<Error> unknown_key(const YAML::Node& key, std::span<const std::string_view> known) {
  const std::string name = key.Scalar().substr(0, 80);
  return invalid_at(key, "unknown key \"{}\"; did you mean {}?", name,
                    nearest(plain_key(name), known));
}

Result<> read_tags(const YAML::Node& key, const YAML::Node& tags, GroupRule& rule) {
  if (!tags.IsMap() || tags.size() == 0 || tags.size() > kMaxTags) {
    return invalid_at(key, "tags must be a map of 1 to {} tags, such as {{team: web}}", kMaxTags);
  }
  for (const auto& tag : tags) {
    if (!tag.first.IsScalar() || !tag.second.IsScalar()) {
      return invalid_at(tag.first, "a tag needs one name and one value");
    }
    if (!rule.tags.emplace(tag.first.Scalar(), tag.second.Scalar()).second) {
      return invalid_at(tag.first, "{} is given twice", tag.first.Scalar());
    }
  }
  return {};
}

Result<GroupRule> read_rule(const YAML::Node& node, PatternCheck& patterns) {
  if (!node.IsMap()) return invalid_at(node, "a rule must be a map, such as {{name: web, max: 5}}");
  GroupRule rule;
  GroupSettings values;
  const auto read = [&](const std::string& name, const YAML::Node& key,
                        const YAML::Node& value) -> Result<> {
    if (name == "tags") return read_tags(key, value, rule);
    const Setting* setting = find_setting(name);
    if (setting == nullptr && name != "name" && name != "pattern") {
      std::vector<std::string_view> known{"name", "pattern", "tags"};
      for (const Setting& each : all_settings()) known.push_back(each.name);
      return unknown_key(key, known);
    }
    const std::string text(trim(value.Scalar()));
    if (text.empty()) return invalid_at(key, "{} needs one value", key.Scalar());
    if (setting != nullptr) {
      if (!setting->read(text, values)) {
        return invalid_at(key, "{} is \"{:.80}\", but must be {}", name, text, setting->form);
      }
      rule.settings[name] = text;
    } else if (name == "name") {
      rule.name = text;
    } else if (const Result<> admitted = patterns.admit(text); admitted) {
      rule.pattern = text;
    } else {
      return invalid_at(key, "{}", admitted.error().message);
    }
    return {};
  };
  if (auto done = read_entries(node, read); !done) return std::unexpected(done.error());

  if (rule.name.empty() && rule.pattern.empty() && rule.tags.empty()) {
    return invalid_at(node, "a rule needs a name, a pattern or tags; for all groups, pattern: .*");
  }
  if (rule.settings.contains("min") && rule.settings.contains("max") && values.min > values.max) {
    return invalid_at(node, "min is {}, which is more than max, {}", values.min, values.max);
  }
  return rule;
}

}  // namespace

std::string plain_key(std::string_view key) {
  std::string plain = lower(trim(key));
  std::erase_if(plain, [](char letter) { return letter == '-' || letter == '_'; });
  return plain;
}

Result<std::vector<GroupRule>> parse_rules(const std::string& text) {
  const auto root = parse_config_yaml(text);
  if (!root) return std::unexpected(root.error());
  std::vector<GroupRule> rules;
  if (root->IsNull()) return rules;
  if (!root->IsMap()) return invalid_at(*root, "expected the keys version and groups");

  // Another version may have other keys, so it is looked at first.
  const auto version = std::find_if(root->begin(), root->end(), [](const auto& entry) {
    return plain_key(entry.first.Scalar()) == "version";
  });
  if (version == root->end()) return invalid_at(*root, "\"version: {}\" is missing", kVersion);
  if (trim(version->second.Scalar()) != kVersion) {
    return invalid_at(version->first, "this release reads only version {}", kVersion);
  }

  const auto read = [&](const std::string& name, const YAML::Node& key,
                        const YAML::Node& value) -> Result<> {
    if (name == "version") return {};
    if (name != "groups") return unknown_key(key, std::array<std::string_view, 1>{"groups"});
    if (value.IsNull()) return {};
    if (!value.IsSequence() || value.size() > kMaxRules) {
      return invalid_at(key, "groups must be a list of up to {} rules, each after a dash",
                        kMaxRules);
    }
    PatternCheck patterns;
    for (const YAML::Node& node : value) {
      auto rule = read_rule(node, patterns);
      if (!rule) return std::unexpected(rule.error());
      rules.push_back(*std::move(rule));
    }
    return {};
  };
  if (auto done = read_entries(*root, read); !done) return std::unexpected(done.error());
  return rules;
}

}  // namespace bellows
