#pragma once

#include "playground/gce/compute.h"

namespace bellows::gcp {

// Sets the call's method and resource, and returns what would answer it. Null if nothing would.
std::function<Reply()> route_compute(Compute& compute, const Options& options, Call& call);

}  // namespace bellows::gcp
