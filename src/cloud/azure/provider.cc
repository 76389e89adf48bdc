#include "cloud/azure/provider.h"

#include <re2/re2.h>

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
    : GroupedProvider(http, std::move(config), std::move(discovery), [this] { report_all(); }) {}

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
  site_.sink = &sink;
  scope_.spawn(
      keep_listing(site_.loop, sink,
                   {.refresh = [this] { return refresh(); },
                    .pause = [this] { return pause(); },
                    .longest_retry = site_.config.refresh,
                    .is_throttled = [this] { return site_.arm.is_throttled(CallKind::kRead); }}));
}

void AzureProvider::track(const std::vector<GroupId>& groups) {
  managed_ = {groups.begin(), groups.end()};
  for (const auto& [id, pool] : groups_) pool->view().track(managed_.contains(id));
}

void AzureProvider::interpret(Node& node) const {
  node.preempted = std::ranges::any_of(node.conditions, announces_preemption);
  const std::string id = lower(trim(node.provider_id.str()));
  static const Symbol kManagedLabel("kubernetes.azure.com/managed");
  if (id.empty() || is_foreign(id, "azure")) return;
  static const RE2 kSound(
      "azure:///subscriptions/[^/]+/resourcegroups/[^/]+/providers/microsoft.compute/"
      "(virtualmachinescalesets/[^/]+/)?virtualmachines/[^/]+");
  if (!RE2::FullMatch(id, kSound) && node.labels.get(kManagedLabel) != "false") {
    malformed_.report(node);
    // With a wrong ID, its machine would be deleted as unregistered.
    node.provider_id = {};
    return;
  }
  node.provider_id = ProviderId(id);

  // Nothing else shows soon that someone has started a machine.
  for (const auto& entry : groups_) {
    PoolView& view = entry.second->view();
    if (node.ready && view.roster().state_of(node.provider_id) == InstanceState::kStopped)
      view.read_soon();
  }
}

void AzureProvider::node_changed(const ProviderId& id) {
  for (const auto& entry : groups_) entry.second->view().node_changed(id);
  if (site_.kinship.note_node(id)) report_all();
}

Task<Result<>> AzureProvider::refresh() {
  const Result<> outcome = co_await list();
  if (!outcome) {
    site_.listing_error = outcome.error();
    report_all();
  }
  co_return outcome;
}

Task<> AzureProvider::pause() {
  reread_stalest();
  const Duration interval = site_.config.refresh;
  return site_.loop.sleep(site_.cluster.is_changing() ? std::min(interval, kRefreshInTransit)
                                                      : interval);
}

Task<Result<>> AzureProvider::list() {
  ArmClient& arm = site_.arm;
  if (auto found = co_await arm.find_subscription(); !found) co_return found;
  std::vector<Definition> definitions;
  const auto listed =
      co_await arm.list(CallKind::kRead, arm.compute_url("virtualMachineScaleSets"),
                        [&](const Json& json) { definitions.push_back(parse_scale_set(json)); });
  if (!listed)
    co_return within("listing the scale sets of " + site_.config.resource_group, listed.error());
  std::erase_if(definitions, [](const Definition& definition) { return definition.name.empty(); });

  ClusterWatch& watch = site_.cluster;
  const Duration allowed_age = watch.is_calm() ? kClusterReadEvery * site_.config.refresh : 0s;
  co_await watch.read_since(site_.loop.now() - allowed_age);
  if (watch.cluster()) {
    for (const AgentPool& pool : watch.cluster()->pools) {
      definitions.insert(definitions.end(), pool.sizes.begin(), pool.sizes.end());
    }
  }
  co_await read_catalogs(definitions);

  site_.listing_error.reset();
  site_.kinship.listed(definitions);
  adopt(definitions);
  report_missing();
  report_all();
  const auto is_unread = [](const auto& entry) {
    return entry.second->view().is_tracked() && !entry.second->view().read_at();
  };
  while (std::ranges::any_of(groups_, is_unread)) co_await site_.loop.sleep(10ms);
  co_return {};
}

Task<> AzureProvider::read_catalogs(std::vector<Definition> definitions) {
  scope_.spawn(read_prices(definitions));
  for (const Definition& definition : definitions) {
    co_await site_.quotas.read_if_due(definition.location);
    if (!site_.config.reads_skus) continue;
    // The list of SKUs is slow, so it is waited for only when the built-in table will not do.
    if (site_.sizes.find(definition.location, definition.size)) {
      scope_.spawn(read_sizes(definition.location));
    } else {
      co_await read_sizes(definition.location);
    }
  }
}

Task<> AzureProvider::read_sizes(std::string location) {
  if (co_await site_.sizes.read_if_due(std::move(location))) report_all();
}

Task<> AzureProvider::read_prices(std::vector<Definition> definitions) {
  if (co_await site_.prices.read_if_due(std::move(definitions))) report_all();
}

void AzureProvider::adopt(const std::vector<Definition>& definitions) {
  auto gone = std::exchange(groups_, {});
  for (const Definition& definition : definitions) {
    const GroupId id(definition.name);
    if (groups_.contains(id)) continue;
    const auto known = gone.find(id);
    if (known != gone.end() && known->second->view().definition().kind == definition.kind) {
      groups_.insert(gone.extract(known)).position->second->view().listed(definition);
    } else {
      groups_[id] = std::make_shared<Pool>(site_, definition);
      groups_[id]->view().track(managed_.contains(id));
    }
  }
  for (const auto& [id, pool] : gone) {
    pool->view().retire();
    if (!groups_.contains(id)) site_.sink->group_gone(id);
  }
}

void AzureProvider::report_missing() {
  for (const auto& [name, bounds] : site_.discovery.named()) {
    if (const GroupId id(name); groups_.contains(id)) {
      missing_.erase(id);
      continue;
    }
    const auto& error = site_.cluster.error();
    std::string why;
    if (!name.contains('/')) {
      why = fmt::format("the resource group {} has no scale set of this name",
                        site_.config.resource_group);
    } else if (error) {
      why = "a VirtualMachines pool needs access to the AKS cluster: " + error->message;
    } else {
      why = "no AKS VirtualMachines pool has this name and size";
    }
    const Group group = missing_group(name, bounds, std::move(why));
    if (std::exchange(missing_[group.id], group) != group) site_.sink->group_seen(group);
  }
}

void AzureProvider::report_all() {
  for (const auto& entry : groups_) entry.second->view().report();
}

void AzureProvider::reread_stalest() {
  const std::int64_t calls = site_.arm.calls_sent();
  spare_calls_ +=
      kCallsPerRefresh - static_cast<double>(calls - std::exchange(calls_counted_, calls));
  spare_calls_ = std::clamp(spare_calls_, -kLargestDebt, kCallsPerRefresh);

  const Config& config = site_.config;
  const Instant due =
      site_.loop.now() - config.instance_ttl.value_or(kUsualInstanceTtl * config.refresh);
  PoolView* stalest = nullptr;
  for (const auto& entry : groups_) {
    PoolView& view = entry.second->view();
    if (!view.read_at() || view.read_at() > due) continue;
    if (config.instance_ttl) view.read_soon();
    if (stalest == nullptr || view.read_at() < stalest->read_at()) stalest = &view;
  }
  if (stalest != nullptr && spare_calls_ > 0) stalest->read_soon();
}

}  // namespace bellows::azure
