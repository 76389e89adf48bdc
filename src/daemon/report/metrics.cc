#include "daemon/report/metrics.h"

#include <cmath>
#include <mutex>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>

#include "daemon/report/gauges.h"

namespace bellows {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;
using prometheus::Summary;
using Of = Tally::Of;

Histogram::BucketBoundaries geometric(double first, double factor, int count) {
  Histogram::BucketBoundaries bounds{first};
  while (std::ssize(bounds) < count) bounds.push_back(bounds.back() * factor);
  return bounds;
}

}  // namespace

struct Metrics::Parts {
  template <typename Metric>
  Family<Metric>& family(std::string_view name, const std::string& help) {
    return prometheus::detail::Builder<Metric>()
        .Name(fmt::format("{}{}", kMetricPrefix, name))
        .Help(help)
        .Register(registry);
  }

  void time(const std::string& function, double took) {
    durations.Add({{"function", function}}, duration_buckets).Observe(took);
    quantiles.Add({{"function", function}}, objectives, 1h).Observe(took);
  }

  // GPU nodes count a second time, in a counter that upstream has deprecated.
  static void count_nodes(const Tally& tally, Family<Counter>& all, Family<Counter>& with_gpu) {
    prometheus::Labels labels{{"gpu_resource_name", tally.gpu_resource.str()},
                              {"gpu_name", tally.gpu_name.str()}};
    if (tally.of != Of::kScaledUpNodes) labels["reason"] = tally.reason;
    if (!tally.gpu_resource.empty()) with_gpu.Add(labels).Increment(tally.amount);
    labels["dra_drivers"] = "";
    all.Add(labels).Increment(tally.amount);
  }

  void count(const Tally& tally) {
    const auto add = [&](Family<Counter>& counter, const prometheus::Labels& labels) {
      counter.Add(labels).Increment(tally.amount);
    };
    switch (tally.of) {
      case Of::kScaledUpNodes:
        return count_nodes(tally, scaled_up, scaled_up_gpu);
      case Of::kScaledDownNodes:
        return count_nodes(tally, scaled_down, scaled_down_gpu);
      case Of::kFailedScaleUps:
        return count_nodes(tally, failed, failed_gpu);
      case Of::kFailedNodeCreations:
        return add(failed_nodes, {{"reason", tally.reason}});
      case Of::kEvictedPods:
        return add(evicted, {{"eviction_result", tally.reason}});
      case Of::kSkippedScaleUps:
        return add(skipped, {{"direction", "up"}, {"reason", tally.reason}});
      case Of::kSkippedScaleDowns:
        return add(skipped, {{"direction", "down"}, {"reason", tally.reason}});
      case Of::kUnregisteredRemoved:
        return add(unregistered, {});
      case Of::kErrors:
        return add(errors, {{"type", tally.reason}});
      case Of::kNodeDeletionSeconds:
        return time("scaleDown:nodeDeletion", tally.amount);
      case Of::kShapesBoughtFor:
        return variety.Add(tally.labels, geometric(1, 2, 6)).Observe(tally.amount);
      case Of::kMoves:
        return add(moves, {{"result", tally.reason}});
      case Of::kHourlySavings:
        return savings.Add({{"price_source", tally.reason}}).Increment(tally.amount);
      case Of::kRemovalLatencySeconds:
        if (!removal_latency) return;
        return latency.Add({{"deleted", tally.reason}}, latency_buckets).Observe(tally.amount);
    }
  }

  // So that the first increase shows in a rate.
  void start_at_zero(Of of, std::initializer_list<const char*> reasons) {
    for (const char* reason : reasons) count({.of = of, .amount = 0, .reason = reason});
  }

  const ClusterLimits limits;
  const bool per_group;
  const bool removal_latency;
  std::optional<Instant> last_step;

  const Histogram::BucketBoundaries duration_buckets =
      geometric(0.1, std::pow(1800 / 0.1, 1.0 / 149), 150);
  const Histogram::BucketBoundaries latency_buckets = geometric(1, 1.5, 19);
  const Summary::Quantiles objectives{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}};

  prometheus::Registry registry;
  Family<Counter>& scaled_up = family<Counter>("scaled_up_nodes_total", "Nodes ordered.");
  Family<Counter>& scaled_up_gpu =
      family<Counter>("scaled_up_gpu_nodes_total", "GPU nodes ordered.");
  Family<Counter>& scaled_down = family<Counter>("scaled_down_nodes_total", "Nodes removed.");
  Family<Counter>& scaled_down_gpu =
      family<Counter>("scaled_down_gpu_nodes_total", "GPU nodes removed.");
  Family<Counter>& failed = family<Counter>("failed_scale_ups_total", "Orders that failed.");
  Family<Counter>& failed_gpu =
      family<Counter>("failed_gpu_scale_ups_total", "Orders of GPU nodes that failed.");
  Family<Counter>& failed_nodes =
      family<Counter>("failed_node_creations_total", "Nodes that were ordered and never came.");
  Family<Counter>& evicted = family<Counter>("evicted_pods_total", "Evictions, by result.");
  Family<Counter>& skipped =
      family<Counter>("skipped_scale_events_count", "Times that a resource limit held scaling.");
  Family<Counter>& unregistered = family<Counter>("old_unregistered_nodes_removed_count",
                                                  "Instances removed for never becoming nodes.");
  Family<Counter>& errors = family<Counter>("errors_total", "Errors, by type.");
  Family<Counter>& moves = family<Counter>("consolidation_moves_total", "Moves, by result.");
  Family<Gauge>& savings = family<Gauge>("consolidation_hourly_savings",
                                         "What moves have taken off the hourly cost since start.");
  Family<Gauge>& activity = family<Gauge>("last_activity", "Unix time of the last step of a kind.");
  Family<Histogram>& durations =
      family<Histogram>("function_duration_seconds", "How long steps and removals take.");
  Family<Summary>& quantiles = family<Summary>(
      "function_duration_quantile_seconds", "How long steps and removals took in the last hour.");
  Family<Histogram>& latency =
      family<Histogram>("node_removal_latency_seconds", "How long nodes stay unneeded.");
  Family<Histogram>& variety =
      family<Histogram>("binpacking_heterogeneity", "How many kinds of pod an order was for.");

  std::mutex mutex;  // Held only to pass the pointer.
  std::shared_ptr<const Families> gauges;
};

Metrics::Metrics(ClusterLimits limits, bool per_group, bool removal_latency)
    : parts_(std::make_unique<Parts>(std::move(limits), per_group, removal_latency)) {
  parts_->start_at_zero(
      Of::kErrors,
      {"cloudProviderError", "apiCallError", "internalError", "transientError",
       "configurationError", "nodeGroupDoesNotExistError", "unexpectedScaleDownStateError"});
  parts_->start_at_zero(Of::kFailedScaleUps, {"cloudProviderError", "apiCallError", "timeout"});
  parts_->start_at_zero(Of::kScaledDownNodes, {"underutilized", "empty", "unready"});
  parts_->start_at_zero(Of::kMoves, {"completed", "called_off"});
  parts_->start_at_zero(Of::kEvictedPods, {"succeeded", "failed"});
  for (const Of of : {Of::kSkippedScaleUps, Of::kSkippedScaleDowns}) {
    parts_->start_at_zero(of, {"CpuResourceLimit", "MemoryResourceLimit"});
  }
  for (const Of of : {Of::kScaledUpNodes, Of::kUnregisteredRemoved}) {
    parts_->start_at_zero(of, {""});
  }
}

Metrics::~Metrics() = default;

void Metrics::stepped(const Decisions& decisions, Duration took, Instant now) {
  if (parts_->last_step) {
    parts_->time("loopWait", to_seconds(std::max<Duration>(now - *parts_->last_step - took, 0s)));
  } else if (!parts_->gauges) {
    show({});
  }
  parts_->last_step = now;

  const auto note = [&](const char* activity) {
    parts_->activity.Add({{"activity", activity}}).Set(static_cast<double>(to_unix_seconds(now)));
  };
  note("main");
  parts_->time("main", to_seconds(took));
  // Alerts expect these three to advance in a quiet cluster too.
  if (decisions.saw_cluster && decisions.saw_groups) {
    for (const char* activity : {"mainSuccessful", "autoscaling", "scaleDown"}) note(activity);
  }
  if (decisions.tried_scale_up) {
    note("scaleUp");
    parts_->time("scaleUp", to_seconds(took));
  }
  if (decisions.tried_scale_down) parts_->time("scaleDown", to_seconds(took));
  for (const Tally& tally : decisions.tallies) parts_->count(tally);
}

void Metrics::called(const CloudCall& call) {
  parts_
      ->family<Histogram>(fmt::format("{}_request_duration_seconds", call.cloud),
                          "How long requests to the cloud take.")
      .Add({{"endpoint", std::string(call.endpoint)}, {"status", std::string(call.status)}},
           Histogram::BucketBoundaries{0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 2, 5,
                                       10, 20, 30, 60})
      .Observe(to_seconds(call.took));
  if (call.cloud != "gce") return;
  const std::size_t slash = call.endpoint.find('/');
  parts_->family<Counter>("gce_request_count", "Requests to Compute Engine.")
      .Add({{"resource", std::string(call.endpoint.substr(0, slash))},
            {"verb", std::string(call.endpoint.substr(slash + 1))}})
      .Increment();
}

void Metrics::show(const Status& status) {
  auto gauges =
      std::make_shared<const Families>(status_gauges(status, parts_->limits, parts_->per_group));
  const std::scoped_lock lock(parts_->mutex);
  parts_->gauges.swap(gauges);
}

std::string Metrics::text() const {
  std::unique_lock lock(parts_->mutex);
  const std::shared_ptr<const Families> gauges = parts_->gauges;
  lock.unlock();

  Families families = process_metrics();
  if (gauges) {
    std::ranges::copy(*gauges, std::back_inserter(families));
    std::ranges::move(parts_->registry.Collect(), std::back_inserter(families));
  }
  std::erase_if(families, [](const auto& family) { return family.metric.empty(); });
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace bellows
