#include "daemon/config/patterns.h"

#include <re2/re2.h>

namespace bellows {
namespace {

constexpr std::size_t kMaxPatternBytes = 8192;
constexpr int kMaxInstructions = 500'000;  // A usual pattern has about 30.

}  // namespace

Result<> PatternCheck::admit(const std::string& pattern) {
  if (pattern.size() > kMaxPatternBytes) {
    return invalid("the pattern is longer than {} bytes", kMaxPatternBytes);
  }
  const RE2 compiled(pattern, RE2::Quiet);
  if (!compiled.ok()) {
    return invalid("the pattern is not a regular expression: {}", compiled.error());
  }
  instructions_ += compiled.ProgramSize();
  if (instructions_ > kMaxInstructions) return invalid("the patterns so far are too complex");
  return {};
}

}  // namespace bellows
