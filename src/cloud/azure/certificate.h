#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "cloud/azure/config.h"

namespace bellows::azure {

// A JWT that proves to the token endpoint that we hold the identity's certificate. The file, PEM
// or PKCS#12, is read each time, so a renewed one is picked up.
Result<std::string> sign_assertion(const Identity& identity, const std::string& token_url,
                                   Instant now);

}  // namespace bellows::azure
