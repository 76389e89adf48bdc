#include "daemon/ui/history.h"

#include <algorithm>

#include "daemon/ui/render.h"

namespace bellows {
namespace {

constexpr int kVersion = 1;
constexpr Duration kSpan = 24h;
constexpr std::size_t kMostTotals = 360;
constexpr std::size_t kMostSizes = 120;
constexpr std::size_t kMostDecisions = 200;
constexpr std::size_t kLongestMessage = 400;

// Keeps a series within the span and the count. It loses the point that stood for the least time,
// so it grows coarser rather than shorter.
template <typename Point>
void thin(std::deque<Point>& series, Instant Point::* time, std::size_t most, Instant now) {
  while (series.size() > 1 && series[1].*time <= now - kSpan) series.pop_front();
  if (series.size() <= most) return;
  std::size_t briefest = 1;
  const auto span = [&](std::size_t i) { return series[i + 1].*time - series[i - 1].*time; };
  for (std::size_t i = 2; i + 1 < series.size(); ++i) {
    if (span(i) < span(briefest)) briefest = i;
  }
  series.erase(series.begin() + static_cast<std::ptrdiff_t>(briefest));
}

}  // namespace

void History::sample(const Status& status, Instant now) {
  if (!status.running) return;
  const std::scoped_lock lock(mutex_);
  Totals& totals = totals_.emplace_back(now, status.nodes.registered(), status.unschedulable_pods);
  auto before = std::exchange(sizes_, {});
  for (const GroupStatus& group : status.groups) {
    totals.cost += group.cost;
    totals.waste += group.waste;
    std::deque<Size>& sizes = sizes_[group.id.str()] = std::move(before[group.id.str()]);
    if (sizes.empty() || std::tie(sizes.back().target, sizes.back().min, sizes.back().max) !=
                             std::tie(group.target, group.min, group.max)) {
      sizes.push_back({now, group.target, group.min, group.max});
    }
    thin(sizes, &Size::since, kMostSizes, now);
  }
  thin(totals_, &Totals::at, kMostTotals, now);
}

// A decision is also told to each of its pods, which would crowd out all else.
void History::note(const Notice& notice, Instant now) {
  using enum Notice::About;
  if (notice.about == kPod) return;
  const std::string_view kind = notice.about == kNode    ? "node"
                                : notice.about == kGroup ? "group"
                                                         : "";
  const std::scoped_lock lock(mutex_);
  decisions_.push_back({now, notice.is_warning, notice.reason,
                        kind.empty() ? "" : fmt::format("{} {}", kind, notice.object.name),
                        notice.message.substr(0, kLongestMessage)});
  if (decisions_.size() > kMostDecisions) decisions_.pop_front();
}

Json History::json() const {
  std::unique_lock lock(mutex_);
  const auto [totals, sizes, decisions] = std::tuple(totals_, sizes_, decisions_);
  lock.unlock();

  Json json{{"version", kVersion},
            {"totals", Json::array()},
            {"sizes", Json::object()},
            {"decisions", Json::array()}};
  for (const Totals& one : totals) {
    json["totals"].push_back({{"at", to_unix_seconds(one.at)},
                              {"nodes", one.nodes},
                              {"waitingPods", one.waiting_pods},
                              {"cost", price_json(one.cost)},
                              {"waste", price_json(one.waste)}});
  }
  for (const auto& [group, series] : sizes) {
    for (const Size& size : series) {
      json["sizes"][group].push_back(
          {to_unix_seconds(size.since), size.target, size.min, size.max});
    }
  }
  for (const Decision& decision : decisions) {
    json["decisions"].push_back({{"at", to_unix_seconds(decision.at)},
                                 {"warning", decision.is_warning},
                                 {"reason", decision.reason},
                                 {"subject", decision.subject},
                                 {"message", decision.message}});
  }
  return json;
}

}  // namespace bellows
