#include "daemon/report/gauges.h"

#include <ctime>
#include <filesystem>
#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

#include "model/pod.h"

namespace bellows {
namespace {

using Label = prometheus::ClientMetric::Label;

const std::time_t kStartTime = std::time(nullptr);

// Adds families one after another, and samples to the last of them.
class Sheet {
 public:
  explicit Sheet(std::string_view prefix) : prefix_(prefix) {}

  Sheet& family(std::string_view name, std::string help,
                prometheus::MetricType type = prometheus::MetricType::Gauge) {
    families_.push_back({fmt::format("{}{}", prefix_, name), std::move(help), type});
    return *this;
  }

  template <typename Number>
  Sheet& sample(Number number, std::vector<Label> labels = {}) {
    const auto value = static_cast<double>(number);
    families_.back().metric.push_back(
        {.label = std::move(labels), .counter = {value}, .gauge = {value}});
    return *this;
  }

  template <typename Number>
  Sheet& sample(Number number, std::string label, std::string value) {
    return sample(number, {Label{std::move(label), std::move(value)}});
  }

  Families take() { return std::move(families_); }

 private:
  std::string_view prefix_;
  Families families_;
};

void add_cluster(const Status& status, const ClusterLimits& limits, Sheet& sheet) {
  std::int64_t max_nodes = 0;
  for (const GroupStatus& group : status.groups) max_nodes += group.max;
  if (limits.max_nodes > 0) max_nodes = std::min<std::int64_t>(max_nodes, limits.max_nodes);

  sheet.family("cluster_safe_to_autoscale", "1 while the cluster is healthy enough to scale.")
      .sample(status.running && status.healthy);
  sheet.family("nodes_count", "Nodes by state.")
      .sample(status.nodes.ready, "state", "ready")
      .sample(status.nodes.unready, "state", "unready")
      .sample(status.nodes.not_started, "state", "notStarted")
      .sample(status.nodes.suspended, "state", "suspended")
      .sample(status.nodes.unregistered, "state", "unregistered")
      .sample(status.nodes.long_unregistered, "state", "longUnregistered");
  sheet.family("node_groups_count", "Managed groups.")
      .sample(status.groups.size(), "node_group_type", "autoscaled")
      .sample(0, "node_group_type", "autoprovisioned");
  sheet.family("unschedulable_pods_count", "Pods that wait for a node.")
      .sample(status.unschedulable_pods, "type", "unschedulable")
      .sample(status.unprocessed_pods, "type", "scheduler_unprocessed")
      .sample(status.injected_pods, "type", "injected")
      .sample(status.skipped_injections, "type", "skipped_injection");
  sheet.family("max_nodes_count", "The most nodes that the groups and the limit allow.")
      .sample(max_nodes);
  sheet.family("cluster_cpu_current_cores", "CPU capacity of all nodes.")
      .sample(static_cast<double>(status.cpu_millicores) / 1000);
  sheet.family("cluster_memory_current_bytes", "Memory capacity of all nodes.")
      .sample(status.memory_bytes);
  sheet.family("cpu_limits_cores", "The range of --cores-total.")
      .sample(limits.cores.min, "direction", "minimum")
      .sample(limits.cores.max, "direction", "maximum");
  sheet.family("memory_limits_bytes", "The range of --memory-total.")
      .sample(static_cast<double>(limits.memory_gib.min) * kGiB, "direction", "minimum")
      .sample(static_cast<double>(limits.memory_gib.max) * kGiB, "direction", "maximum");
  sheet.family("node_taints_count", "Taints on nodes, by type.");
  for (const auto& [type, count] : status.taints) sheet.sample(count, "type", type);
}

void add_scale_down(const Status& status, Sheet& sheet) {
  sheet.family("unneeded_nodes_count", "Nodes that could go.").sample(status.unneeded);
  sheet.family("scale_down_in_cooldown", "1 while a delay holds removals back.")
      .sample(status.in_cooldown);
  sheet.family("pending_node_deletions", "Removals under way.").sample(status.removals);
  sheet.family("unremovable_nodes_count", "Nodes that stay, by the number of the reason.");
  for (int reason = 1; reason <= std::to_underlying(Unremovable::kWaitingForCompletion); ++reason) {
    const auto found = status.unremovable.find(Unremovable{reason});
    sheet.sample(found == status.unremovable.end() ? 0 : found->second, "reason",
                 std::to_string(reason));
  }
}

void add_money(const Status& status, bool per_group, Sheet& sheet) {
  const auto add_total = [&](std::string_view name, std::string help, Price GroupStatus::* member) {
    sheet.family(name, std::move(help));
    for (const auto source :
         {PriceSource::kSetting, PriceSource::kProvider, PriceSource::kEstimate}) {
      double total = 0;
      for (const GroupStatus& group : status.groups) {
        if (group.price.source == source) total += (group.*member).hourly;
      }
      sheet.sample(total, "price_source", std::string(name_of(source)));
    }
  };
  add_total("hourly_cost", "What the managed groups' machines cost an hour.", &GroupStatus::cost);
  add_total("hourly_waste", "The part of hourly_cost that no pod requests.", &GroupStatus::waste);
  if (!per_group) return;

  const auto add = [&](std::string_view name, std::string help, Price GroupStatus::* member) {
    sheet.family(name, std::move(help));
    for (const GroupStatus& group : status.groups) {
      sheet.sample((group.*member).hourly,
                   {Label{"node_group", group.id.str()},
                    Label{"price_source", std::string(name_of(group.price.source))}});
    }
  };
  add("node_group_hourly_price", "What one node of a group costs an hour.", &GroupStatus::price);
  add("node_group_hourly_cost", "What a group's machines cost an hour.", &GroupStatus::cost);
  add("node_group_hourly_waste", "The part of that which no pod requests.", &GroupStatus::waste);
}

void add_groups(const Status& status, Sheet& sheet) {
  const auto add = [&](std::string_view name, std::string help, auto member) {
    sheet.family(name, std::move(help));
    for (const GroupStatus& group : status.groups) {
      sheet.sample(group.*member, "node_group", group.id.str());
    }
  };
  add("node_group_min_count", "A group's minimum size.", &GroupStatus::min);
  add("node_group_max_count", "A group's maximum size.", &GroupStatus::max);
  add("node_group_target_count", "The size that a group is meant to have.", &GroupStatus::target);
  add("node_group_healthiness", "1 while a group is healthy enough to grow.",
      &GroupStatus::healthy);
  sheet.family("node_group_backoff_status", "1 while a group is backed off, by error code.");
  for (const GroupStatus& group : status.groups) {
    sheet.sample(group.backoff.has_value(),
                 {Label{"node_group", group.id.str()},
                  Label{"reason", group.backoff ? group.backoff->code : ""}});
  }
}

void add_interned(Sheet& sheet) {
  sheet.family("interned_values", "Distinct values that the model shares, by kind.")
      .sample(Interned<std::string>::pool_size(), "kind", "string")
      .sample(Shape::pool_size(), "kind", "shape")
      .sample(Interned<PodTraits>::pool_size(), "kind", "traits")
      .sample(Interned<NodeRules>::pool_size(), "kind", "node_rules")
      .sample(Interned<PodQuery>::pool_size(), "kind", "query")
      .sample(Interned<PodVolumes>::pool_size(), "kind", "volumes");
}

rlim_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

Families status_gauges(const Status& status, const ClusterLimits& limits, bool per_group) {
  Sheet sheet(kMetricPrefix);
  add_cluster(status, limits, sheet);
  add_scale_down(status, sheet);
  add_interned(sheet);
  add_money(status, per_group, sheet);
  if (per_group) add_groups(status, sheet);
  for (const char* name : {"overflowing_controllers_count", "max_node_skip_eval_duration_seconds",
                           "inconsistent_instances_migs_count"}) {
    sheet.family(name, "Always 0: what this counts cannot happen in bellows.").sample(0);
  }
  return sheet.take();
}

Families process_metrics() {
  std::int64_t virtual_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  std::error_code unreadable;
  const auto open_files =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd", unreadable), {});

  Sheet sheet("process_");
  sheet.family("cpu_seconds_total", "CPU time used.", prometheus::MetricType::Counter)
      .sample(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  sheet.family("resident_memory_bytes", "Resident memory.").sample(resident_pages * getpagesize());
  sheet.family("virtual_memory_bytes", "Address space.").sample(virtual_pages * getpagesize());
  sheet.family("virtual_memory_max_bytes", "Limit on address space.").sample(soft_limit(RLIMIT_AS));
  sheet.family("open_fds", "Open files.").sample(open_files);
  sheet.family("max_fds", "Limit on open files.").sample(soft_limit(RLIMIT_NOFILE));
  sheet.family("start_time_seconds", "Unix time of the start.").sample(kStartTime);
  return sheet.take();
}

}  // namespace bellows
