#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "control/status.h"

namespace bellows {

// The status ConfigMap's data key for the page, and the annotation that repeats the page's time.
inline constexpr std::string_view kStatusKey = "status";
inline constexpr std::string_view kLastUpdatedAnnotation =
    "cluster-autoscaler.kubernetes.io/last-updated";

// "2026-01-02 15:04:05.123 +0000 UTC".
std::string format_status_time(Instant instant);

// Writes the status in upstream's YAML, remembering when each condition last changed.
class StatusPage {
 public:
  // Problems are the shell's own, such as a broken ConfigMap or a missing permission.
  std::string render(const Status& status, std::span<const std::string> problems, Instant now);

  struct Transition {
    std::string_view state;
    Instant at;
  };

 private:
  std::map<std::string, Transition> transitions_;
};

}  // namespace bellows
