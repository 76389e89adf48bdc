#include "control/settings.h"

#include <algorithm>
#include <array>
#include <climits>

#include <re2/re2.h>

#include "base/text.h"

namespace bellows {
namespace {

constexpr double kLargestPrice = 1e6;
constexpr std::string_view kNone = "none";

// Dollars an hour. A machine that owns only part of its cores is priced by its memory.
constexpr double kBurstableGiBRate = 0.0104;

// Each kind of value: its form in words, and how to read and show it.
struct Size {
  static constexpr std::string_view kForm = "a whole number from 0 to 1000000";
  static std::optional<int> read(std::string_view text) { return parse_size(text); }
  static std::string show(int value) { return std::to_string(value); }
};

struct Share {
  static constexpr std::string_view kForm = "a number from 0 to 1";
  static std::optional<double> read(std::string_view text) {
    const auto value = parse_number(text);
    if (!value || *value < 0 || *value > 1) return std::nullopt;
    return *value;
  }
  static std::string show(double value) { return fmt::format("{}", value); }
};

struct Wait {
  static constexpr std::string_view kForm = "a duration such as 0s, 90s, 10m or 1h30m";
  static std::optional<Duration> read(std::string_view text) {
    const auto value = parse_duration(text);
    if (!value || *value < 0s) return std::nullopt;
    return *value;
  }
  static std::string show(Duration value) { return format_duration(value); }
};

// At zero, every new machine would be given up at once.
struct Deadline : Wait {
  static constexpr std::string_view kForm = "a duration above zero, such as 90s, 10m or 1h30m";
  static std::optional<Duration> read(std::string_view text) {
    const auto value = Wait::read(text);
    return value == 0s ? std::nullopt : value;
  }
};

struct Switch {
  static constexpr std::string_view kForm = "true or false";
  static std::optional<bool> read(std::string_view text) {
    const auto value = parse_bool(text);
    return value ? std::optional(*value) : std::nullopt;
  }
  static std::string show(bool value) { return value ? "true" : "false"; }
};

struct Mode {
  static constexpr std::string_view kForm = "delete or deallocate";
  static std::optional<ScaleDownMode> read(std::string_view text) {
    if (text == "delete") return ScaleDownMode::kDelete;
    if (text == "deallocate") return ScaleDownMode::kDeallocate;
    return std::nullopt;
  }
  static std::string show(ScaleDownMode value) {
    return value == ScaleDownMode::kDelete ? "delete" : "deallocate";
  }
};

struct Money {
  static constexpr std::string_view kForm = "a number above 0, such as 0.192";
  static std::optional<double> read(std::string_view text) {
    const auto value = parse_number(text.substr(text.starts_with('$') ? 1 : 0));
    if (!value || *value <= 0 || *value > kLargestPrice) return std::nullopt;
    return *value;
  }
  static std::string show(double value) { return fmt::format("{}", value); }
};

struct MoneyOrNothing : Money {
  static constexpr std::string_view kForm = "a number of 0 or more, such as 0.005";
  static std::optional<double> read(std::string_view text) {
    return parse_number(text) == 0.0 ? 0 : Money::read(text);
  }
};

struct Room {
  static constexpr std::string_view kForm = "a number of nodes, or a share from 0% to 90%";
  static constexpr auto read = parse_headroom;
  static constexpr auto show = format_headroom;
};

// These kinds take the text as it was typed, and say themselves what is wrong with it.
struct Zone {
  static constexpr std::string_view kForm = "a time zone such as America/New_York";
  static constexpr auto parse = parse_time_zone;
  static std::string show(const TimeZone& value) { return value.name; }
};

struct Hours {
  static constexpr std::string_view kForm = "days and times such as \"mon-fri 08:00-18:00; sat\"";
  static Result<WeeklyHours> parse(std::string_view text) { return parse_weekly_hours(text); }
  static constexpr auto show = format_weekly_hours;
};

struct Periods {
  static constexpr std::string_view kForm =
      "periods such as \"mon-fri 08:00-18:00 min=3 headroom=10%; sat,sun max=2\"";
  static constexpr auto parse = parse_schedule;
  static constexpr auto show = format_schedule;
};

template <typename Type>
auto parse(std::string_view text) {
  if constexpr (requires { Type::parse; }) {
    return Type::parse(text);
  } else {
    const auto value = Type::read(lower(text));
    using Parsed = Result<typename decltype(value)::value_type>;
    return value ? Parsed(*value) : Parsed(invalid("{:?} is not {}", text, Type::kForm));
  }
}

template <typename Type, auto Field>
constexpr Setting row(std::string_view name, std::string_view flag, std::string_view help) {
  return {name,
          flag,
          Type::kForm,
          help,
          [](std::string_view text, GroupSettings& into) -> Result<> {
            const auto value = parse<Type>(trim(text));
            if (!value) return std::unexpected(value.error());
            into.*Field = *value;
            return {};
          },
          [](const GroupSettings& settings) { return Type::show(settings.*Field); }};
}

// A setting that may be absent, which is spelled "none".
template <typename Type, auto Field>
constexpr Setting optional_row(std::string_view name, std::string_view flag,
                               std::string_view help) {
  Setting setting{name, flag, Type::kForm, help};
  setting.read = [](std::string_view text, GroupSettings& into) -> Result<> {
    if (lower(trim(text)) == kNone) {
      into.*Field = {};
      return {};
    }
    const auto value = parse<Type>(trim(text));
    if (!value) return std::unexpected(value.error());
    into.*Field = *value;
    return {};
  };
  setting.show = [](const GroupSettings& settings) {
    const auto& value = settings.*Field;
    if (value == std::remove_cvref_t<decltype(value)>()) return std::string(kNone);
    if constexpr (requires { *value; }) {
      return Type::show(*value);
    } else {
      return Type::show(value);
    }
  };
  return setting;
}

using S = GroupSettings;
constexpr std::array kSettings = {
    row<Size, &S::min>("min", "", "The size that the group is kept at or above."),
    row<Size, &S::max>("max", "", "The size that the group is never grown past."),
    row<Share, &S::utilization_threshold>(
        "scaledownutilizationthreshold", "scale-down-utilization-threshold",
        "A node whose pods request more than this share of its CPU or memory stays."),
    row<Share, &S::gpu_utilization_threshold>(
        "scaledowngpuutilizationthreshold", "scale-down-gpu-utilization-threshold",
        "A GPU node whose pods request more than this share of its GPUs stays."),
    row<Wait, &S::unneeded_time>("scaledownunneededtime", "scale-down-unneeded-time",
                                 "How long a ready node is unneeded before it goes."),
    row<Wait, &S::unready_time>("scaledownunreadytime", "scale-down-unready-time",
                                "How long an unready node is unneeded before it goes."),
    row<Deadline, &S::provision_time>("maxnodeprovisiontime", "max-node-provision-time",
                                      "How long an ordered machine has to register as a Node."),
    row<Deadline, &S::startup_time>("maxnodestartuptime", "max-node-startup-time",
                                    "How long a new Node has to become ready."),
    row<Switch, &S::ignore_daemon_utilization>(
        "ignoredaemonsetsutilization", "ignore-daemonsets-utilization",
        "Whether DaemonSet pods are left out of a node's utilisation."),
    row<Mode, &S::scale_down_mode>(
        "scaledownmode", "",
        "Whether an unneeded machine is deleted, or stopped and started again when needed."),
    row<Switch, &S::stop_when_emptied>(
        "stopwhenemptied", "",
        "Whether an AKS pool that someone else takes to 0 is left there as stopped."),
    optional_row<Money, &S::hourly_price>(
        "price", "", "What one node really costs an hour, with reservations and discounts."),
    row<Room, &S::headroom>("headroom", "", "Room that is kept free, ahead of any pod."),
    optional_row<Periods, &S::schedule>("schedule", "",
                                        "Other bounds and headroom for certain days and hours."),
    row<Zone, &S::time_zone>("timezone", "", "Where the group's days and hours are counted."),
    optional_row<Size, &S::max_nodes_per_hour>(
        "maxnodesperhour", "", "The most nodes that are added to the group in any one hour."),
    row<Switch, &S::consolidate>(
        "consolidate", "consolidate",
        "Whether nodes are replaced and merged when that pays. If not, underused ones only go."),
    row<Switch, &S::consolidate_sensitive>(
        "consolidatesensitive", "",
        "Whether a node over half full is moved though it runs a lone replica, a StatefulSet or a "
        "Job."),
    row<MoneyOrNothing, &S::saving_per_pod>(
        "consolidationsavingperpod", "consolidation-saving-per-pod",
        "What a move must save an hour for each pod that it evicts."),
    optional_row<Hours, &S::quiet_hours>("quiethours", "quiet-hours",
                                         "When no pod is evicted from a ready node."),
};

// Lays one value over another, remembering where each came from.
const std::string kCloudSource = "the cloud";

class Layers {
 public:
  Layers(const GroupSettings& flags, const ResolvedSettings* last) : last_(last) {
    resolved_.values = flags;
    for (const Setting& setting : kSettings) {
      if (setting.name == "min" || setting.name == "max") continue;
      resolved_.sources[std::string(setting.name)] =
          setting.show(flags) == setting.show({}) ? "default" : fmt::format("--{}", setting.flag);
    }
  }

  void lay(std::string_view name, std::string_view text, const std::string& source) {
    const Setting* setting = find_setting(name);
    if (setting == nullptr) {
      std::vector<std::string_view> names;
      std::ranges::transform(kSettings, std::back_inserter(names), &Setting::name);
      resolved_.problems.push_back(fmt::format("{}: there is no such setting; the nearest is {}",
                                               source, nearest(name, names)));
      return;
    }
    const std::string key(setting->name);
    if (const Result<> read = setting->read(text, resolved_.values); !read) {
      resolved_.problems.push_back(fmt::format("{}: {}", source, read.error().message));
      keep_last(key);
      return;
    }
    resolved_.sources[key] = source;
  }

  void lay(const Bounds& bounds, const std::string& source) {
    if (bounds.min) lay("min", std::to_string(*bounds.min), source);
    if (bounds.max) lay("max", std::to_string(*bounds.max), source);
  }

  ResolvedSettings finish(const Group& group, const ProviderTraits& traits, bool adopted) && {
    const GroupSettings& values = resolved_.values;
    if (has("min") && has("max") && values.min > values.max) {
      resolved_.problems.push_back(fmt::format("min {} ({}) is above max {} ({})", values.min,
                                               resolved_.sources["min"], values.max,
                                               resolved_.sources["max"]));
      keep_last("min");
      keep_last("max");
    }
    confine("min", resolved_.values.min, group.hard_bounds);
    confine("max", resolved_.values.max, group.hard_bounds);
    for (Period& period : resolved_.values.schedule) {
      const std::string& source = resolved_.sources["schedule"];
      if (period.min) confine("min", *period.min, source, group.hard_bounds);
      if (period.max) confine("max", *period.max, source, group.hard_bounds);
    }
    if (group.selection == Selection::kExcluded ||
        (group.selection == Selection::kUnselected && !adopted)) {
      resolved_.why_unmanaged = group.why_unselected;
    } else if (!has("min") || !has("max")) {
      resolved_.why_unmanaged =
          fmt::format("it has no valid {}; set {}", has("min") ? "maximum" : "minimum",
                      has("min") ? traits.max_tag : traits.min_tag);
    } else {
      resolved_.managed = true;
    }
    return std::move(resolved_);
  }

 private:
  bool has(const std::string& name) const { return resolved_.sources.contains(name); }

  // Past a hard minimum, nodes would be drained whose machines cannot then be removed.
  bool confine(std::string_view name, int& value, const std::string& source, const Bounds& hard) {
    const int allowed = std::min(std::max(value, hard.min.value_or(0)), hard.max.value_or(INT_MAX));
    if (allowed == value) return false;
    resolved_.problems.push_back(
        fmt::format("{} {} ({}) is outside the group's bounds in the cloud, so {} is used", name,
                    value, source, allowed));
    value = allowed;
    return true;
  }

  void confine(const std::string& name, int& value, const Bounds& hard) {
    if (has(name) && confine(name, value, resolved_.sources[name], hard)) {
      resolved_.sources[name] = kCloudSource;
    }
  }

  // A bad bound with no good one before it unsets the bound: a default could be far from the
  // value that was meant.
  void keep_last(const std::string& name) {
    const bool is_bound = name == "min" || name == "max";
    if (last_ != nullptr && last_->sources.contains(name) && (last_->managed || !is_bound)) {
      const Setting& setting = *find_setting(name);
      std::ignore = setting.read(setting.show(last_->values), resolved_.values);
      resolved_.sources[name] = last_->sources.at(name);
    } else if (is_bound) {
      resolved_.sources.erase(name);
    }
  }

  const ResolvedSettings* last_;
  ResolvedSettings resolved_;
};

}  // namespace

std::optional<std::string> setting_named_by(std::string_view tag, const ProviderTraits& traits) {
  const std::string key = lower(trim(tag));
  if (key == lower(traits.min_tag)) return "min";
  if (key == lower(traits.max_tag)) return "max";
  if (key.starts_with(lower(traits.option_prefix))) return key.substr(traits.option_prefix.size());
  return std::nullopt;
}

std::span<const Setting> all_settings() { return kSettings; }

const Setting* find_setting(std::string_view name) {
  const auto found = std::ranges::find(kSettings, lower(trim(name)), &Setting::name);
  return found == kSettings.end() ? nullptr : &*found;
}

bool GroupRule::selects(const Group& group) const {
  if (!name.empty() && lower(name) != lower(group.id.str())) return false;
  if (!pattern.empty() && !RE2::FullMatch(group.id.str(), RE2(pattern, RE2::Quiet))) return false;
  return std::ranges::all_of(tags, [&](const auto& wanted) {
    const auto found = group.tags.find(wanted.first);
    return found != group.tags.end() && found->second == wanted.second;
  });
}

ResolvedSettings resolve_settings(const Group& group, const ProviderTraits& traits,
                                  const GroupSettings& flags, std::span<const GroupRule> rules,
                                  const ResolvedSettings* last) {
  Layers layers(flags, last);
  layers.lay(group.hard_bounds, kCloudSource);
  layers.lay(group.default_bounds, "discovery spec");
  for (const auto& [tag, value] : group.tags) {
    const auto name = setting_named_by(tag, traits);
    if (name && !trim(value).empty()) layers.lay(*name, value, "tag " + tag);
  }
  layers.lay(group.fixed_bounds, "--nodes");

  bool adopted = false;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const GroupRule& rule = rules[i];
    if (!rule.selects(group)) continue;
    adopted |= rule.settings.contains("min") && rule.settings.contains("max");
    for (const auto& [name, value] : rule.settings) {
      layers.lay(name, value, fmt::format("rule {}", i + 1));
    }
  }
  if (group.is_all_or_nothing) layers.lay("consolidate", "false", std::string(kCloudSource));
  return std::move(layers).finish(group, traits, adopted);
}

Price price_of(const Group& group, const GroupSettings& settings, const Resources& capacity) {
  if (settings.hourly_price) return {*settings.hourly_price, PriceSource::kSetting};
  if (group.hourly_price) return {*group.hourly_price, PriceSource::kProvider};
  double estimate = estimate_hourly_price(capacity);
  if (group.is_burstable) {
    estimate = std::min(estimate, kBurstableGiBRate * static_cast<double>(capacity.memory) / kGiB);
  }
  return {estimate * (group.is_spot ? kSpotShareOfPrice : 1), PriceSource::kEstimate};
}

Instant follow_schedule(ResolvedSettings& settings, Instant now) {
  GroupSettings& values = settings.values;
  const auto lay = [&](const char* name, const auto& given, auto& value) {
    if (!given) return;
    value = *given;
    settings.sources[name] = kScheduleSource;
  };
  const int usual_max = values.max;
  Instant next_change = kNever;
  if (!settings.managed) return next_change;
  for (const Period& period : values.schedule) {
    if (period.min > period.max.value_or(usual_max)) {
      settings.problems.push_back(fmt::format("{}: min={} is above max {}, which holds",
                                              settings.sources["schedule"], *period.min,
                                              usual_max));
    }
    next_change = std::min(next_change, period.hours.next_change(now, values.time_zone));
    if (!period.hours.contains(now, values.time_zone)) continue;
    lay("min", period.min, values.min);
    lay("max", period.max, values.max);
    lay("headroom", period.headroom, values.headroom);
  }
  values.min = std::min(values.min, values.max);
  return next_change;
}

}  // namespace bellows
