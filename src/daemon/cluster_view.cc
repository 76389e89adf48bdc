#include "daemon/cluster_view.h"

#include <spdlog/spdlog.h>

#include "daemon/objects.h"
#include "kube/decode/kinds.h"

namespace bellows {
namespace {

Sight sight_of(WatchState state) {
  if (state == WatchState::kStale) return Sight::kStale;
  return state == WatchState::kForbidden ? Sight::kForbidden : Sight::kFresh;
}

}  // namespace

ClusterView::ClusterView(KubeClient& client, Wire wire, Provider& provider, Observer observe)
    : provider_(provider), observe_(std::move(observe)) {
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

bool ClusterView::has_heard_all() const {
  return has_heard_groups_ && heard_.size() == watches_.size();
}

std::vector<std::string> ClusterView::problems() const {
  std::vector<std::string> found;
  for (const auto& [kind, problem] : heard_) {
    if (!problem.empty()) found.push_back(problem);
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
  std::string& problem = heard_[kind];
  if (sight != Sight::kFresh) {
    problem = fmt::format("cannot watch {}: {}", resource, why.message);
    spdlog::warn("Cannot watch {}, and will keep trying: {}", resource, why.message);
  } else if (!std::exchange(problem, "").empty()) {
    spdlog::info("Watching {} again", resource);
  }
  observe_(SightChanged{kind, sight});
}

void ClusterView::group_seen(Group group) { observe_(std::move(group)); }

void ClusterView::group_gone(const GroupId& id) { observe_(GroupGone{id}); }

void ClusterView::groups_listed(Result<> outcome) {
  has_heard_groups_ = true;
  observe_(GroupsListed{std::move(outcome)});
}

void ClusterView::growth_failed(const GroupId& id, Error error) {
  observe_(GrowthFailed{id, std::move(error)});
}

}  // namespace bellows
