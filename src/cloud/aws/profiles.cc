#include "cloud/aws/profiles.h"

#include "base/text.h"

namespace bellows::aws {
namespace {

// A file that is missing, or a usual one that belongs to another user, holds no profile.
Result<Ini> read_shared(const Environment& environment, std::string_view variable,
                        std::string_view name) {
  const std::string given = value_of(environment, {variable});
  const std::string home = value_of(environment, {"HOME"});
  const std::string path = given.empty() ? fmt::format("{}/.aws/{}", home, name) : given;
  std::error_code ignored;
  if ((given.empty() && home.empty()) || !std::filesystem::exists(path, ignored)) return Ini();
  return read_ini(path);
}

}  // namespace

Result<Profiles> Profiles::load(const Environment& environment) {
  const auto config = read_shared(environment, "AWS_CONFIG_FILE", "config");
  if (!config) return std::unexpected(config.error());
  const auto keys = read_shared(environment, "AWS_SHARED_CREDENTIALS_FILE", "credentials");
  if (!keys) return std::unexpected(keys.error());

  Profiles profiles;
  profiles.environment_ = environment;
  const auto overlay = [&](const std::string& heading, const Section& section) {
    Section& known = profiles.sections_[heading];
    for (const auto& [key, value] : section) known[key] = value;
  };
  for (const auto& [heading, section] : *config) {
    overlay(heading == "default" ? "profile default" : heading, section);
  }
  for (const auto& [name, section] : *keys) overlay("profile " + name, section);

  profiles.chosen_ = value_of(environment, {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  if (profiles.chosen_.empty()) {
    profiles.chosen_ = "default";
  } else if (profiles.find(profiles.chosen_) == nullptr) {
    return invalid("AWS_PROFILE: neither the config file nor the credentials file has \"{}\"",
                   profiles.chosen_);
  }
  return profiles;
}

const Section* Profiles::find(const std::string& name) const {
  const auto found = sections_.find("profile " + name);
  return found == sections_.end() ? nullptr : &found->second;
}

std::string Profiles::setting(std::string_view variable, std::string_view key) const {
  const std::string value = value_of(environment_, {variable});
  const Section* profile = find(chosen_);
  return value.empty() && profile != nullptr ? value_of(*profile, {key}) : value;
}

bool Profiles::is_on(std::string_view variable, std::string_view key) const {
  return parse_bool(lower(setting(variable, key))).value_or(false);
}

std::string Profiles::service_setting(std::string_view key) const {
  const auto found = sections_.find("services " + setting("", "services"));
  return found == sections_.end() ? "" : value_of(found->second, {key});
}

}  // namespace bellows::aws
