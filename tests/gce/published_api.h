#pragma once

#include "playground/gce/resources.h"

namespace bellows::gcp {

// The variable that names a copy of Google's discovery document for Compute v1.
inline constexpr const char* kDocumentVariable = "COMPUTE_DISCOVERY_DOCUMENT";

bool has_published_api();

// How the call's verb, path, parameters and bodies depart from the document.
std::vector<std::string> departures_of(const Call& call);

}  // namespace bellows::gcp
