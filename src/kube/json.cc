#include "kube/json.h"

#include <set>

#include <yaml-cpp/yaml.h>

#include "kube/yaml.h"

namespace bellows {
namespace {

constexpr int kMaxDepth = 200;

// A few aliases can stand for an enormous document.
constexpr std::int64_t kMaxYamlBytes = std::int64_t{64} << 20;
constexpr std::int64_t kBytesPerYamlNode = 64;

// Parsed, a value takes up to a hundred bytes in JSON and several hundred in YAML.
constexpr int kMaxJsonValues = 4'000'000;
constexpr int kMaxYamlSeparators = 400'000;

Result<> check_size(std::string_view json) {
  int depth = 0;
  int values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == '{' || c == '[' || c == ',') {
      if (c != ',' && ++depth > kMaxDepth) return invalid("JSON nested deeper than {}", kMaxDepth);
      if (++values > kMaxJsonValues) return invalid("JSON of over {} values", kMaxJsonValues);
    }
  }
  return {};
}

// Every node starts at a line, a bracket, a comma or an indicator that a blank follows.
int count_separators(std::string_view yaml) {
  int count = 0;
  char last = 0;
  for (const char c : yaml) {
    const bool follows_indicator = last == '-' || last == '?' || last == ':';
    count += c == '\n' || c == '\r' || c == ',' || c == '[' || c == '{' ||
             (follows_indicator && (c == ' ' || c == '\t'));
    if (count > kMaxYamlSeparators) break;
    last = c;
  }
  return count;
}

// YAML 1.1. A fraction stays text, from which a quantity reads the same.
Json typed(const std::string& text) {
  static const std::set<std::string_view> kTrue{"y",    "Y",    "yes", "Yes", "YES", "true",
                                                "True", "TRUE", "on",  "On",  "ON"};
  static const std::set<std::string_view> kFalse{"n",     "N",     "no",  "No",  "NO", "false",
                                                 "False", "FALSE", "off", "Off", "OFF"};
  if (kTrue.contains(text) || kFalse.contains(text)) return kTrue.contains(text);
  char* end = nullptr;
  const std::int64_t number = std::strtoll(text.c_str(), &end, 0);
  return !text.empty() && text.size() <= 18 && *end == 0 ? Json(number) : Json(text);
}

// The key << brings in the entries of other maps.
void merge_keys(Json& map) {
  if (!map.contains("<<")) return;
  const Json others = std::move(map["<<"]);
  map.erase("<<");
  for (const Json& other : others.is_array() ? items_at(others, {}) : std::span(&others, 1)) {
    if (other.is_object()) map.insert(other.begin(), other.end());
  }
}

Json from_yaml(const YAML::Node& node, const YamlReading& how, int depth, std::int64_t& budget) {
  budget -= kBytesPerYamlNode + std::ssize(node.Scalar());
  if (budget < 0 || depth > kMaxDepth) {
    throw YAML::Exception(node.Mark(), "the document is too large or too deeply nested");
  }
  if (node.IsScalar())
    return how.is_typed && node.Tag() == "?" ? typed(node.Scalar()) : Json(node.Scalar());
  if (node.IsNull()) return nullptr;
  Json json = node.IsMap() ? Json::object() : Json::array();
  for (const auto& item : node) {
    if (!node.IsMap()) {
      json.push_back(from_yaml(item, how, depth + 1, budget));
      continue;
    }
    const std::string& key = item.first.Scalar();
    if (how.is_typed && item.first.IsMap()) {
      throw YAML::Exception(item.first.Mark(), "a key is not text; is this a template to render?");
    }
    if (how.refuses_repeats && json.contains(key)) {
      throw YAML::Exception(item.first.Mark(), fmt::format("{:.80} is given twice", key));
    }
    budget -= std::ssize(key);
    json[key] = from_yaml(item.second, how, depth + 1, budget);
  }
  merge_keys(json);
  return json;
}

}  // namespace

Result<Json> parse_json(std::string_view text) {
  if (const Result<> fits = check_size(text); !fits) return std::unexpected(fits.error());
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    // The library's message quotes the text, which may be a secret.
    const auto line = std::ranges::count(text.substr(0, error.byte - 1), '\n') + 1;
    return invalid("not valid JSON, at line {}", line);
  } catch (const Json::exception&) {
    return invalid("not valid JSON: a number is out of range");
  }
}

Result<Json> parse_yaml(std::string_view text) { return parse_yaml(text, {}); }

Result<Json> parse_yaml(std::string_view text, const YamlReading& how) {
  if (count_separators(text) > kMaxYamlSeparators) {
    return invalid("YAML of over {} lines and values", kMaxYamlSeparators);
  }
  try {
    std::int64_t budget = kMaxYamlBytes;
    return from_yaml(YAML::Load(std::string(text)), how, 0, budget);
  } catch (const YAML::Exception& error) {
    return invalid("line {}: {}", error.mark.line + how.first_line, error.msg);
  }
}

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& value_at(const Json& json, JsonPath path) {
  static const Json kNull;
  const Json* value = &json;
  for (const std::string_view key : path) {
    const auto found = value->find(key);
    if (found == value->end()) return kNull;
    value = &*found;
  }
  return *value;
}

std::string_view text_at(const Json& json, JsonPath path) {
  const auto* text = value_at(json, path).get_ptr<const std::string*>();
  return text != nullptr ? *text : std::string_view();
}

std::optional<std::int64_t> integer_at(const Json& json, JsonPath path) {
  const Json& value = value_at(json, path);
  if (!value.is_number_integer()) return std::nullopt;
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX) return std::nullopt;
  return value.get<std::int64_t>();
}

std::optional<double> number_at(const Json& json, JsonPath path) {
  const Json& value = value_at(json, path);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::optional<bool> bool_at(const Json& json, JsonPath path) {
  const Json& value = value_at(json, path);
  return value.is_boolean() ? std::optional(value.get<bool>()) : std::nullopt;
}

std::span<const Json> items_at(const Json& json, JsonPath path) {
  const auto* items = value_at(json, path).get_ptr<const Json::array_t*>();
  return items != nullptr ? *items : std::span<const Json>();
}

std::map<std::string, std::string> strings_at(const Json& json, JsonPath path) {
  std::map<std::string, std::string> strings;
  if (const auto* object = value_at(json, path).get_ptr<const Json::object_t*>()) {
    for (const auto& [key, value] : *object) {
      if (value.is_string()) strings.emplace(key, text_at(value, {}));
    }
  }
  return strings;
}

Json& place_at(Json& json, JsonPath path) {
  Json* value = &json;
  for (const std::string_view key : path) {
    if (!value->is_object()) *value = Json::object();
    value = &(*value)[std::string(key)];
  }
  return *value;
}

bool erase_at(Json& json, JsonPath path) {
  Json* parent = &json;
  for (const std::string_view& key : path) {
    const auto found = parent->find(key);
    if (found == parent->end()) return false;
    if (&key == std::prev(path.end())) {
      parent->erase(found);
      return true;
    }
    parent = &*found;
  }
  return false;
}

}  // namespace bellows
