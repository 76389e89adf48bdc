// Churns uniquely named pods, groups and nodes past bellows, and checks that it keeps none of them.

#include <deque>
#include <iostream>
#include <thread>

#include "base/text.h"
#include "playground/capi/cluster_api.h"
#include "playground/cluster/workloads.h"
#include "playground/host/bellows.h"

namespace bellows::playground {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration kTick = 500ms;  // One pod comes and one goes.
constexpr Duration kTide = 1min;   // The number of pods rises and falls, and the nodes with it.
constexpr std::size_t kLowWater = 4;
constexpr std::size_t kHighWater = 40;
constexpr int kLabels = 20;
constexpr Duration kTimeToDrain = 8min;  // Recent pods' shapes are kept for five.

constexpr double kSpareBytes = 512 << 10;  // Less than 300 bytes for each pod of the second half.
constexpr double kSpareDescriptors = 2;
constexpr double kSpareInterned = 50;

struct Sample {
  double bytes = 0;
  double descriptors = 0;
  double interned = 0;
};

Sample sample(const Bellows& bellows) {
  const auto read = [&](std::string_view name) {
    const std::optional<double> value = bellows.metric(name);
    if (!value) give_up("bellows does not report {}\n{}", name, bellows.tail(20));
    return *value;
  };
  return {read("process_resident_memory_bytes"), read("process_open_fds"),
          read("cluster_autoscaler_interned_values")};
}

void print(std::string_view when, const Sample& sample) {
  std::cout << fmt::format("{:<28} {:6.2f} MiB {:4} descriptors {:6} interned", when,
                           sample.bytes / (1 << 20), sample.descriptors, sample.interned)
            << '\n'
            << std::flush;
}

// Nothing about it is shared with another pod. Every tenth fits no group.
Json unique_pod(int serial) {
  const std::string name = fmt::format("churn-{}", serial);
  Json pod = serial % 2 == 0 ? one_to_a_node(name) : Json::object();
  if (serial % 3 == 0) {
    pod.merge_patch(spread_over_zones(name));
    pod["spec"]["topologySpreadConstraints"][0].erase("minDomains");
  }
  pod["apiVersion"] = "v1";
  pod["kind"] = "Pod";
  pod["metadata"] = {{"name", name},
                     {"labels", {{"app", name}}},
                     {"annotations", {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "true"}}}};
  for (int i = 0; i < kLabels; ++i) {
    pod["metadata"]["labels"][fmt::format("{}.example.com/key-{}", name, i)] =
        fmt::format("{}-value-{}", name, i);
  }
  const Json requests = {{"cpu", "400m"}, {"memory", fmt::format("{}Ki", 100'000 + serial)}};
  pod["spec"]["containers"].push_back(
      {{"name", "app"}, {"image", name}, {"resources", {{"requests", requests}}}});
  pod["spec"]["tolerations"].push_back({{"key", name}, {"operator", "Exists"}});
  if (serial % 10 == 0) pod["spec"]["nodeSelector"] = {{"nowhere", name}};
  return pod;
}

class Churn {
 public:
  Churn(Api& api, ClusterApi& capi) : api_(api), capi_(capi) {}

  void run_a_tide() {
    const std::string group = fmt::format("tide-{}", ++tides_);
    const Json budget = api_.apply(budget_for(group, 1));
    capi_.add({.name = group, .max = 2, .zone = group, .node = {.labels = {{group, group}}}});
    const auto start = Clock::now();
    for (auto next = start; Clock::now() < start + kTide; next += kTick) {
      std::this_thread::sleep_until(next);
      api_.post(kPods, unique_pod(++pods_));
      lower_to(Clock::now() < start + kTide * 2 / 3 ? kHighWater : kLowWater);
    }
    api_.remove(api_.path_of(budget));
    groups_.push_back(group);
    if (groups_.size() > 2) retire_a_group();
  }

  void clear() {
    lower_to(0);
    while (!groups_.empty()) retire_a_group();
  }

  int pods() const { return pods_; }

 private:
  void lower_to(std::size_t level) {
    while (std::cmp_greater(pods_ - deleted_, level)) {
      api_.remove(fmt::format("{}/churn-{}", kPods, ++deleted_));
    }
  }

  void retire_a_group() {
    capi_.remove(groups_.front());
    groups_.pop_front();
  }

  inline static const std::string kPods = "/api/v1/namespaces/default/pods";

  Api& api_;
  ClusterApi& capi_;
  std::deque<std::string> groups_;
  int tides_ = 0;
  int pods_ = 0;
  int deleted_ = 0;
};

double median(std::span<const Sample> samples, double Sample::* field) {
  std::vector<double> values;
  for (const Sample& each : samples) values.push_back(each.*field);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

bool check(std::string_view what, double before, double now, double spare) {
  const bool holds = now <= before + spare;
  std::cout << fmt::format("{}  {}: {:.0f}, then {:.0f}\n", holds ? "ok  " : "FAIL", what, before,
                           now);
  return holds;
}

bool soak(std::size_t minutes, const Path& program) {
  ControlPlane plane({.controllers = {}});
  Kubelets kubelets(plane.kubeconfig());
  ClusterApi capi(plane, kubelets);
  capi.add({.name = "steady", .zone = "steady"});
  Arguments arguments = quick_scale_down();
  arguments.insert(arguments.end(), {"--cloud-provider=clusterapi", "--emit-per-nodegroup-metrics",
                                     "--kubeconfig=" + plane.kubeconfig().string()});
  const Bellows bellows(arguments, {}, program);
  if (!wait_until([&] { return bellows.metric("cluster_autoscaler_node_groups_count") == 1; })) {
    give_up("bellows did not start\n{}", bellows.tail(20));
  }
  const Sample empty = sample(bellows);
  print("empty", empty);

  Churn churn(plane.api(), capi);
  std::vector<Sample> samples;
  while (samples.size() < minutes) {
    churn.run_a_tide();
    samples.push_back(sample(bellows));
    print(fmt::format("minute {}, {} pods", samples.size(), churn.pods()), samples.back());
  }
  churn.clear();
  std::ignore = wait_until(
      [&] {
        std::this_thread::sleep_for(2s);
        return sample(bellows).interned <= empty.interned + kSpareInterned;
      },
      kTimeToDrain);
  const Sample drained = sample(bellows);
  print("empty again", drained);

  const double added = bellows.metric("cluster_autoscaler_scaled_up_nodes_total").value_or(0);
  const double removed = bellows.metric("cluster_autoscaler_scaled_down_nodes_total").value_or(0);
  std::cout << fmt::format("bellows added {} nodes and removed {}, in {:.1f} s of CPU\n", added,
                           removed, to_seconds(bellows.usage().cpu));

  // The first third warms up.
  const std::size_t third = minutes / 3;
  const auto middle = std::span(samples).subspan(third, third);
  const auto last = std::span(samples).last(third);
  const auto is_flat = [&](std::string_view what, double Sample::* field, double spare) {
    return check(what, median(middle, field), median(last, field), spare);
  };
  bool passed = is_flat("resident bytes", &Sample::bytes, kSpareBytes);
  passed &= is_flat("descriptors", &Sample::descriptors, kSpareDescriptors);
  passed &= check("interned values when empty", empty.interned, drained.interned, kSpareInterned);
  if (removed < static_cast<double>(minutes)) give_up("too few nodes came and went to tell");
  return passed;
}

}  // namespace
}  // namespace bellows::playground

int main(int count, char** arguments) try {
  using namespace bellows::playground;
  const auto minutes = bellows::parse_integer(count > 1 ? arguments[1] : "");
  if (!minutes || *minutes < 3) give_up("usage: bench_soak MINUTES [PROGRAM], for 3 or more");
  const Path program = count > 2 ? arguments[2] : bellows_binary();
  return soak(static_cast<std::size_t>(*minutes), program) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
