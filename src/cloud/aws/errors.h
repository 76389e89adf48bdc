#pragma once

#include <string>

#include "base/result.h"
#include "net/http_client.h"

namespace bellows::aws {

// What a failing reply of any of the four services says.
Error error_of(const HttpResponse& response);

bool may_pass(const Error& error);

// New keys may cure it.
bool is_about_keys(const Error& error);

// From the StatusMessage of a launch, which is all that AWS tells of the cause.
Error launch_error(const std::string& message);

}  // namespace bellows::aws
