#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "net/event_loop.h"
#include "net/http_client.h"

namespace bellows {

// Where to find a cluster. With neither a kubeconfig nor a server, it is the pod's own.
struct ClusterSource {
  std::string kubeconfig;
  std::string context;  // Empty for the current one.
  std::string server;   // Used if there is no kubeconfig. A pod signs in there as itself.
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Keeps the address and the credentials of one API server current: files are read again when
// they may have been rotated, and an exec plug-in is run again when its answer expires.
class Credentials {
 public:
  // Reads files only. An error names the file and the cause, and never a secret.
  static Result<std::unique_ptr<Credentials>> load(EventLoop& loop, ClusterSource source);
  ~Credentials();

  // Turns a request whose URL is a path into one for the server, with our identity.
  Task<Result<HttpRequest>> sign(HttpRequest request);

  // The server refused them: the next request reads them anew.
  void invalidate();

  const std::string& server() const;

 private:
  struct Parts;
  explicit Credentials(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
