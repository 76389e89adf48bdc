#pragma once

#include <string>

#include "base/result.h"

namespace bellows {

// Checks the regular expressions of one document. A few bytes can compile to megabytes, so they
// share a limit on their compiled size.
class PatternCheck {
 public:
  Result<> admit(const std::string& pattern);

 private:
  int instructions_ = 0;
};

}  // namespace bellows
