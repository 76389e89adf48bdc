#pragma once

#include "control/actions.h"
#include "net/grpc.h"
#include "plan/expander.h"

namespace bellows {

// Calls upstream's Expander service.
Task<Result<Advice>> ask_expander(GrpcChannel& channel, AskExpander question);

}  // namespace bellows
