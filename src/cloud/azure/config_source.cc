#include "cloud/azure/config_source.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "kube/json.h"
#include "net/audience.h"
#include "net/file.h"

namespace bellows::azure {
namespace {

constexpr std::size_t kConfigLimit = std::size_t{1} << 20;
constexpr std::int64_t kMostSeconds = 86'400;

bool is_variable(std::string_view name) {
  return !name.empty() && name.front() >= 'A' && name.front() <= 'Z';
}

// The parser's own message would quote the text, which may be a secret.
Result<Json> parse_settings(const std::string& text) {
  if (auto json = parse_json(text); json && json->is_object()) return json;
  try {
    [[maybe_unused]] const Json ignored = Json::parse(text, [](auto&&...) { return false; });
  } catch (const Json::parse_error& error) {
    const auto read = std::string_view(text).substr(0, error.byte > 0 ? error.byte - 1 : 0);
    return invalid("line {}: not valid JSON", std::ranges::count(read, '\n') + 1);
  } catch (const Json::exception&) {
    return invalid("not valid JSON");
  }
  return invalid("expected one JSON object of settings");
}

}  // namespace

Result<ConfigSource> ConfigSource::open(const std::string& path, const Environment& environment) {
  ConfigSource source;
  for (const auto& [name, value] : environment) {
    if (is_variable(name) && !trim(value).empty()) {
      source.values_[name] = {name, std::string(trim(value))};
    }
  }
  if (path.empty()) return source;

  const auto text = read_file(path, kConfigLimit);
  if (!text) return std::unexpected(text.error());
  const auto json = parse_settings(*text);
  if (!json) return within(path, json.error());
  for (const auto& entry : json->items()) {
    const Json& given = entry.value();
    Value value{fmt::format("{}: {}", path, entry.key())};
    if (given.is_primitive())
      value.text = given.is_string() ? trim(text_at(given, {})) : to_text(given);
    if (given.is_null() || value.text == "") continue;
    const auto [kept, is_new] = source.values_.emplace(lower(trim(entry.key())), value);
    if (!is_new && kept->second.text != value.text) {
      return invalid("{} is given twice, in different spellings", value.place);
    }
  }
  return source;
}

const ConfigSource::Value* ConfigSource::find(Names names) const {
  for (const auto name : names) {
    const auto found = values_.find(is_variable(name) ? std::string(name) : lower(name));
    if (found != values_.end()) return &found->second;
  }
  return nullptr;
}

std::string ConfigSource::text(Names names) {
  const Value* value = find(names);
  if (value == nullptr) return "";
  if (!value->text) refuse(names, "expected a single value");
  return value->text.value_or("");
}

std::string ConfigSource::url(Names names) {
  std::string url = text(names);
  while (url.ends_with('/')) url.pop_back();
  if (!url.empty() && !credential_origin(url)) refuse(names, "expected an http or https URL");
  return url;
}

std::optional<bool> ConfigSource::flag(Names names) {
  const std::string given = text(names);
  if (given.empty()) return std::nullopt;
  const auto value = parse_bool(given);
  if (value) return *value;
  refuse(names, value.error().message);
  return std::nullopt;
}

std::optional<Duration> ConfigSource::seconds(Names names) {
  const std::string given = text(names);
  if (given.empty() || given == "0") return std::nullopt;
  const auto value = parse_integer(given);
  if (value && *value > 0 && *value <= kMostSeconds) return std::chrono::seconds(*value);
  refuse(names, fmt::format("\"{}\" is not a number of seconds from 0 to {}", given, kMostSeconds));
  return std::nullopt;
}

void ConfigSource::refuse(Names names, std::string_view why) {
  const Value* value = find(names);
  const std::string place = value ? value->place : fmt::to_string(fmt::join(names, " or "));
  refusals_.push_back(fmt::format("{}: {}", place, why));
}

Result<> ConfigSource::outcome() const {
  if (refusals_.empty()) return {};
  return invalid("{}", fmt::join(refusals_, "; "));
}

}  // namespace bellows::azure
