#include "cloud/clusterapi/watches.h"

#include <algorithm>

#include <spdlog/spdlog.h>

namespace bellows::clusterapi {

Watches::Watches(KubeClient& client, Api& api, std::vector<Symbol> namespaces, Inventory& inventory,
                 std::function<void()> sight_changed)
    : client_(client),
      api_(api),
      is_version_fixed_(!api.version.empty()),
      namespaces_(std::move(namespaces)),
      inventory_(inventory),
      sight_changed_(std::move(sight_changed)) {}

void Watches::start() { tasks_.spawn(run()); }

// Starts over when the version stops being served, as an upgrade of Cluster API may bring about,
// and when the store is restored, since the inventory takes no version below those that it has.
Task<> Watches::run() {
  for (RetryDelay delay(200ms, 10s);; co_await client_.loop().sleep(delay.next())) {
    if (!is_version_fixed_) co_await discover_version();
    discovery_error_.reset();
    start_over_.emplace(client_.loop());
    for (const Symbol& ns : namespaces_) {
      for (const GroupKind kind : {kMachineDeployment, kMachineSet, kMachinePool}) {
        watch(kind.plural, ns, [this, kind](std::string_view json) {
          inventory_.put(read_scalable(json, kind, api_));
        });
      }
      watch(kMachines, ns,
            [this](std::string_view json) { inventory_.put(read_machine(json, api_)); });
      watch(kClusters, ns, [this](std::string_view json) { inventory_.put(read_cluster(json)); });
    }

    co_await start_over_->wait();
    discovery_error_ = Error{ErrorKind::kNotFound,
                             fmt::format("{} does not serve the Machines of {}/{}; is Cluster API "
                                         "installed there?",
                                         client_.server(), api_.group, api_.version)};
    if (rewind_) discovery_error_ = std::exchange(rewind_, {});
    infrastructure_tasks_.cancel();
    infrastructure_feeds_.clear();
    watches_.clear();
    feeds_.clear();
    inventory_.clear();
    sight_changed_();
  }
}

Task<> Watches::discover_version() {
  for (RetryDelay delay(200ms, 10s);; co_await client_.loop().sleep(delay.next())) {
    const Result<std::vector<std::string>> versions = co_await client_.versions(api_.group);
    if (versions && !versions->empty()) {
      api_.version = versions->front();
      spdlog::info("Using Cluster API {}/{} at {}", api_.group, api_.version, client_.server());
      co_return;
    }
    if (versions || versions.error().kind == ErrorKind::kNotFound) {
      discovery_error_ =
          Error{ErrorKind::kNotFound,
                fmt::format("{} does not serve the API group {}; if Cluster API runs in another "
                            "cluster, give that cluster's kubeconfig as --cloud-config",
                            client_.server(), api_.group)};
    } else {
      discovery_error_ = within("the management cluster", versions.error()).error();
    }
    sight_changed_();
  }
}

void Watches::watch(std::string_view plural, const Symbol& ns,
                    std::function<void(std::string_view)> put) {
  Feed& feed = feeds_[{plural, ns}];
  WatchHandlers handlers{
      .seen = [put = std::move(put)](const RawObject& object) { put(object.bytes); },
      .gone = [this](Uid uid) { inventory_.erase(uid); },
      .state =
          [this, &feed, plural](WatchState state, const Error& why) {
            // The other kinds are optional, unless they were there a moment ago.
            const bool was_served = feed.answer && feed.state != WatchState::kNotServed;
            if (state == WatchState::kStale && why.kind == ErrorKind::kConflict) rewind_ = why;
            if (rewind_ ||
                (state == WatchState::kNotServed && (plural == kMachines || was_served))) {
              start_over_->notify();
            }
            if (state == WatchState::kForbidden && plural == kClusters) {
              spdlog::info(
                  "Clusters may not be read, so a pause is told by each group's condition");
            } else if (state == WatchState::kForbidden) {
              spdlog::warn("Some node groups are out of sight: {}", why.message);
            }
            note(feed, state, why);
          }};
  watches_.emplace_back(client_, ApiSelection{api_.resource(plural), ns.str()},
                        std::move(handlers));
}

void Watches::note(Feed& feed, WatchState state, const Error& why) {
  feed.state = state;
  feed.answer = state == WatchState::kFresh ? Result<>() : std::unexpected(why);
  sight_changed_();
}

void Watches::follow_infrastructure(const Scalable& group) {
  if (group.infrastructure_kind.name.empty()) return;
  const Symbol ns = scope_of(group.ref.ns);
  if (infrastructure_feeds_.try_emplace({group.infrastructure_kind, ns}).second) {
    infrastructure_tasks_.spawn(watch_infrastructure(group.infrastructure_kind, ns));
  }
}

Task<> Watches::watch_infrastructure(InfrastructureKind kind, Symbol ns) {
  Feed& feed = infrastructure_feeds_[{kind, ns}];
  Signal not_served(client_.loop());
  for (RetryDelay delay(1s, 1min);; co_await client_.loop().sleep(delay.next())) {
    const Result<ApiResource> resource = co_await find_resource(kind);
    if (!resource) {
      if (feed.answer != std::unexpected(resource.error())) {
        note(feed, WatchState::kStale, resource.error());
      }
      continue;
    }
    const Watch watch(
        client_, {*resource, ns.str()},
        {.seen =
             [&](const RawObject& raw) { inventory_.put(kind, read_infrastructure(raw.bytes)); },
         .gone = [&](Uid uid) { inventory_.erase(kind, uid); },
         .state =
             [&](WatchState state, const Error& why) {
               if (state == WatchState::kNotServed) not_served.notify();
               note(feed, state, why);
             }});
    co_await not_served.wait();
  }
}

Task<Result<ApiResource>> Watches::find_resource(InfrastructureKind kind) {
  Result<std::vector<std::string>> versions = co_await client_.versions(kind.group.str());
  if (!versions) co_return std::unexpected(versions.error());
  std::ranges::stable_partition(*versions,
                                [&](const std::string& each) { return kind.version == each; });
  for (const std::string& version : *versions) {
    const auto served = co_await client_.resources(kind.group.str(), version);
    if (!served) co_return std::unexpected(served.error());
    for (const ServedResource& resource : *served) {
      if (kind.name == resource.kind && !resource.plural.contains('/')) {
        co_return ApiResource{kind.group.str(), version, resource.plural};
      }
    }
  }
  co_return fail(ErrorKind::kNotFound, "{} has no kind {}", kind.group, kind.name);
}

std::optional<Result<>> Watches::outcome() const {
  if (discovery_error_) return std::unexpected(*discovery_error_);
  const auto is_waiting = [](const auto& entry) { return !entry.second.answer; };
  if (feeds_.empty() || std::ranges::any_of(feeds_, is_waiting)) return std::nullopt;
  for (const Symbol& ns : namespaces_) {
    for (const GroupKind kind : {kMachineDeployment, kMachineSet, kMachinePool}) {
      if (sight(kind, ns)) return Result<>();
    }
  }
  return sight(kMachineDeployment, namespaces_.front());
}

Result<> Watches::sight(GroupKind kind, const Symbol& ns) const {
  if (discovery_error_) return std::unexpected(*discovery_error_);
  const std::string_view owners = kind == kMachinePool ? kind.plural : kMachineSet.plural;
  for (const std::string_view plural : {kMachines, owners, kind.plural, kClusters}) {
    const Feed* feed = find_feed(plural, ns);
    if (feed == nullptr || !feed->answer) {
      return fail(ErrorKind::kUnavailable, "{} have not been listed yet", plural);
    }
    if (plural == kClusters && feed->state != WatchState::kStale) continue;
    if (!*feed->answer) return *feed->answer;
  }
  return {};
}

bool Watches::can_read_clusters(const Symbol& ns) const {
  const Feed* feed = find_feed(kClusters, ns);
  return feed != nullptr && feed->state == WatchState::kFresh;
}

bool Watches::awaits_infrastructure() const {
  return std::ranges::any_of(infrastructure_feeds_,
                             [](const auto& entry) { return !entry.second.answer; });
}

std::optional<Error> Watches::infrastructure_error(const Scalable& group) const {
  const auto found =
      infrastructure_feeds_.find({group.infrastructure_kind, scope_of(group.ref.ns)});
  if (found == infrastructure_feeds_.end()) return std::nullopt;
  const std::optional<Result<>>& answer = found->second.answer;
  return answer && !*answer ? std::optional(answer->error()) : std::nullopt;
}

Symbol Watches::scope_of(const Symbol& ns) const {
  return namespaces_.front().empty() ? Symbol() : ns;
}

const Watches::Feed* Watches::find_feed(std::string_view plural, const Symbol& ns) const {
  const auto found = feeds_.find({plural, scope_of(ns)});
  return found == feeds_.end() ? nullptr : &found->second;
}

}  // namespace bellows::clusterapi
