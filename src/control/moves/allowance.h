#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "model/cluster.h"

namespace bellows {

// How often moves may evict the pods of one workload. Each workload has a bucket that holds so
// many evictions for each replica, and fills again in a day.
class Allowance {
 public:
  // When each bucket will be full again, by "namespace/controller".
  using Ledger = std::map<std::string, Instant>;

  struct Shortage {
    std::string workload;
    std::optional<Instant> until;  // None if a full bucket would not do.
  };

  Allowance(const Cluster& cluster, double per_replica);

  std::optional<Shortage> shortage(std::span<const Pod* const> pods, Instant now) const;
  void spend(std::span<const Pod* const> pods, Instant now);
  void refund(std::span<const Pod* const> pods);

  const Ledger& ledger() const { return full_at_; }
  void recall(Ledger ledger) { full_at_ = std::move(ledger); }

 private:
  // How long each workload's bucket takes to make up for evicting these pods.
  std::map<std::string, Duration> costs(std::span<const Pod* const> pods) const;

  const Cluster& cluster_;
  double per_replica_;
  Ledger full_at_;
};

}  // namespace bellows
