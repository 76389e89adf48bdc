#include "base/text.h"
#include "cloud/common/grouped_provider.h"
#include "cloud/common/provider_ids.h"
#include "cloud/gce/gce.h"
#include "cloud/gce/mig.h"
#include "cloud/gce/node_template.h"
#include "cloud/unread.h"

namespace bellows::gce {
namespace {

constexpr Duration kShortestRefresh = 1s;
constexpr Duration kLongestRefresh = 1min;

// Lists the managed instance groups of some zones, and keeps a Mig for each.
class GceProvider final : public GroupedProvider<Site, Mig> {
 public:
  GceProvider(HttpClient& http, Config config, Discovery discovery, const Options& options)
      : GroupedProvider(http, std::move(config), std::move(discovery)),
        refresh_(std::clamp(options.refresh, kShortestRefresh, kLongestRefresh)),
        is_regional_(options.regional) {}

  ProviderTraits traits() const override {
    return {.min_tag = fmt::format("{}min", kOptionPrefix),
            .max_tag = fmt::format("{}max", kOptionPrefix),
            .option_prefix = std::string(kOptionPrefix),
            .gpu_label = Symbol(kAcceleratorLabel),
            .balancing_ignored_labels = {Symbol(kGkeZoneLabel)}};
  }

  void start(GroupSink& sink) override {
    site_.sink = &sink;
    site_.reporter.emplace(sink);
    scope_.spawn(
        keep_listing(site_.loop, sink,
                     {.refresh = [this] { return refresh(); },
                      .pause = [this] { return site_.loop.sleep(refresh_); },
                      .longest_retry = refresh_,
                      .is_throttled = [this] { return site_.compute.are_reads_throttled(); }}));
  }

  void time_calls(const CallObserver& observer) override { site_.compute.time_calls(observer); }

  void track(const std::vector<GroupId>& groups) override {
    managed_ = {groups.begin(), groups.end()};
    for (const auto& [id, mig] : groups_) mig->view().track(managed_.contains(id));
  }

  void interpret(Node& node) const override {
    static const Symbol kTerminationTaint("cloud.google.com/impending-node-termination");
    node.preempted = node.taint(kTerminationTaint) != nullptr;
    const std::string id = lower(trim(node.provider_id.str()));
    if (id.empty() || is_foreign(id, "gce")) return;
    const auto instance = parse_provider_id(id);
    if (!instance) malformed_.report(node);
    // Without an ID it is matched by name. With a wrong one, its instance would be deleted as
    // unregistered.
    node.provider_id = instance ? instance->provider_id() : ProviderId();
  }

  void node_changed(const ProviderId& id) override {
    const auto instance = parse_provider_id(id.str());
    if (!instance) return;
    const InstanceId name(instance->name);
    for (const auto& entry : groups_) entry.second->view().node_changed(instance->zone, name);
  }

 private:
  using Listings = std::map<Zone, Result<>>;

  Task<Result<>> find_home() {
    if (!home_.empty() || !site_.discovery.searches_home()) co_return {};
    const auto own = co_await site_.compute.find_home();
    if (!own) co_return std::unexpected(own.error());
    if (!is_regional_) {
      home_ = {*own};
      co_return {};
    }
    // Upstream takes local-zone for the region, so some have put a region there.
    const std::string name = std::ranges::count(own->name, '-') < 2 ? own->name : own->region();
    const auto region =
        co_await site_.compute.get(fmt::format("projects/{}/regions/{}", own->project, name));
    if (!region) co_return within("region " + name, region.error());
    for (const Json& link : items_at(*region, {"zones"})) {
      const std::string_view zone = last_segment(text_at(link, {}));
      if (is_resource_name(zone)) home_.insert({own->project, std::string(zone)});
    }
    if (home_.empty()) co_return fail(ErrorKind::kUnavailable, "region {} has no zones", name);
    co_return {};
  }

  // It fails only if no zone can be listed.
  Task<Result<>> refresh() {
    if (auto found = co_await find_home(); !found) co_return found;
    Listings listings;
    for (const Zone& zone : home_) listings[zone];
    for (const auto& entry : site_.discovery.named()) listings[parse_group_url(entry.first)->zone];
    std::vector<Task<>> tasks;
    tasks.reserve(listings.size());
    for (auto& [zone, outcome] : listings) tasks.push_back(list_zone(zone, outcome));
    co_await wait_for_all(site_.loop, std::move(tasks));
    if (std::ranges::none_of(listings,
                             [](const auto& entry) { return entry.second.has_value(); })) {
      co_return listings.begin()->second;
    }

    report_missing(listings);
    const auto is_new = [](const auto& entry) { return !entry.second->view().has_reported(); };
    while (std::ranges::any_of(groups_, is_new)) co_await site_.loop.sleep(10ms);
    co_return {};
  }

  Task<> list_zone(Zone zone, Result<>& outcome) {
    std::map<std::string, Manager> managers;
    outcome = co_await site_.compute.list("GET", zone.path() + "/instanceGroupManagers", "items",
                                          [&](const Json& json) {
                                            Manager manager = parse_manager(json);
                                            if (is_resource_name(manager.name)) {
                                              managers[manager.name] = std::move(manager);
                                            }
                                          });
    if (!outcome) outcome = within("listing the groups of " + zone.path(), outcome.error());

    std::erase_if(groups_, [&](const auto& entry) {
      MigView& view = entry.second->view();
      if (view.name().zone != zone) return false;
      if (!outcome) {
        view.listed(std::unexpected(outcome.error()));
      } else if (const auto listed = managers.extract(view.name().name)) {
        view.listed(std::move(listed.mapped()));
      } else {
        view.retire();
        site_.reporter->gone(entry.first);
        return true;
      }
      return false;
    });
    if (!outcome) co_return;
    for (auto& [name, manager] : managers) {
      const auto mig = std::make_shared<Mig>(site_, ZonalName{zone, name}, home_.contains(zone),
                                             std::move(manager));
      mig->view().track(managed_.contains(mig->view().id()));
      groups_[mig->view().id()] = mig;
    }
  }

  // What was asked for and cannot be shown stands in the list of groups, with the reason.
  void report_missing(const Listings& listings) {
    const auto report = [&](std::string_view id, const Bounds& bounds, std::string why) {
      if (groups_.contains(GroupId(id))) return;
      site_.reporter->seen(missing_group(id, bounds, std::move(why)));
    };
    const auto& faults = site_.discovery.faults();
    for (const auto& [id, why] : faults) report(id, {}, why);
    for (const auto& [id, bounds] : site_.discovery.named()) {
      if (faults.contains(id)) continue;
      const Result<>& listed = listings.at(parse_group_url(id)->zone);
      report(id, bounds,
             listed ? "its zone has no managed instance group of this name"
                    : std::string(kUnreadable) + listed.error().message);
    }
    for (const Zone& zone : home_) {
      if (const Result<>& listed = listings.at(zone); listed) {
        site_.reporter->gone(GroupId(zone.path()));
      } else {
        report(zone.path(), {}, listed.error().message);
      }
    }
  }

  Duration refresh_;
  bool is_regional_;
  std::set<Zone> home_;  // Where prefixes are looked for.
  std::set<GroupId> managed_;
  mutable MalformedIds malformed_{"gce://PROJECT/ZONE/NAME"};
  Scope scope_;
};

}  // namespace

Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options) {
  auto discovery = Discovery::parse(options.nodes, options.discovery);
  if (!discovery) return std::unexpected(discovery.error());
  auto config = load_config(options);
  if (!config) return std::unexpected(config.error());
  if (config->token_url.empty() && !config->credentials_path.empty()) {
    const auto usable = read_credentials(config->credentials_path, http.loop().now());
    if (!usable) return std::unexpected(usable.error());
  }
  return std::make_unique<GceProvider>(http, *std::move(config), *std::move(discovery), options);
}

}  // namespace bellows::gce
