#pragma once

#include <memory>
#include <string>

#include "kube/credentials.h"
#include "kube/json.h"
#include "net/retry.h"
#include "playground/host/scratch.h"

namespace bellows::playground {

inline constexpr const char* kMergePatch = "application/merge-patch+json";
inline constexpr const char* kStrategicPatch = "application/strategic-merge-patch+json";

struct Call {
  std::string method;
  std::string path;
  Json body;
  std::string content_type = "application/json";
};

// A deletion without grace.
Call deletion(std::string path);

// An event loop with a way to any path of one API server.
class Connection {
 public:
  explicit Connection(const Path& kubeconfig);

  // A reply that is not JSON comes back as a string.
  Task<Result<Json>> send(Call call);

  EventLoop loop;
  HttpClient http{loop};

 private:
  HttpLane lane_{http, {}};
  std::unique_ptr<Credentials> credentials_;
};

}  // namespace bellows::playground
