#pragma once

#include <optional>
#include <string>

#include "kube/json.h"
#include "playground/host/process.h"

namespace bellows::playground {

// Runs plugin.py, whose classes describe the JSON here. BELLOWS_PLUGIN_PROTOS may name a folder
// with other definitions for it to serve.
class Plugin {
 public:
  Plugin();

  // Creates or changes a group; null deletes it.
  void set(const std::string& group, const Json& fields) const;
  Json groups() const;
  int size(const std::string& group) const;

  // For "Method" or "Method group": {"hangs": true}, {"status": "INTERNAL", "message": ""},
  // {"compression": "Gzip"} or null.
  void set_fault(const std::string& call, const Json& fault) const;
  void set_choice(const std::vector<std::string>& groups) const;  // The expander's, in order.
  Json requests(const std::string& method) const;

  // Files for --cloud-config.
  Path plain_config(std::string_view timeout = "60s") const;
  Path mutual_config(const std::string& address = "") const;  // By default at `mutual`.

  // It holds ca.crt, tls.crt and tls.key, which suit a client too, and the sockets plain.sock and
  // mutual.sock. Its path is also the name of an abstract socket.
  TempFolder files;
  Port plain;
  Port tls;
  Port mutual;
  std::optional<Process> process;

 private:
  Json control(const Json& change) const;
};

}  // namespace bellows::playground
