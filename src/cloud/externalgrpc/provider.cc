#include <algorithm>

#include "cloud/common/grouped_provider.h"
#include "cloud/common/node_specs.h"
#include "cloud/externalgrpc/config.h"
#include "cloud/externalgrpc/node_group.h"

namespace bellows::externalgrpc {
namespace {

constexpr Duration kShortestRefresh = 1s;
constexpr Duration kLongestRefresh = 1min;
constexpr std::size_t kGroupsAtOnce = 4;

// Lists a plug-in's groups, and keeps a NodeGroup for each.
class PluginProvider final : public GroupedProvider<Site, NodeGroup> {
 public:
  PluginProvider(EventLoop& loop, GrpcChannel channel, NodeReader read_node, const Options& options)
      : GroupedProvider(loop, std::move(channel), std::move(read_node), options.defaults),
        refresh_(std::clamp(options.refresh, kShortestRefresh, kLongestRefresh)),
        readers_(loop, kGroupsAtOnce) {}

  ProviderTraits traits() const override {
    return {.option_prefix = std::string(kOptionPrefix),
            .gpu_label = kGpuLabel,
            .balancing_ignored_labels = {kGpuLabel}};
  }

  void start(GroupSink& sink) override {
    site_.reporter.emplace(sink);
    scope_.spawn(keep_listing(site_.loop, sink,
                              {.refresh = [this] { return refresh(); },
                               .pause = [this] { return site_.loop.sleep(refresh_); },
                               .longest_retry = refresh_}));
  }

  void time_calls(const CallObserver& observer) override { site_.plugin.time_calls(observer); }
  void track(const std::vector<GroupId>&) override {}
  void node_changed(const ProviderId&) override {}

  void interpret(Node& node) const override {
    site_.nodes.seen(node, site_.loop.now());
    if (site_.gpu_label) copy_gpu_label(*site_.gpu_label, node.labels);
  }

 private:
  Task<Result<>> refresh() {
    if (!site_.gpu_label) {
      if (const auto label = co_await site_.plugin.gpu_label()) site_.gpu_label = *label;
    }
    if (Result<> refreshed = co_await site_.plugin.refresh(); !refreshed) co_return refreshed;
    const auto listing = co_await site_.plugin.groups();
    if (!listing) co_return std::unexpected(listing.error());

    std::map<GroupId, Listed> listed;
    for (const Listed& each : *listing) listed.try_emplace(each.id, each);
    constexpr std::string_view kNameless = "(no ID)";
    if (listed.erase(GroupId()) > 0) {
      site_.reporter->seen(missing_group(kNameless, {}, "the plug-in lists a group without an ID"));
    } else {
      site_.reporter->gone(GroupId(kNameless));
    }
    std::erase_if(groups_, [&](const auto& entry) {
      if (listed.contains(entry.first)) return false;
      entry.second->retire();
      site_.reporter->gone(entry.first);
      return true;
    });

    std::vector<Task<>> tasks;
    tasks.reserve(listed.size());
    for (const auto& entry : listed) tasks.push_back(refresh_group(entry.second));
    co_await wait_for_all(site_.loop, std::move(tasks));
    site_.nodes.forget_old(site_.loop.now());
    co_return {};
  }

  Task<> refresh_group(Listed listed) {
    const auto place = co_await readers_.acquire();
    std::shared_ptr<NodeGroup>& group = groups_[listed.id];
    if (!group) group = std::make_shared<NodeGroup>(site_, listed.id);
    co_await group->refresh(std::move(listed));
  }

  Duration refresh_;
  Semaphore readers_;
  Scope scope_;
};

}  // namespace

Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, NodeReader read_node,
                                                const Options& options) {
  Result<GrpcTarget> target = load_config(options.cloud_config);
  if (!target) return std::unexpected(target.error());
  Result<GrpcChannel> channel = GrpcChannel::open(http, *std::move(target));
  if (!channel) return within(options.cloud_config, channel.error());
  return std::make_unique<PluginProvider>(http.loop(), *std::move(channel), std::move(read_node),
                                          options);
}

}  // namespace bellows::externalgrpc
