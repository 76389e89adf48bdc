#pragma once

#include <map>
#include <string>

#include "cloud/aws/aws.h"
#include "cloud/aws/identity.h"

namespace bellows::aws {

enum class Service { kAutoScaling, kEc2, kEks, kSts };

struct Endpoint {
  std::string url;  // Without a closing slash.
  std::string signing_region;
  std::string signing_name;
};

struct Config {
  std::string region;
  std::map<Service, Endpoint> endpoints;
  HttpRoute route;
  int attempts = 3;
  Identity identity;
};

// The path may be empty. Errors name the variable, or the file and its section.
Result<Config> load_config(const std::string& path, const Environment& environment);

std::string_view name_of(Service service);  // As in an IAM action.

}  // namespace bellows::aws
