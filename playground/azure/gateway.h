#pragma once

#include <string>
#include <vector>

#include "playground/azure/exchange.h"
#include "playground/azure/rate_limits.h"

namespace bellows::arm {

// ARM's front door: it routes, checks the token and the role, throttles, and keeps the log.
class Gateway {
 public:
  explicit Gateway(Cloud& cloud) : cloud_(cloud) {}

  Reply handle(const Request& request);

  std::vector<std::string> granted = {"/subscriptions"};
  std::vector<Fault> faults;
  std::vector<Call> log;

 private:
  Reply answer(Call& call);
  std::optional<Reply> refuse_caller(const Exchange& exchange, Scope scope) const;
  std::optional<Reply> refuse_scope(const std::string& path, Scope scope) const;
  std::optional<Fault> take_fault(const Call& call, Scope scope);

  Cloud& cloud_;
  RateLimits limits_;
};

}  // namespace bellows::arm
