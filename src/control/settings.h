#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "control/schedule.h"
#include "model/group.h"
#include "plan/price.h"

namespace bellows {

enum class ScaleDownMode { kDelete, kDeallocate };

// What may differ from group to group.
struct GroupSettings {
  int min = 0;
  int max = 0;
  double utilization_threshold = 0.5;
  double gpu_utilization_threshold = 0.5;
  Duration unneeded_time = 10min;
  Duration unready_time = 20min;
  Duration provision_time = 15min;
  Duration startup_time = 15min;
  bool ignore_daemon_utilization = false;
  ScaleDownMode scale_down_mode = ScaleDownMode::kDelete;
  bool stop_when_emptied = true;
  std::optional<double> hourly_price;
  Headroom headroom;
  Schedule schedule;
  TimeZone time_zone;
  std::optional<int> max_nodes_per_hour;
  bool consolidate = true;
  bool consolidate_sensitive = false;
  double saving_per_pod = 0.005;
  WeeklyHours quiet_hours;

  bool operator==(const GroupSettings&) const = default;
};

// One row of the table that tags, annotations, group rules and their reference page all follow.
struct Setting {
  std::string_view name;
  std::string_view flag;  // The flag that gives its default, if one does.
  std::string_view form;  // "a number from 0 to 1".
  std::string_view help;
  Result<> (*read)(std::string_view text, GroupSettings& into);
  std::string (*show)(const GroupSettings& settings);
};

std::span<const Setting> all_settings();
const Setting* find_setting(std::string_view name);

// The setting that a tag is meant for, whatever its letter case and spaces.
std::optional<std::string> setting_named_by(std::string_view tag, const ProviderTraits& traits);

// A rule of the bellows-groups ConfigMap. It selects the groups that pass every test it has.
struct GroupRule {
  std::string name;     // A group ID, in any case.
  std::string pattern;  // A regular expression for a whole group ID.
  std::map<std::string, std::string> tags;
  std::map<std::string, std::string> settings;  // By setting name, min and max among them.

  bool selects(const Group& group) const;
  bool operator==(const GroupRule&) const = default;
};

struct ResolvedSettings {
  GroupSettings values;
  std::map<std::string, std::string> sources;  // By setting name: "tag max", "rule 2", "default".
  bool managed = false;
  std::string why_unmanaged;
  std::vector<std::string> problems;  // Each names the key, the value and the accepted form.
};

// Later wins: the flags, the discovery spec, the group's tags, --nodes, the rules in order.
// A bad value leaves its setting as it was in `last`, or else as the layers below have it.
ResolvedSettings resolve_settings(const Group& group, const ProviderTraits& traits,
                                  const GroupSettings& flags, std::span<const GroupRule> rules,
                                  const ResolvedSettings* last = nullptr);

// Of one node: the setting, else the provider's, else an estimate from this capacity.
Price price_of(const Group& group, const GroupSettings& settings, const Resources& capacity);

inline constexpr std::string_view kScheduleSource = "schedule";

// Lays the periods of the schedule that hold now over all the rest. Returns when they next change.
Instant follow_schedule(ResolvedSettings& settings, Instant now);

}  // namespace bellows
