#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "kube/kubeconfig.h"

namespace bellows {

struct ExecCredential {
  std::string token;
  std::string cert_pem;
  std::string key_pem;
  Instant expires = kNever;
};

// Blocks until the plug-in has ended, and kills it if it takes too long. Its standard error is
// ours.
Result<std::string> output_of(const ExecPlugin& plugin, Duration limit);

Result<ExecCredential> read_exec_credential(std::string_view output, std::string_view api_version);

// The two together.
Result<ExecCredential> run_plugin(const ExecPlugin& plugin, Duration limit = 60s);

}  // namespace bellows
