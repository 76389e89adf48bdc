#pragma once

#include "kube/client.h"
#include "tests/e2e/harness.h"
#include "tests/net/run_until.h"

// As EVENTUALLY, while the fixture's loop runs.
#define RUN_UNTIL(...) ASSERT_TRUE(run_until(loop, [&] { return __VA_ARGS__; })) << #__VA_ARGS__

namespace bellows::playground {

// The product's own client, in the test's process, against the real API server.
class InProcess : public EndToEnd {
 protected:
  std::unique_ptr<KubeClient> connect(const Path& kubeconfig) {
    return must(KubeClient::connect(http, {.kubeconfig = kubeconfig}));
  }

  EventLoop loop;
  HttpClient http{loop};
  std::unique_ptr<KubeClient> client = connect(plane.kubeconfig());
};

}  // namespace bellows::playground
