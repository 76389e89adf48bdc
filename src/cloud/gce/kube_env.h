#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace bellows::gce {

// The metadata item kube-env: a YAML map whose key AUTOSCALER_ENV_VARS holds "name=value;...".
// Whatever is malformed in it is skipped, and noted by name in problems().
class KubeEnv {
 public:
  static Result<KubeEnv> parse(std::string_view yaml);

  // Empty if absent. The older places of labels, taints and reservations are looked in too.
  std::string_view get(const std::string& name) const;

  // Hands over each item of a comma-separated variable, whole or as a key and a value.
  void each_item(const std::string& name, const std::function<Result<>(std::string_view)>& use);
  void each_pair(const std::string& name,
                 const std::function<Result<>(std::string_view, std::string_view)>& use);

  void note(std::string_view name, std::string_view problem);
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  std::map<std::string, std::string> variables_;
  std::vector<std::string> problems_;
};

}  // namespace bellows::gce
