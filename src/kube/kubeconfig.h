#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "kube/credentials.h"
#include "net/http_client.h"

namespace bellows {

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string command;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // On top of ours.
  std::string api_version;
  std::string install_hint;

  bool operator==(const ExecPlugin&) const = default;
};

// How to reach one API server, with every file that was named read in.
struct ClusterAccess {
  std::string server;  // Without a slash at the end.
  HttpRoute route;
  std::map<std::string, std::string> headers;
  std::optional<ExecPlugin> plugin;
  std::string ns;  // The context's, if it has one.
};

Result<ClusterAccess> read_access(const ClusterSource& source);

}  // namespace bellows
