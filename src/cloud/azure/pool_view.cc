#include "cloud/azure/pool_view.h"

#include <absl/cleanup/cleanup.h>

#include "cloud/azure/node_template.h"
#include "cloud/unread.h"

namespace bellows::azure {
namespace {

constexpr Duration kGathering = 20ms;  // Lets a burst of reasons share one read.
constexpr Duration kFirstPause = 2s;
constexpr int kLongestPause = 30;  // Refreshes, for a group that stays unsettled.
constexpr int kSecondLooks = 2;    // Azure may show a change some seconds after the Node does.

// Twice what AKS gives a node to drain. An upgrade that has stood still for longer is given up.
constexpr Duration kLongestUpgradeStep = 1h;

}  // namespace

PoolView::PoolView(Subscription& subscription, Definition definition)
    : subscription_(subscription),
      definition_(std::move(definition)),
      last_listed_(definition_),
      backend_(
          definition_.kind == PoolKind::kVirtualMachines
              ? vm_pool_backend(subscription.arm, definition_, subscription.cluster)
              : scale_set_backend(subscription.arm, definition_, subscription.config.force_delete)),
      group_{.id = GroupId(definition_.name),
             .selection = Selection::kUnselected,
             .tags = definition_.tags},
      turn_(subscription.loop),
      wake_(subscription.loop) {
  subscription.discovery.select(group_);
  scope_.spawn(keep_reading());
}

void PoolView::listed(const Definition& definition) {
  const bool is_news =
      std::exchange(last_listed_, definition) != definition && definition != definition_;
  if (!is_tracked()) {
    definition_ = definition;
  } else if (is_news || definition.capacity != definition_.capacity) {
    read_soon();
  }
}

void PoolView::track(bool is_managed) {
  is_managed_ = is_managed;
  if (is_tracked() && !read_at_ && !is_reading_) read_soon();
}

void PoolView::node_changed(const ProviderId& id) {
  if (!is_tracked() || (!roster_.state_of(id) && !backend_->may_own(id.str()))) return;
  roster_.note_node(id);
  backend_->doubt(id.str());
  second_looks_ = kSecondLooks;
  read_soon();
}

void PoolView::read_soon() {
  is_read_wanted_ = true;
  pause_ = {};
  wake_.notify();
}

Task<> PoolView::keep_reading() {
  // Two thirds of Azure's budget for reading a scale set. The rest is kept for orders.
  TokenBucket budget(8.0 / 60, 24);
  EventLoop& loop = subscription_.loop;
  for (;;) {
    const bool was_woken = co_await wake_.wait(next_pause());
    if (!is_tracked()) is_read_wanted_ = false;
    if (!is_tracked() || (was_woken && !is_read_wanted_)) continue;
    if (error_ && subscription_.arm.is_throttled(CallKind::kRead)) continue;
    co_await loop.sleep(std::max(kGathering, budget.take(loop.now())));
    const auto turn = co_await take_turn();
    if (!was_woken && second_looks_ > 0) --second_looks_;
    std::ignore = co_await read();
  }
}

Duration PoolView::next_pause() {
  if (!is_tracked() || (!error_ && roster_.is_settled() && second_looks_ == 0)) return kForever;
  if (error_ && subscription_.arm.is_throttled(CallKind::kRead)) return 1s;  // It makes no call.
  const Duration longest = subscription_.config.refresh * (error_ ? 1 : kLongestPause);
  pause_ = std::min(std::max(pause_ * 2, kFirstPause), longest);
  return pause_;
}

Task<Result<>> PoolView::read() {
  is_read_wanted_ = false;
  is_reading_ = true;
  absl::Cleanup done_reading = [this] { is_reading_ = false; };  // Also if it is cancelled.
  co_await subscription_.cluster.read_since(subscription_.loop.now());
  const bool was_running = subscription_.cluster.restraint(definition_).hold < Hold::kFrozen;
  auto reading = co_await backend_->read();
  if (reading && !reading->definition.capacity) reading = invalid("Azure shows no capacity for it");
  if (reading && std::ranges::any_of(reading->vms, &std::string::empty, &Vm::instance_id)) {
    reading = fail(ErrorKind::kUnavailable, "Azure lists an instance without an ID");
  }

  std::move(done_reading).Invoke();
  read_at_ = subscription_.loop.now();
  error_ = reading ? std::nullopt : std::optional(reading.error());
  if (reading) {
    const auto before = roster_.instances();
    definition_ = std::move(reading->definition);
    roster_.update(definition_, reading->vms);
    look_for_upgrade(reading->vms);
    if (before != roster_.instances()) pause_ = {};
    if (was_running) stop_.reset();
  }
  report();
  wake_.notify();  // The pause may have to change.
  co_return error_ ? Result<>(std::unexpected(*error_)) : Result<>();
}

// AKS upgrades a pool by giving the scale set a new image, and then each machine in turn.
void PoolView::look_for_upgrade(const std::vector<Vm>& vms) {
  const auto before = std::exchange(outdated_, {});
  if (!definition_.is_aks || definition_.image.empty()) return;
  for (const Vm& vm : vms) {
    const bool is_outdated = !vm.image.empty() && vm.image != definition_.image;
    if (is_outdated) outdated_.insert(vm.instance_id);
    if (is_outdated != before.contains(vm.instance_id)) reimaged_at_ = subscription_.loop.now();
  }
}

std::optional<VmSize> PoolView::size() const {
  return subscription_.sizes.find(definition_.location, definition_.size);
}

Restraint PoolView::restraint() {
  Restraint by_aks = subscription_.cluster.restraint(definition_);
  if (by_aks.hold == Hold::kStopped) stop_ = by_aks;
  if (!is_tracked()) return {Hold::kFrozen, std::string(kUntracked)};
  if (stop_) {
    if (by_aks.hold < Hold::kFrozen && !error_ && !is_reading_) read_soon();
    return *stop_;
  }
  if (const auto& error = error_ ? error_ : subscription_.listing_error) {
    return {Hold::kFrozen, std::string(kUnreadable) + error->message};
  }
  if (!read_at_) return {Hold::kFrozen, std::string(kNotReadYet)};
  if (by_aks.hold == Hold::kNone && !subscription_.cluster.cluster() && !outdated_.empty() &&
      subscription_.loop.now() < reimaged_at_ + kLongestUpgradeStep) {
    return {Hold::kNoShrink, "AKS seems to be upgrading it: some machines run an older image"};
  }
  return by_aks;
}

void PoolView::report() {
  if (is_retired_) return;
  const AgentPool* agent_pool = subscription_.cluster.pool_of(definition_);
  Group group{.id = group_.id, .tags = definition_.tags};
  subscription_.discovery.select(group);
  if (agent_pool != nullptr && agent_pool->is_autoscaled) {
    group.selection = Selection::kExcluded;
    group.why_unselected =
        fmt::format("AKS's own autoscaler manages the pool {}", agent_pool->name);
  } else if (std::string why = subscription_.kinship.why_foreign(definition_);
             !why.empty() && !group.fixed_bounds.max) {
    group.selection = Selection::kExcluded;
    group.why_unselected = std::move(why);
  }
  const Group before = std::exchange(group_, std::move(group));

  // What was read goes stale while a group is not tracked.
  if (!is_tracked()) read_at_.reset();
  if (is_tracked() && !read_at_ && !is_read_wanted_ && !is_reading_) read_soon();
  group_.target =
      read_at_ && roster_.is_read() ? roster_.target() : definition_.capacity.value_or(0);
  if (read_at_) group_.instances = roster_.instances();

  auto [hold, reason] = restraint();
  group_.hold = hold;
  group_.hold_reason = std::move(reason);

  const auto known_size = size();
  describe_nodes(definition_, known_size, agent_pool, subscription_.config.predicts_labels, group_);
  if (const auto price = subscription_.prices.of(definition_)) group_.hourly_price = price;
  if (known_size) group_.quotas = subscription_.quotas.of(definition_, *known_size);
  group_.can_stop_instances = definition_.kind != PoolKind::kVirtualMachines &&
                              !definition_.is_spot && !definition_.has_ephemeral_disk;
  group_.stops_by_emptying = definition_.is_aks && !definition_.is_spot;

  const bool awaits_first_read = is_tracked() && !read_at_ && !was_reported_;
  if (awaits_first_read || (was_reported_ && group_ == before)) return;
  was_reported_ = true;
  subscription_.sink->group_seen(group_);
}

}  // namespace bellows::azure
