#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/quantity.h"
#include "base/time.h"
#include "control/settings.h"
#include "plan/drain_rules.h"
#include "plan/purchase.h"

namespace bellows {

struct Range {
  std::int64_t min = 0;
  std::int64_t max = 0;
};

struct ClusterLimits {
  struct Gpu {
    Symbol type;  // A value of the provider's GPU label.
    Range count;
  };

  int max_nodes = 0;  // 0 for no limit.
  Range cores{0, 320'000};
  Range memory_gib{0, 6'400'000};
  std::vector<Gpu> gpus;
};

struct ScaleUpOptions {
  PurchasePolicy purchase;
  Duration new_pod_delay = 0s;
  std::vector<Symbol> bypassed_schedulers;
  std::vector<Symbol> allowed_schedulers;
  bool enforce_min_size = true;
  bool from_zero = true;
  bool only_on_scan = false;  // --frequent-loops-enabled=false.
  bool proactive = false;
  int pod_injection_limit = 5000;
};

struct ForecastOptions {
  std::vector<std::string> startup_taints;
  std::vector<std::string> startup_taint_prefixes;
  std::vector<std::string> status_taints;
  Duration learned_lifetime = 87600h;
};

struct HealthOptions {
  double max_unready_percent = 45;
  int ok_unready_count = 3;
  Duration initial_backoff = 5min;
  Duration max_backoff = 30min;
  Duration backoff_reset = 3h;
  bool force_delete_unregistered = false;
};

struct ScaleDownOptions {
  bool enabled = true;
  bool unready_enabled = true;
  bool ignore_mirror_utilization = false;
  DrainRules drain_rules;
  Duration delay_after_add = 10min;
  Duration delay_after_delete = 0s;
  Duration delay_after_failure = 3min;
  bool delays_per_group = false;
  Duration recheck_timeout = 5min;
  int max_parallelism = 10;
  // When the user gives none, nodes drain together as long as they share no workload.
  std::optional<int> max_drain_parallelism;
  int max_soft_taints = 10;  // In flight at once; 0 for no soft taints.
  Duration candidate_ttl = 0s;
};

struct ConsolidationOptions {
  int max_disrupted_nodes = 5;
  double eviction_allowance = 2;  // For each replica of a workload, in a day.

  // Whether the thresholds' flags were given, even at their defaults.
  bool has_threshold = false;
  bool has_gpu_threshold = false;
};

struct RemovalOptions {
  struct Band {
    std::int32_t priority = 0;
    Duration max_grace;
  };

  bool cordon = true;
  Duration delay_after_taint = 5s;
  bool dynamic_delay = false;
  Duration max_grace = 600s;  // 0 for no cap.
  std::vector<Band> bands;    // Ascending. If any, they replace max_grace.
  Duration max_eviction_time = 2min;
  bool evict_daemons_when_empty = false;
  bool evict_daemons_when_drained = true;
  Duration deletion_delay_timeout = 2min;
  Duration batch_interval = 0s;
};

// Everything that the command line tells the core.
struct Options {
  bool dry_run = false;  // No action leaves the core, and it believes only what it sees.
  Duration scan_interval = 10s;
  std::int32_t expendable_cutoff = -10;
  GroupSettings group_defaults;
  ClusterLimits limits;
  ScaleUpOptions scale_up;
  ForecastOptions forecast;
  HealthOptions health;
  ScaleDownOptions scale_down;
  ConsolidationOptions consolidation;
  RemovalOptions removal;
};

}  // namespace bellows
