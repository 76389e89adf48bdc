#include "control/groups/setbacks.h"

#include <algorithm>

#include "base/text.h"

namespace bellows {
namespace {

constexpr Duration kRevertWindow = 15min;
constexpr int kRevertsTolerated = 1;
constexpr int kSpotRevertsTolerated = 4;  // Evictions look the same as a revert.

std::string code_of(const Error& error) {
  return error.code.empty() ? "cloudProviderError" : error.code;
}

std::string with_code(const Error& error) {
  return error.message.contains(error.code) ? error.message
                                            : fmt::format("{}: {}", error.code, error.message);
}

}  // namespace

Setbacks::Setbacks(Turn& turn, HealthOptions options, Symbol gpu_label)
    : turn_(turn), options_(options), gpu_label_(std::move(gpu_label)) {}

void Setbacks::growth_refused(TrackedGroup& group, const Error& error) {
  const Duration wait = back_off(group, code_of(error), error.message);
  turn_.warn(Notice::About::kGroup, group.ref(), "FailedToScaleUpGroup",
             fmt::format("Scale-up failed for group {}: {}; backing off for {}", group.id(),
                         with_code(error), format_duration(wait)));
  turn_.count(tally(Tally::Of::kFailedScaleUps, group, 1, "cloudProviderError"));
  turn_.count({.of = Tally::Of::kErrors, .reason = "cloudProviderError"});
}

void Setbacks::growth_failed(TrackedGroup& group, const Error& error, int nodes) {
  turn_.count(tally(Tally::Of::kFailedNodeCreations, group, nodes, code_of(error)));
  // A cloud may tell of one failure twice: by the instances, and by the operation.
  if (group.is_backed_off(turn_.now()) && group.backoff->code == code_of(error)) return;

  const Duration wait = back_off(group, code_of(error), error.message);
  turn_.warn(Notice::About::kGroup, group.ref(), "ScaleUpFailed",
             fmt::format("Failed adding {} to group {} due to {}; backing off for {}",
                         nodes > 0 ? counted(nodes, "node") : "nodes", group.id(), with_code(error),
                         format_duration(wait)));
  turn_.count(tally(Tally::Of::kFailedScaleUps, group, 1, code_of(error)));
}

void Setbacks::timed_out(TrackedGroup& group, int nodes) {
  const std::string what = fmt::format("{} did not arrive in time", counted(nodes, "node"));
  const Duration wait = back_off(group, "timeout", what);
  turn_.warn(Notice::About::kGroup, group.ref(), "ScaleUpTimedOut",
             fmt::format("Scale-up of group {} timed out: {}; backing off for {}", group.id(), what,
                         format_duration(wait)));
  turn_.count(tally(Tally::Of::kFailedScaleUps, group, 1, "timeout"));
  turn_.count(tally(Tally::Of::kFailedNodeCreations, group, nodes, "timeout"));
}

void Setbacks::resized_by_other(TrackedGroup& group) {
  const auto write = std::exchange(group.last_write, std::nullopt);
  if (!write || write->from != group.report.target || turn_.now() > write->at + kRevertWindow) {
    group.reverts = 0;
    return;
  }
  const bool is_spot = group.report.is_spot;
  if (++group.reverts <= (is_spot ? kSpotRevertsTolerated : kRevertsTolerated)) return;
  const std::string what = fmt::format("{}another writer keeps setting its size back to {}",
                                       is_spot ? "eviction or " : "", write->from);
  const Duration wait = back_off(group, std::string(kContestedCode), what);
  turn_.warn(Notice::About::kGroup, group.ref(), "GroupSizeContested",
             fmt::format("Leaving group {} alone for {}: {}. Stop GitOps, a topology controller or "
                         "a second autoscaler from setting it",
                         group.id(), format_duration(wait), what));
}

Tally Setbacks::tally(Tally::Of of, const TrackedGroup& group, int amount,
                      std::string reason) const {
  Tally counted{.of = of, .amount = static_cast<double>(amount), .reason = std::move(reason)};
  if (!group.forecast.next().empty()) {
    const Node& node = group.forecast.next().front().node;
    counted.gpu_resource = gpu_resource(node.allocatable);
    counted.gpu_name = node.labels.get(gpu_label_);
  }
  return counted;
}

Duration Setbacks::back_off(TrackedGroup& group, std::string code, std::string message) {
  const Instant now = turn_.now();
  Duration length = options_.initial_backoff;
  if (const auto& last = group.backoff;
      last && now < after(last->failed_at, options_.backoff_reset)) {
    const bool is_new_failure = now >= last->until();
    length = is_new_failure ? 2 * std::min(last->length, options_.max_backoff / 2) : last->length;
  }
  group.backoff = Backoff{now, length, std::move(code), std::move(message)};
  return length;
}

}  // namespace bellows
