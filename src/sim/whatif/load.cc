#include <algorithm>
#include <cmath>

#include "sim/whatif/fields.h"
#include "sim/whatif/groups_file.h"

namespace bellows::sim::whatif {
namespace {

constexpr Duration kRampStep = 1min;
constexpr double kMostReplicas = 1'000'000;
constexpr double kMostChanges = 1'000'000;

// A value over time.
struct Curve {
  std::map<Duration, double> points;
  bool is_ramp = false;
  std::optional<Duration> period;

  // Nothing before the first point of a curve that does not repeat.
  std::optional<double> at(Duration time) const {
    if (period) time %= *period;
    const auto next = points.upper_bound(time);
    if (next == points.begin() && !period) return std::nullopt;
    const auto& [first, last] = std::tie(*points.begin(), *points.rbegin());
    using Point = std::pair<Duration, double>;
    const Point from =
        next == points.begin() ? Point(last.first - *period, last.second) : Point(*std::prev(next));
    if (!is_ramp || (next == points.end() && !period)) return from.second;
    const Point to =
        next == points.end() ? Point(first.first + *period, first.second) : Point(*next);
    return std::lerp(from.second, to.second,
                     to_seconds(time - from.first) / to_seconds(to.first - from.first));
  }

  std::set<Duration> changes(Duration length) const {
    std::set<Duration> times{0s};
    for (Duration base = 0s; base < length; base += period.value_or(length)) {
      for (const auto& [time, value] : points) times.insert(base + time);
    }
    for (Duration time = 0s; is_ramp && time < length; time += kRampStep) times.insert(time);
    return times;
  }
};

struct Written {
  std::string workload;
  Curve curve;
  bool is_factor = false;
  std::optional<Duration> run_time;
  std::optional<Duration> start_time;
  std::optional<Duration> stop_time;
};

Result<double> parse_factor(std::string_view text) {
  const double factor = parse_number(text).value_or(-1);
  if (factor >= 0 && factor <= kMostReplicas) return factor;
  return invalid("{:?} is not a factor such as 0.5 or 3", text.substr(0, 80));
}

Result<Duration> parse_period(std::string_view text) {
  const Result<Duration> period = parse_span(text);
  return period && *period < kRampStep ? invalid("it must be 1m or more") : period;
}

// One value holds from the start.
Result<> read_points(const Located& given, bool is_factor, Written& into) {
  if (!into.curve.points.empty()) return given.mistake("give replicas or scale, not both");
  into.is_factor = is_factor;
  auto entries = given.entries();
  if (entries.empty()) entries.emplace_back("0", given);
  for (const auto& [key, value] : entries) {
    const Result<Duration> time = parse_span(key);
    if (!time) return value.mistake("{}", time.error().message);
    const Result<double> amount = is_factor ? read_scalar(value, parse_factor)
                                            : Result<double>(read_scalar(value, parse_count));
    if (!amount) return std::unexpected(amount.error());
    if (!into.curve.points.emplace(*time, *amount).second) {
      return value.mistake("the time {} is given twice", key);
    }
  }
  return {};
}

Result<Written> read_entry(const Located& entry) {
  Written written;
  Curve& curve = written.curve;
  const Result<> read = read_fields(
      entry, "{workload: web, replicas: {0h: 2, 8h: 20}}",
      {scalar("workload", written.workload, parse_word),
       {"replicas", [&](const Located& points) { return read_points(points, false, written); }},
       {"scale", [&](const Located& points) { return read_points(points, true, written); }},
       scalar("ramp", curve.is_ramp, parse_switch),
       scalar("repeat", curve.period, parse_period),
       scalar("run-time", written.run_time, parse_span),
       scalar("start-time", written.start_time, parse_span),
       scalar("stop-time", written.stop_time, parse_span)});
  if (!read) return std::unexpected(read.error());
  if (written.workload.empty()) return entry.mistake("expected a workload: its name, or \"*\"");
  if (curve.period && !curve.points.empty() && curve.points.rbegin()->first >= *curve.period) {
    return entry.mistake("every time must come before the repeat, {}",
                         format_duration(*curve.period));
  }
  return written;
}

// "web", "shop/web", "shop/*" or "*".
bool selects(std::string_view pattern, const Load& load) {
  const std::size_t slash = pattern.find('/');
  if (slash != std::string_view::npos) {
    if (load.app.shape.ns != pattern.substr(0, slash)) return false;
    pattern.remove_prefix(slash + 1);
  }
  if (!pattern.ends_with('*')) return load.name == pattern;
  return load.name.starts_with(pattern.substr(0, pattern.size() - 1));
}

// Those whose number a person or a HorizontalPodAutoscaler sets.
bool is_scalable(const Load& load) {
  const WorkloadKind kind = load.app.traits.owner_kind;
  return kind != WorkloadKind::kDaemonSet && kind != WorkloadKind::kNone && !load.schedule;
}

void follow(const Written& written, Duration length, Load& load) {
  std::map<Duration, int> before = std::exchange(load.replicas, {});
  before.try_emplace(0s, load.app.replicas);
  std::set<Duration> times = written.curve.changes(length);
  for (const auto& [time, count] : before) times.insert(time);
  const bool is_job = load.app.traits.owner_kind == WorkloadKind::kJob && !written.curve.is_ramp;
  for (const Duration time : times) {
    const double base = std::prev(before.upper_bound(time))->second;
    const std::optional<double> value = written.curve.at(time);
    const double wanted = !value ? base : written.is_factor ? *value * base : *value;
    const int count = static_cast<int>(std::ceil(std::min(wanted, kMostReplicas) - 1e-9));
    // A Job's pods finish, so the same number again is a change.
    if (load.replicas.empty() || load.replicas.rbegin()->second != count || is_job) {
      load.replicas.emplace(time, count);
    }
  }
  load.app.replicas = load.replicas.extract(0s).mapped();
}

Result<> apply_entry(const Located& entry, World& world) {
  const Result<Written> written = read_entry(entry);
  if (!written) return std::unexpected(written.error());
  if (const auto period = written->curve.period;
      period && to_seconds(world.length) / to_seconds(*period) *
                        static_cast<double>(written->curve.points.size()) >
                    kMostChanges) {
    return entry.mistake("with its repeats, this has over {} changes", kMostChanges);
  }
  const bool is_wildcard = written->workload.ends_with('*');
  std::set<Symbol> counted;  // By namespace. A number of replicas is for all of a workload's loads.
  bool has_any = false;
  for (Load& load : world.loads) {
    if (!selects(written->workload, load)) continue;
    has_any = true;
    App& app = load.app;
    const bool is_job = app.traits.owner_kind == WorkloadKind::kJob;
    if (written->run_time && (is_job || !is_wildcard)) app.lifetime = written->run_time;
    app.start_time = written->start_time.value_or(app.start_time);
    app.stop_time = written->stop_time.value_or(app.stop_time);
    if (written->curve.points.empty() || (is_wildcard && (is_job || !is_scalable(load)))) continue;
    if (!is_scalable(load)) {
      return entry.mistake("{} is a {}, which has no replicas", load.name, load.kind);
    }
    if (!written->is_factor && !is_wildcard && !counted.insert(app.shape.ns).second) {
      return entry.mistake("the pods of {} differ, so give it a scale and not replicas", load.name);
    }
    follow(*written, world.length, load);
  }
  if (has_any) return {};
  std::vector<std::string_view> names;
  std::ranges::transform(world.loads, std::back_inserter(names), &Load::name);
  const std::string shown = written->workload.substr(0, 80);
  return entry["workload"].mistake("there is no workload {:?}; did you mean {}?", shown,
                                   nearest(lower(shown), names));
}

}  // namespace

Result<> apply_load(const Located& load, World& world) {
  for (const Located& entry : load.items()) {
    if (Result<> applied = apply_entry(entry, world); !applied) return applied;
  }
  return {};
}

}  // namespace bellows::sim::whatif
