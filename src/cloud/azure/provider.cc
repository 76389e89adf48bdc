#include "cloud/azure/provider.h"

#include "base/text.h"
#include "cloud/azure/node_template.h"
#include "cloud/common/listing.h"

namespace bellows::azure {
namespace {

constexpr int kClusterReadEvery = 5;  // Refreshes, as is the next.
constexpr int kUsualInstanceTtl = 5;
constexpr Duration kRefreshInTransit = 10s;

// At rest, quiet groups are read again with whatever the periodic reads leave of this.
constexpr double kCallsPerRefresh = 2.2;
constexpr double kLargestDebt = 10;

// AKS puts the event's type first in the message. An advisory shares the condition's type.
bool announces_preemption(const NodeCondition& condition) {
  const std::string_view message = trim(condition.message);
  if (condition.type == "VMEventScheduled") return message.starts_with("Preempt");
  return (condition.type == "PreemptScheduled" || condition.type == "PreemptionScheduled") &&
         !message.contains("Advisory");
}

}  // namespace

Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options) {
  auto discovery = Discovery::parse(options.nodes, options.discovery);
  if (!discovery) return std::unexpected(discovery.error());
  auto config = load_config(options.cloud_config, options.environment);
  if (!config) return std::unexpected(config.error());
  if (auto usable = check_identity(*config); !usable) return std::unexpected(usable.error());
  return std::make_unique<AzureProvider>(http, std::move(*config), std::move(*discovery));
}

AzureProvider::AzureProvider(HttpClient& http, Config config, Discovery discovery)
    : subscription_(http, std::move(config), std::move(discovery), [this] { report_all(); }) {}

ProviderTraits AzureProvider::traits() const {
  ProviderTraits traits{.min_tag = "min",
                        .max_tag = "max",
                        .option_prefix = fmt::format("{}autoscaling-options_", kTemplatePrefix),
                        .gpu_label = Symbol(kAcceleratorLabel),
                        .same_pool_labels = {Symbol(kAgentPoolLabel), Symbol("agentpool")}};
  for (const std::string_view label : std::initializer_list<std::string_view>{
           kAgentPoolLabel, "agentpool", kDiskZoneLabel, "aksEngineVersion", "creationSource",
           "poolName", "resourceNameSuffix", "kubernetes.azure.com/node-image-version",
           "kubernetes.azure.com/consolidated-additional-properties"}) {
    traits.balancing_ignored_labels.emplace_back(label);
  }
  return traits;
}

void AzureProvider::start(GroupSink& sink) {
  subscription_.sink = &sink;
  scope_.spawn(keep_listing(
      subscription_.loop, sink,
      {.refresh = [this] { return refresh(); },
       .pause = [this] { return pause(); },
       .longest_retry = subscription_.config.refresh,
       .is_throttled = [this] { return subscription_.arm.is_throttled(CallKind::kRead); }}));
}

void AzureProvider::track(const std::vector<GroupId>& groups) {
  managed_ = {groups.begin(), groups.end()};
  for (const auto& [id, pool] : pools_) pool->view().track(managed_.contains(id));
}

void AzureProvider::interpret(Node& node) const {
  node.preempted = std::ranges::any_of(node.conditions, announces_preemption);
  const std::string id = lower(node.provider_id.str());
  if (!id.starts_with("azure://")) return;
  node.provider_id = ProviderId(id);

  // Nothing else shows soon that someone has started a machine.
  for (const auto& entry : pools_) {
    PoolView& view = entry.second->view();
    if (node.ready && view.roster().state_of(node.provider_id) == InstanceState::kStopped)
      view.read_soon();
  }
}

void AzureProvider::node_changed(const ProviderId& id) {
  for (const auto& entry : pools_) entry.second->view().node_changed(id);
  if (subscription_.kinship.note_node(id)) report_all();
}

template <typename Order>
Task<Result<>> AzureProvider::carry_out(Order order, Task<Result<>> (Pool::*method)(Order)) {
  const auto found = pools_.find(order.group);
  if (found == pools_.end())
    co_return fail(ErrorKind::kNotFound, "there is no group {}", order.group);
  const std::shared_ptr<Pool> pool = found->second;
  co_return co_await (*pool.*method)(std::move(order));
}

Task<Result<>> AzureProvider::grow(GrowGroup order) {
  return carry_out(std::move(order), &Pool::grow);
}
Task<Result<>> AzureProvider::remove(RemoveInstances order) {
  return carry_out(std::move(order), &Pool::remove);
}
Task<Result<>> AzureProvider::withdraw(WithdrawOrders order) {
  return carry_out(std::move(order), &Pool::withdraw);
}

Task<Result<>> AzureProvider::refresh() {
  const Result<> outcome = co_await list();
  if (!outcome) {
    subscription_.listing_error = outcome.error();
    report_all();
  }
  co_return outcome;
}

Task<> AzureProvider::pause() {
  reread_stalest();
  const Duration interval = subscription_.config.refresh;
  return subscription_.loop.sleep(
      subscription_.cluster.is_changing() ? std::min(interval, kRefreshInTransit) : interval);
}

Task<Result<>> AzureProvider::list() {
  ArmClient& arm = subscription_.arm;
  if (auto found = co_await arm.find_subscription(); !found) co_return found;
  std::vector<Definition> definitions;
  const auto listed =
      co_await arm.list(CallKind::kRead, arm.compute_url("virtualMachineScaleSets"),
                        [&](const Json& json) { definitions.push_back(parse_scale_set(json)); });
  if (!listed)
    co_return within("listing the scale sets of " + subscription_.config.resource_group,
                     listed.error());
  std::erase_if(definitions, [](const Definition& definition) { return definition.name.empty(); });

  ClusterWatch& watch = subscription_.cluster;
  const Duration allowed_age =
      watch.is_calm() ? kClusterReadEvery * subscription_.config.refresh : 0s;
  co_await watch.read_since(subscription_.loop.now() - allowed_age);
  if (watch.cluster()) {
    for (const AgentPool& pool : watch.cluster()->pools) {
      definitions.insert(definitions.end(), pool.sizes.begin(), pool.sizes.end());
    }
  }
  co_await read_catalogs(definitions);

  subscription_.listing_error.reset();
  subscription_.kinship.listed(definitions);
  adopt(definitions);
  report_missing();
  report_all();
  const auto is_unread = [](const auto& entry) {
    return entry.second->view().is_tracked() && !entry.second->view().read_at();
  };
  while (std::ranges::any_of(pools_, is_unread)) co_await subscription_.loop.sleep(10ms);
  co_return {};
}

Task<> AzureProvider::read_catalogs(std::vector<Definition> definitions) {
  scope_.spawn(read_prices(definitions));
  for (const Definition& definition : definitions) {
    co_await subscription_.quotas.read_if_due(definition.location);
    if (!subscription_.config.reads_skus) continue;
    // The list of SKUs is slow, so it is waited for only when the built-in table will not do.
    if (subscription_.sizes.find(definition.location, definition.size)) {
      scope_.spawn(read_sizes(definition.location));
    } else {
      co_await read_sizes(definition.location);
    }
  }
}

Task<> AzureProvider::read_sizes(std::string location) {
  if (co_await subscription_.sizes.read_if_due(std::move(location))) report_all();
}

Task<> AzureProvider::read_prices(std::vector<Definition> definitions) {
  if (co_await subscription_.prices.read_if_due(std::move(definitions))) report_all();
}

void AzureProvider::adopt(const std::vector<Definition>& definitions) {
  auto gone = std::exchange(pools_, {});
  for (const Definition& definition : definitions) {
    const GroupId id(definition.name);
    if (pools_.contains(id)) continue;
    const auto known = gone.find(id);
    if (known != gone.end() && known->second->view().definition().kind == definition.kind) {
      pools_.insert(gone.extract(known)).position->second->view().listed(definition);
    } else {
      pools_[id] = std::make_shared<Pool>(subscription_, definition);
      pools_[id]->view().track(managed_.contains(id));
    }
  }
  for (const auto& [id, pool] : gone) {
    pool->view().retire();
    if (!pools_.contains(id)) subscription_.sink->group_gone(id);
  }
}

void AzureProvider::report_missing() {
  for (const auto& [name, bounds] : subscription_.discovery.named()) {
    if (const GroupId id(name); pools_.contains(id)) {
      missing_.erase(id);
      continue;
    }
    const auto& error = subscription_.cluster.error();
    std::string why;
    if (!name.contains('/')) {
      why = fmt::format("the resource group {} has no scale set of this name",
                        subscription_.config.resource_group);
    } else if (error) {
      why = "a VirtualMachines pool needs access to the AKS cluster: " + error->message;
    } else {
      why = "no AKS VirtualMachines pool has this name and size";
    }
    const Group group = missing_group(name, bounds, std::move(why));
    if (std::exchange(missing_[group.id], group) != group) subscription_.sink->group_seen(group);
  }
}

void AzureProvider::report_all() {
  for (const auto& entry : pools_) entry.second->view().report();
}

void AzureProvider::reread_stalest() {
  const std::int64_t calls = subscription_.arm.calls_sent();
  spare_calls_ +=
      kCallsPerRefresh - static_cast<double>(calls - std::exchange(calls_counted_, calls));
  spare_calls_ = std::clamp(spare_calls_, -kLargestDebt, kCallsPerRefresh);

  const Config& config = subscription_.config;
  const Instant due =
      subscription_.loop.now() - config.instance_ttl.value_or(kUsualInstanceTtl * config.refresh);
  PoolView* stalest = nullptr;
  for (const auto& entry : pools_) {
    PoolView& view = entry.second->view();
    if (!view.read_at() || view.read_at() > due) continue;
    if (config.instance_ttl) view.read_soon();
    if (stalest == nullptr || view.read_at() < stalest->read_at()) stalest = &view;
  }
  if (stalest != nullptr && spare_calls_ > 0) stalest->read_soon();
}

}  // namespace bellows::azure
