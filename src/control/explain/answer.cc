#include "control/explain/answer.h"

#include <array>

#include <fmt/format.h>

namespace bellows::explain {

std::string_view name_of(Verdict verdict) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"scheduled", "ignored", "undecided", "has-room", "node-coming", "would-get-node", "stuck",
       "needed", "blocked", "unneeded", "due", "leaving", "starting", "unmanaged", "steady",
       "growing", "limited", "backed-off", "held"});
  static_assert(kNames.size() == std::to_underlying(Verdict::kHeld) + 1);
  return kNames.at(std::to_underlying(verdict));
}

std::string_view name_of(DryRunReport::Entry::Kind kind) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"would", "agreed", "differed", "lapsed"});
  return kNames.at(std::to_underlying(kind));
}

std::string briefly(Duration duration) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(std::max<Duration>(duration, 0s));
  const auto two_units = [&](std::chrono::seconds large, char name, std::chrono::seconds small,
                             char small_name) {
    const auto rest = seconds % large / small;
    return fmt::format("{}{}{}", seconds / large, name,
                       rest == 0 ? "" : fmt::format("{}{}", rest, small_name));
  };
  if (seconds >= 24h) return two_units(24h, 'd', 1h, 'h');
  if (seconds >= 1h) return two_units(1h, 'h', 1min, 'm');
  if (seconds >= 1min) return two_units(1min, 'm', 1s, 's');
  return fmt::format("{}s", seconds.count());
}

}  // namespace bellows::explain
