#pragma once

#include "cloud/provider.h"
#include "control/actions.h"
#include "kube/client.h"

namespace bellows {

// Carries out the core's actions on the cluster and the cloud.
class Executor {
 public:
  using Consult = std::function<Task<Result<>>(AskExpander)>;

  Executor(KubeClient& client, Wire wire, Provider& provider, bool dry_run = false,
           Consult consult = nullptr)
      : client_(client),
        wire_(wire),
        provider_(provider),
        dry_run_(dry_run),
        consult_(std::move(consult)) {}

  // Always ends, if only by a time-out, and never throws.
  Task<Outcome> carry_out(Action action);

 private:
  Task<Result<>> mark(MarkNode order);
  Task<Outcome> list_pods(ListPods order);
  Task<Result<>> evict(EvictPod order);

  KubeClient& client_;
  Wire wire_;
  Provider& provider_;
  bool dry_run_;
  Consult consult_;
};

}  // namespace bellows
