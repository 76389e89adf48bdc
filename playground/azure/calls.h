#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "playground/emulation/wire.h"

namespace bellows::arm {

using emulation::Reply;
using emulation::Request;

enum class Api {
  kUnknown,
  kMetadata,  // metadata/endpoints, metadata/instance and the OpenID configuration.
  kToken,
  kGetResourceGroup,
  kListSkus,
  kListUsages,
  kListScaleSets,
  kGetScaleSet,
  kListInstances,  // Of a scale set.
  kGetInstance,
  kListVms,  // Of the resource group: Flexible and VirtualMachines pools.
  kGetVm,
  kGetCluster,
  kListAgentPools,
  kGetAgentPool,
  kPollOperation,

  // The writes.
  kUpdateScaleSet,  // PUT or PATCH.
  kDeleteInstances,
  kDeallocateInstances,
  kStartInstances,
  kUpdateAgentPool,
  kDeleteMachines,
  kStopCluster,
  kStartCluster,
};

inline bool is_write(Api api) { return api >= Api::kUpdateScaleSet; }

// One line of the emulator's log.
struct Call {
  Instant time;
  Api api = Api::kUnknown;
  std::string resource;  // The scale set, agent pool or VM, if the call names one.
  Request request;
  int status = 0;
  std::optional<int> capacity;         // What an update asked for.
  std::vector<std::string> instances;  // What a delete, deallocate or start named.
};

// A refusal that takes the place of the usual reply.
struct Fault {
  std::vector<Api> apis;  // Empty for all of ARM, which leaves out tokens and metadata.
  std::string resource;   // Empty for any.
  int status = 500;
  std::string code = "InternalServerError";
  std::string message = "An unexpected error occurred while processing the request.";
  std::optional<int> retry_after_seconds;
  std::optional<int> times;   // Unset for as long as it is not cleared.
  bool takes_effect = false;  // The call is carried out, and only its reply is lost.
};

// A 429 as Compute words it.
Fault throttling(std::vector<Api> apis, int retry_after_seconds);

}  // namespace bellows::arm
