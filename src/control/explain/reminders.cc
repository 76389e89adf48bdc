#include "control/explain/reminders.h"

#include <algorithm>

#include "control/explain/keepers.h"

namespace bellows::explain {
namespace {

constexpr int kScansInARound = 3;
constexpr Duration kLongestScan = 10s;
constexpr std::size_t kMostInARound = 10;
constexpr Duration kRetell = 55min;  // The API server keeps an event for an hour.

}  // namespace

void Reminders::run(const Sources& sources) {
  const Instant now = sources.now;
  if (now < next_round_) return;
  next_round_ = now + kScansInARound * std::min(kLongestScan, sources.options.scan_interval);

  struct Due {
    NodeId id{};
    Kept* kept = nullptr;
    Reason reason;
    Price cost;
  };
  std::vector<Due> due;
  std::map<NodeName, Kept> before = std::exchange(kept_, {});
  for (const NodeId id : sources.fleet.totals().serving) {
    const Standpoint standpoint = standpoint_of(sources, id);
    if (standpoint.verdict != Verdict::kBlocked) continue;
    Reason reason = reason_of(sources, id, standpoint);
    // A minimum and headroom are there to keep nodes, and a hold has an event of its own.
    if (reason.code == "minimum" || reason.code == "headroom" || reason.code == "held") continue;

    const Node& node = sources.node(id);
    const std::string by = reason.subject + std::string(reason.code);
    const auto earlier = before.find(node.name);
    Kept& kept = kept_[node.name] =
        earlier != before.end() && earlier->second.by == by ? earlier->second : Kept{by, now};
    const Duration patience =
        sources.fleet.membership(node.name).group->settings.values.unneeded_time;
    if (now >= (kept.told_at ? *kept.told_at + kRetell : after(kept.since, patience))) {
      due.push_back({id, &kept, std::move(reason), cost_of(sources, node)});
    }
  }

  // Those that have gone untold for longest, and of them the dearest.
  std::ranges::stable_sort(
      due, {}, [](const Due& one) { return std::pair(one.kept->told_at, -one.cost.hourly); });
  cut(due, kMostInARound);
  for (const Due& one : due) {
    one.kept->told_at = now;
    turn_.note(Notice::About::kNode, sources.node(one.id).ref(), "ScaleDownBlocked",
               fmt::format("the node is under-used and stays, at {}: {}{}{}",
                           format_monthly(one.cost), one.reason.text,
                           one.reason.remedy.empty() ? "" : ". Fix: ", one.reason.remedy));
  }
}

}  // namespace bellows::explain
