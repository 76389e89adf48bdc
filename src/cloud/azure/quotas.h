#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloud/azure/arm_client.h"
#include "cloud/azure/resources.h"
#include "cloud/azure/sizes.h"
#include "model/group.h"

namespace bellows::azure {

// The vCPUs that a quota refusal says are left, if it says.
std::optional<std::int64_t> remaining_in(std::string_view refusal);

// The subscription's vCPU quotas: read from the usages API where allowed, and learned from
// refusals.
class Quotas {
 public:
  Quotas(ArmClient& arm, Duration refresh) : arm_(arm), refresh_(refresh) {}

  Task<> read_if_due(std::string location);
  std::vector<Quota> of(const Definition& pool, const VmSize& size) const;

  void spend(const Definition& pool, const VmSize& size, int machines);
  void learn(const Definition& pool, const VmSize& size, const Error& refusal);

  // Machines have gone, so there may be more room than was read or learned.
  void doubt(const std::string& location);

 private:
  struct Allowance {
    std::optional<std::int64_t> read;
    std::int64_t learned = 0;
    Instant learned_until;
  };
  struct Region {
    std::map<std::string, Allowance> allowances;  // By name, without case or spaces.
    Instant due;
    bool is_forbidden = false;
    std::int64_t orders = 0;
  };

  ArmClient& arm_;
  Duration refresh_;
  std::map<std::string, Region> regions_;
};

}  // namespace bellows::azure
