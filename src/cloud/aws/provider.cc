#include <re2/re2.h>

#include "base/text.h"
#include "cloud/aws/aws.h"
#include "cloud/aws/errors.h"
#include "cloud/aws/node_template.h"
#include "cloud/aws/scaling_group.h"
#include "cloud/common/grouped_provider.h"
#include "cloud/common/provider_ids.h"

namespace bellows::aws {
namespace {

// A region with more groups is listed less often, so that those of other clusters cost no more
// than this. The managed ones are then read by name in between.
constexpr std::int64_t kGroupsListedPerRefresh = 400;

constexpr Duration kGathering = 250ms;  // Groups that are due this close together share a call.
constexpr Duration kAfterNodeChange = 5s;
constexpr Duration kAfterStrangeNode = 20s;
constexpr Duration kFirstLookUpTime = 10s;

// The AWS Node Termination Handler sets it on a Spot interruption notice.
const Symbol kInterruptionTaint("aws-node-termination-handler/spot-itn");

// From the first of these that holds an instance's ID. Empty if none does.
ProviderId find_instance(const Node& node) {
  static const RE2 kInstance(R"(\b(i-[0-9a-f]{17}|i-[0-9a-f]{8})\b)");
  static const Symbol kInstanceLabel("alpha.eksctl.io/instance-id");
  const Symbol* label = node.labels.find(kInstanceLabel);
  for (const std::string& text :
       {node.provider_id.str(), node.name.str(), label != nullptr ? label->str() : ""}) {
    std::string instance;
    if (RE2::PartialMatch(lower(text), kInstance, &instance)) return provider_id_of(instance);
  }
  return {};
}

class AwsProvider final : public GroupedProvider<Account, ScalingGroup> {
 public:
  AwsProvider(HttpClient& http, Config config, Discovery discovery, Duration refresh)
      : GroupedProvider(http, std::move(config), std::move(discovery), refresh),
        delay_(std::min<Duration>(2s, refresh), refresh) {}

  ProviderTraits traits() const override {
    ProviderTraits traits{.option_prefix = fmt::format("{}autoscaling-options/", kTemplatePrefix),
                          .gpu_label = Symbol("k8s.amazonaws.com/accelerator")};
    for (const std::string_view label : std::initializer_list<std::string_view>{
             kNodeGroupLabel, kDiskZoneLabel, "alpha.eksctl.io/instance-id",
             "alpha.eksctl.io/nodegroup-name", "k8s.amazonaws.com/eniConfig", "lifecycle",
             "topology.k8s.aws/zone-id", "nodegroup-name"}) {
      traits.balancing_ignored_labels.emplace_back(label);
    }
    return traits;
  }

  void start(GroupSink& sink) override {
    site_.reporter.emplace(sink);
    scope_.spawn(keep_listing(site_.loop, sink,
                              {.refresh = [this] { return refresh(); },
                               .pause = [this] { return pause(); },
                               .longest_retry = site_.refresh}));
  }

  void time_calls(const CallObserver& observer) override {
    site_.client.wire().observer = observer;
  }

  void track(const std::vector<GroupId>& groups) override {
    managed_ = {groups.begin(), groups.end()};
    for (const auto& [id, group] : groups_) group->view().track(managed_.contains(id));
    site_.schedule_changed.notify();
  }

  void interpret(Node& node) const override {
    node.preempted = node.taint(kInterruptionTaint) != nullptr;
    const std::string id = lower(trim(node.provider_id.str()));
    if (id.empty() || is_foreign(id, "aws")) return;
    static const RE2 kSound("aws:///.*/(i-[0-9a-f]{17}|i-[0-9a-f]{8})");
    const std::string_view last = split(id, '/').back();
    if (RE2::FullMatch(id, kSound)) {
      node.provider_id = provider_id_of(last);
    } else if (!last.starts_with("fargate") && !last.starts_with("hyperpod")) {
      malformed_.report(node);
      // Left without an ID it may be any instance's Node, so none is removed for lacking one.
      node.provider_id = find_instance(node);
    }
  }

  void node_changed(const ProviderId& id) override {
    const std::string_view instance = split(id.str(), '/').back();
    if (!instance.starts_with("i-")) return;
    for (const auto& [name, group] : groups_) {
      if (group->view().asg().find(instance) != nullptr)
        return group->read_within(kAfterNodeChange);
    }
    for (const auto& [name, group] : groups_) group->read_within(kAfterStrangeNode);
  }

 private:
  // Every order reads afresh, so a short spell of throttling need not stop them all.
  Task<Result<>> refresh() {
    const Instant now = site_.loop.now();
    const Result<> outcome = co_await (now + kGathering >= next_listing_ ? list_all() : read_due());
    if (outcome) {
      failing_since_ = kNever;
      delay_.reset();
      co_return outcome;
    }
    failing_since_ = std::min(failing_since_, now);
    const bool is_tolerable =
        has_listed_ && may_pass(outcome.error()) && now < failing_since_ + site_.refresh;
    if (!is_tolerable) next_listing_ = now;
    co_return is_tolerable ? Result<>() : outcome;
  }

  Task<> pause() {
    EventLoop& loop = site_.loop;
    co_await loop.sleep(failing_since_ == kNever ? std::min(kGathering, site_.refresh)
                                                 : delay_.next());
    for (;;) {
      Instant due = next_listing_;
      for (const auto& [id, group] : groups_) due = std::min(due, group->next_read());
      if (due <= loop.now()) co_return;
      co_await site_.schedule_changed.wait(due - loop.now());
    }
  }

  Task<Result<>> list_all() {
    EventLoop& loop = site_.loop;
    const Instant began = loop.now();
    if (Result<> read = co_await read_groups({}); !read) co_return read;
    next_listing_ = began + site_.refresh * std::max<std::int64_t>(
                                                1, std::ssize(groups_) / kGroupsListedPerRefresh);

    // Or the first pods would go to whichever group was described first.
    const auto is_described = [](const auto& entry) { return entry.second->view().is_described(); };
    const Instant deadline = loop.now() + kFirstLookUpTime;
    while (!has_listed_ && !std::ranges::all_of(groups_, is_described) && loop.now() < deadline) {
      co_await loop.sleep(20ms);
    }
    has_listed_ = true;
    co_return {};
  }

  Task<Result<>> read_due() {
    const Instant horizon = site_.loop.now() + kGathering;
    std::vector<std::vector<std::string>> batches;
    for (const auto& [id, group] : groups_) {
      if (group->next_read() > horizon) continue;
      if (batches.empty() || batches.back().size() == kPageSize) batches.emplace_back();
      batches.back().push_back(id.str());
    }
    for (const auto& names : batches) {
      if (Result<> read = co_await read_groups(names); !read) co_return read;
    }
    co_return {};
  }

  // All, if there are no names.
  Task<Result<>> read_groups(std::vector<std::string> names) {
    const Instant asked_at = site_.loop.now();
    auto found = co_await site_.describe(Lane::kListing, names);
    if (!found) co_return std::unexpected(found.error());

    std::set<std::string> absent(names.begin(), names.end());
    if (names.empty()) {
      for (const auto& [id, group] : groups_) absent.insert(id.str());
    }
    for (Asg& asg : *found) {
      absent.erase(asg.name);
      adopt(std::move(asg), asked_at);
    }
    for (const std::string& name : absent) {
      if (const auto gone = groups_.extract(GroupId(name))) gone.mapped()->view().retire();
    }
    report_missing();
    co_return {};
  }

  // What was asked for and cannot be shown stands in the list of groups, with the reason.
  void report_missing() {
    const SpecFaults& faults = site_.discovery.faults();
    for (const auto& [name, why] : faults) {
      if (!groups_.contains(GroupId(name))) site_.reporter->seen(missing_group(name, {}, why));
    }
    for (const auto& [name, bounds] : site_.discovery.named()) {
      if (groups_.contains(GroupId(name)) || faults.contains(name)) continue;
      site_.reporter->seen(missing_group(
          name, bounds,
          fmt::format("{} has no Auto Scaling group of this name", site_.client.config().region)));
    }
  }

  void adopt(Asg asg, Instant asked_at) {
    const GroupId id(asg.name);
    std::shared_ptr<ScalingGroup>& group = groups_[id];
    if (!group || group->view().is_retired()) group = std::make_shared<ScalingGroup>(site_, asg);
    group->listed(std::move(asg), asked_at);
    group->view().track(managed_.contains(id));
  }

  std::set<GroupId> managed_;
  Instant next_listing_;
  bool has_listed_ = false;
  Instant failing_since_ = kNever;
  RetryDelay delay_;
  mutable MalformedIds malformed_{"aws:///ZONE/INSTANCE"};
  Scope scope_;
};

}  // namespace

Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options) {
  auto discovery = Discovery::parse(options.nodes, options.discovery);
  if (!discovery) return std::unexpected(discovery.error());
  if (options.discovery.size() > 1) {
    spdlog::warn(
        "A group needs to match only one --node-group-auto-discovery. Cluster Autoscaler requires "
        "all: if you rely on that, join them into one");
  }
  auto config = load_config(options.cloud_config, options.environment);
  if (!config) return std::unexpected(config.error());
  return std::make_unique<AwsProvider>(http, std::move(*config), std::move(*discovery),
                                       options.refresh);
}

}  // namespace bellows::aws
