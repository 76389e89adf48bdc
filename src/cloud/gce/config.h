#pragma once

#include <string>

#include "cloud/gce/gce.h"

namespace bellows::gce {

struct Config {
  std::string project;  // Each is empty if the metadata server must tell it.
  std::string zone;

  std::string token_url;  // From --cloud-config.
  std::string token_body;
  std::string credentials_path;

  std::string metadata_url;  // Both end in a slash.
  std::string compute_url;
  std::string user_agent;
};

Result<Config> load_config(const Options& options);

}  // namespace bellows::gce
