#pragma once

#include <string>

#include "cloud/aws/aws.h"
#include "cloud/aws/ini.h"

namespace bellows::aws {

// The settings that every AWS tool shares: the environment, then the chosen profile.
class Profiles {
 public:
  static Result<Profiles> load(const Environment& environment);

  const Environment& environment() const { return environment_; }
  const std::string& chosen() const { return chosen_; }
  const Section* find(const std::string& name) const;

  // The variable, or else the chosen profile's key. Empty if neither is set.
  std::string setting(std::string_view variable, std::string_view key) const;
  bool is_on(std::string_view variable, std::string_view key) const;

  // From the [services] section that the chosen profile names.
  std::string service_setting(std::string_view key) const;

 private:
  Environment environment_;
  std::string chosen_;
  Ini sections_;
};

}  // namespace bellows::aws
