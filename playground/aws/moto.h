#pragma once

#include "playground/emulation/wire.h"
#include "playground/host/process.h"

namespace bellows::playground {

inline const std::string kAwsRegion = "us-east-1";

// Variables under which no AWS library or tool looks for metadata, or calls any host but this.
Environment confined_to(const std::string& url);

// moto's server, an imitation of AWS by others, on a loopback port.
class Moto : private Port, public Process {
 public:
  static bool is_installed();
  static Path python();   // The one that runs it, which has botocore.
  static Moto& shared();  // Started on first use.

  Moto();

  std::string url() const { return "http://" + address(); }
  emulation::Reply send(const emulation::Request& request) const;

  // The body of the reply to an administrator's call.
  std::string call(const std::string& service, const std::string& action,
                   emulation::Fields form) const;
  std::string post(const std::string& service, const std::string& path, const std::string& body,
                   const std::string& type = "application/json") const;
};

}  // namespace bellows::playground
