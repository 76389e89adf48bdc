#include "daemon/cluster_view.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "daemon/objects.h"
#include "kube/decode/kinds.h"

namespace bellows {
namespace {

// Watches fail together, and come back some seconds apart. One line of the log tells of them all.
constexpr Duration kTimeToFail = 1s;
constexpr Duration kTimeToRecover = 10s;

Sight sight_of(WatchState state) {
  if (state == WatchState::kStale) return Sight::kStale;
  return state == WatchState::kForbidden ? Sight::kForbidden : Sight::kFresh;
}

}  // namespace

ClusterView::ClusterView(KubeClient& client, Wire wire, Provider& provider, Observer observe)
    : provider_(provider), observe_(std::move(observe)), log_timer_(client.loop()) {
  for (const KindInfo& info : all_kinds()) {
    const Kind kind = info.kind;
    watches_.push_back(std::make_unique<Watch>(
        client, selection_of(kind, wire),
        WatchHandlers{
            .seen = [this, kind](const RawObject& object) { object_seen(kind, object); },
            .gone = [this, kind](Uid uid) { object_gone(kind, uid); },
            .state = [this, kind](WatchState state,
                                  const Error& why) { state_changed(kind, state, why); }}));
  }
  provider_.start(*this);
}

void ClusterView::track(std::vector<GroupId> managed) {
  if (managed == tracked_) return;
  tracked_ = std::move(managed);
  provider_.track(tracked_);
}

std::vector<std::string> ClusterView::problems() const {
  std::vector<std::string> found;
  for (const auto* causes : {&forbidden_, &stale_}) {
    for (const auto& [kind, cause] : *causes) {
      found.push_back(fmt::format("cannot watch {}: {}", kind_info(kind).resource, cause));
    }
  }
  return found;
}

void ClusterView::object_seen(Kind kind, const RawObject& object) {
  std::optional<Change> change = change_of(kind, object);
  if (!change) return;
  Node* node = std::get_if<Node>(&*change);
  if (node == nullptr) return observe_(*std::move(change));

  provider_.interpret(*node);
  const NodeFacts now{node->provider_id, node->ready};
  const NodeFacts before = std::exchange(nodes_[node->uid], now);
  observe_(*std::move(change));
  if (!now.id.empty() && (now.id != before.id || (before.ready && !now.ready))) {
    provider_.node_changed(now.id);
  }
}

void ClusterView::object_gone(Kind kind, Uid uid) {
  observe_(Change(Gone{kind, uid}));
  if (kind != Kind::kNode) return;
  const auto node = nodes_.extract(uid);
  if (node && !node.mapped().id.empty()) provider_.node_changed(node.mapped().id);
}

void ClusterView::state_changed(Kind kind, WatchState state, const Error& why) {
  const Sight sight = sight_of(state);
  const std::string_view resource = kind_info(kind).resource;
  const bool was_forbidden = forbidden_.erase(kind) > 0;
  const bool was_stale = stale_.erase(kind) > 0;
  if (sight == Sight::kForbidden) {
    forbidden_[kind] = why.message;
    spdlog::error("Cannot watch {}, and will keep trying: {}", resource, why.message);
  } else if (sight == Sight::kStale) {
    stale_[kind] = why.message;
  } else if (was_forbidden) {
    spdlog::info("Watching {} again", resource);
  }

  const auto log = [this] { log_staleness(); };
  if (was_stale && stale_.empty()) {
    log_timer_.set(0s, log);
  } else if ((was_stale || sight == Sight::kStale) && !log_timer_.is_set()) {
    log_timer_.set(sight == Sight::kStale ? kTimeToFail : kTimeToRecover, log);
  }
  observe_(SightChanged{kind, sight});
}

void ClusterView::log_staleness() {
  const bool had_logged = std::exchange(has_logged_staleness_, !stale_.empty());
  if (stale_.empty()) {
    if (had_logged) spdlog::info("Watching the cluster again");
    return;
  }
  std::vector<std::string_view> resources;
  resources.reserve(stale_.size());
  for (const auto& [kind, cause] : stale_) resources.push_back(kind_info(kind).resource);
  if (stale_.size() == watches_.size()) resources = {"the cluster"};
  spdlog::error("Cannot watch {}, and will keep trying: {}", fmt::join(resources, ", "),
                stale_.begin()->second);
}

void ClusterView::group_seen(Group group) { observe_(std::move(group)); }

void ClusterView::group_gone(const GroupId& id) { observe_(GroupGone{id}); }

void ClusterView::groups_listed(Result<> outcome) {
  // Messages hold times and request IDs, so only a new kind or code is news.
  std::optional<std::pair<ErrorKind, std::string>> failure;
  if (!outcome) failure.emplace(outcome.error().kind, outcome.error().code);
  if (std::exchange(listing_failure_, failure) != failure) {
    if (outcome) {
      spdlog::info("Listing the node groups again");
    } else {
      spdlog::error("Cannot list the node groups, and will keep trying: {}",
                    outcome.error().message);
    }
  }
  observe_(GroupsListed{std::move(outcome)});
}

void ClusterView::growth_failed(const GroupId& id, Error error) {
  observe_(GrowthFailed{id, std::move(error)});
}

}  // namespace bellows
