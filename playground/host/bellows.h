#pragma once

#include <optional>
#include <string>

#include "net/http_client.h"
#include "playground/host/process.h"

namespace bellows::playground {

Path bellows_binary();  // The one of this build.

// bellows, or another program with its flags, serving HTTP on a loopback port of its own.
class Bellows : private Port, public Process {
 public:
  explicit Bellows(Arguments arguments, Environment environment = {},
                   const Path& program = bellows_binary());

  using Port::address;
  HttpResponse get(const std::string& path) const;  // The status is zero if nothing answered.

  // The sum of the samples that start with this text: `name` or `name{label="value"`.
  std::optional<double> metric(std::string_view series) const;

  // Sends SIGTERM and returns the exit status.
  std::optional<int> stop();
};

// Flags that cut the waits before a scale-down to about a second.
Arguments quick_scale_down();

}  // namespace bellows::playground
