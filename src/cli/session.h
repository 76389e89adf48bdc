#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "cli/flags/configuration.h"
#include "daemon/config/live_config.h"

namespace bellows::cli {

// Outside a pod and without flags, the cluster is kubectl's: KUBECONFIG or ~/.kube/config.
ClusterSource with_kubectl_default(ClusterSource source);

// The connections of a command that runs once. Every call blocks, for a limited time.
class Session {
 public:
  // The configuration must outlive the session.
  static Result<std::unique_ptr<Session>> open(const Configuration& configuration);

  struct Survey {
    ProviderTraits traits;
    std::map<GroupId, Group> groups;
  };

  // Every candidate group. Those that the rules and flags make managed are read in full.
  Result<Survey> survey(std::span<const GroupRule> rules);

  // Runs the core for as long as the answer takes. The configuration must be that of a dry run.
  Result<explain::Reply> explain(const explain::Question& question);

  ApiPath config_map(std::string_view name) const;
  Result<std::optional<ConfigData>> read_config_map(std::string_view name);
  HttpClient& http() { return http_; }
  KubeClient& cluster() { return *cluster_; }

  template <typename T>
  Result<T> await(Task<Result<T>> task) {
    return loop_.run(with_timeout(loop_, kPatience, std::move(task)));
  }

 private:
  static constexpr Duration kPatience = 60s;

  explicit Session(const Configuration& configuration) : configuration_(configuration) {}

  const Configuration& configuration_;
  EventLoop loop_;
  HttpClient http_{loop_};
  std::unique_ptr<KubeClient> cluster_;
};

}  // namespace bellows::cli
