#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cloud/azure/arm_client.h"
#include "cloud/azure/resources.h"
#include "model/group.h"

namespace bellows::azure {

struct Restraint {
  Hold hold = Hold::kNone;
  std::string reason;
};

// What the state of an AKS cluster, and of the agent pool if there is one, leaves us free to do.
Restraint restraint_of(const AksState& cluster, const AgentPool* pool);

// Follows the AKS cluster that owns the resource group. Where there is none, or it may not be
// read, it restrains nothing.
class ClusterWatch {
 public:
  ClusterWatch(ArmClient& arm, const Config& config, std::function<void()> on_change);

  // Ends after a read that began no earlier than this. Callers share reads.
  Task<> read_since(Instant earliest);

  const std::optional<ManagedCluster>& cluster() const { return cluster_; }
  const std::optional<Error>& error() const { return error_; }
  const AgentPool* pool_of(const Definition& definition) const;
  Restraint restraint(const Definition& definition) const;

  bool is_calm() const;      // Readable, and nothing is restrained.
  bool is_changing() const;  // It, or one of its pools, is starting or stopping.

  std::string url(std::string_view below = "") const;

 private:
  Task<Result<std::optional<ManagedCluster>>> fetch();

  ArmClient& arm_;
  Duration refresh_;
  std::function<void()> on_change_;
  std::string name_;
  std::string group_;

  Semaphore reading_;
  TokenBucket budget_{1, 50};
  std::optional<Instant> read_at_;
  Instant ask_again_at_;  // After finding no cluster, or no access to it.
  std::optional<ManagedCluster> cluster_;
  std::optional<Error> error_;
};

}  // namespace bellows::azure
