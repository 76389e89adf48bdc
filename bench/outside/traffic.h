#pragma once

#include <string_view>

#include "playground/host/process.h"

namespace bellows::bench {

struct Traffic {
  double requests = 0;
  double bytes = 0;

  Traffic operator-(const Traffic& other) const {
    return {requests - other.requests, bytes - other.bytes};
  }
  Traffic operator*(double factor) const { return {requests * factor, bytes * factor}; }
};

// Counts what one service account of kube-system asks of the API server, by the server's audit log.
class TrafficMeter {
 public:
  explicit TrafficMeter(std::string_view account);

  playground::Arguments api_server_arguments() const;

  // The bytes are those of the process's open connections, both ways, as the kernel counts them.
  Traffic read(const playground::Process& process) const;

 private:
  playground::TempFolder folder_;
  playground::Path policy_;
  playground::Path log_;
};

}  // namespace bellows::bench
