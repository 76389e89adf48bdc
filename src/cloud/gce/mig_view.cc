#include "cloud/gce/mig_view.h"

#include "cloud/common/admission.h"
#include "cloud/unread.h"

namespace bellows::gce {
namespace {

using enum InstanceState;

constexpr Duration kGathering = 20ms;  // Lets a burst of reasons share one read.
constexpr Duration kFirstPause = 1s;
constexpr Duration kLongestPause = 10s;  // How late a stock-out may be seen.
constexpr Duration kQuietPause = 10min;  // Up to half as long, at random, to spread the reads.
constexpr Duration kRefusalLasts = 1min;

bool is_lasting(const Error& error) {
  return error.kind != ErrorKind::kUnavailable && error.kind != ErrorKind::kThrottled;
}

}  // namespace

std::optional<InstanceState> Reading::state_of(const InstanceId& id) const {
  const auto found = std::ranges::lower_bound(instances, id, {}, &Instance::id);
  if (found == instances.end() || found->id != id) return std::nullopt;
  return found->state;
}

int Reading::counted() const {
  return static_cast<int>(std::ranges::count_if(instances, counts_towards_size, &Instance::state));
}

bool Reading::is_settled() const {
  return counted() == target() && std::ranges::all_of(instances, [](const Instance& instance) {
           return instance.state == kRunning || instance.state == kStopped;
         });
}

MigView::MigView(Site& site, ZonalName name, bool is_at_home, Manager listed)
    : site_(site),
      name_(std::move(name)),
      selected_{.id = name_.group_id()},
      reading_{.manager = listed},
      last_listed_(std::move(listed)),
      turn_(site.loop),
      wake_(site.loop) {
  site.discovery.select(name_.name, is_at_home, selected_);
  scope_.spawn(keep_reading());
}

void MigView::listed(const Result<Manager>& manager) {
  const auto error = manager ? std::nullopt : std::optional(manager.error());
  if (std::exchange(listing_error_, error) != error && has_reported_) report();
  if (!manager) return;
  last_listed_ = *manager;
  if (*manager != reading_.manager || is_description_due(manager->blueprint)) read_soon();
}

void MigView::track(bool is_managed) {
  const bool was_tracked = is_tracked();
  is_managed_ = is_managed;
  if (is_tracked() != was_tracked) read_soon();
}

void MigView::node_changed(const Zone& zone, const InstanceId& instance) {
  if (!is_tracked() || zone.name != name_.zone.name) return;
  const std::string& name = instance.str();
  const std::string& base = reading_.manager.base_name;
  const bool may_be_new = name.starts_with(base) && name.rfind('-') == base.size();
  if (may_be_new || reading_.state_of(instance)) read_soon();
}

void MigView::read_soon() {
  is_read_wanted_ = true;
  wake_.notify();
}

Task<> MigView::keep_reading() {
  TokenBucket budget(0.5, 10);  // Nodes that join one by one must not use up the rate limit.
  for (;;) {
    co_await site_.loop.sleep(std::max(kGathering, budget.take(site_.loop.now())));
    co_await site_.loop.sleep(site_.routine_reads.take(site_.loop.now()));
    {
      const auto turn = co_await take_turn();
      is_read_wanted_ = false;
      if (is_tracked()) {
        std::ignore = co_await read();
      } else {
        Manager manager = last_listed_;
        co_await describe_if_due(manager.blueprint);
        reading_ = {.manager = std::move(manager)};
        are_instances_read_ = false;
        read_error_.reset();
        report();
      }
    }
    // An order's read wakes this too, since the pause may have to change.
    while (!is_read_wanted_ && co_await wake_.wait(next_pause())) {
    }
  }
}

Duration MigView::next_pause() {
  if (!is_tracked()) return kForever;
  if (!read_error_ && reading_.is_settled()) return RetryDelay(kQuietPause, kQuietPause).next();
  return std::clamp(pause_, kFirstPause, kLongestPause);
}

// The members come first: a write that they show is then in the size too.
Task<Result<Reading>> MigView::fetch() {
  Reading reading;
  bool are_all_named = true;
  const auto listed =
      co_await site_.compute.list("POST", name_.manager_path() + "/listManagedInstances",
                                  "managedInstances", [&](const Json& json) {
                                    auto instance = parse_member(json, name_.zone);
                                    are_all_named &= instance.has_value();
                                    if (instance) reading.instances.push_back(*std::move(instance));
                                  });
  if (!listed) co_return std::unexpected(listed.error());
  if (!are_all_named) co_return fail(ErrorKind::kUnavailable, "it lists an instance with no name");
  std::ranges::sort(reading.instances, {}, &Instance::id);
  const auto repeated = std::ranges::unique(reading.instances, {}, &Instance::id);
  reading.instances.erase(repeated.begin(), repeated.end());

  const auto manager = co_await site_.compute.get(name_.manager_path());
  if (!manager) co_return std::unexpected(manager.error());
  reading.manager = parse_manager(*manager);
  if (!reading.manager.target) co_return fail(ErrorKind::kUnavailable, "it shows no targetSize");
  co_return reading;
}

Task<Result<>> MigView::adopt(Result<Reading> reading) {
  pause_ = std::min(pause_ + kFirstPause, kLongestPause);
  if (reading) {
    co_await describe_if_due(reading->manager.blueprint);
    if (reading->instances != reading_.instances) pause_ = {};
    reading_ = *std::move(reading);
    are_instances_read_ = true;
    read_error_.reset();
  } else {
    read_error_ = reading.error();
  }
  report();
  wake_.notify();
  co_return read_error_ ? Result<>(std::unexpected(*read_error_)) : Result<>();
}

void MigView::expect(std::span<const InstanceId> created) {
  for (const InstanceId& id : created) {
    reading_.instances.push_back({.id = id, .node = NodeName(id.str()), .state = kCreating});
  }
  std::ranges::sort(reading_.instances, {}, &Instance::id);
  reading_.manager.target = reading_.target() + static_cast<int>(created.size());
  report();
}

// A template never changes, so it is read again only after a failure.
bool MigView::is_description_due(const Blueprint& blueprint) const {
  return described_ != blueprint || site_.loop.now() >= describe_again_at_;
}

Task<> MigView::describe_if_due(Blueprint blueprint) {
  if (!is_description_due(blueprint)) co_return;
  description_ = co_await site_.catalog.describe(name_.zone, blueprint);
  described_ = std::move(blueprint);
  const auto& error = description_.error;
  describe_again_at_ =
      !error ? kNever : site_.loop.now() + (is_lasting(*error) ? kRefusalLasts : 0s);
}

std::pair<Hold, std::string> MigView::restraint() const {
  if (selected_.hold != Hold::kNone) return {selected_.hold, selected_.hold_reason};
  if (!is_tracked()) return {Hold::kFrozen, std::string(kUntracked)};
  std::optional<Error> error = listing_error_ ? listing_error_ : read_error_;
  // Its settings are in the template, and the defaults may be less careful.
  if (!error && !description_.has_template) error = description_.error;
  if (error) return {Hold::kFrozen, std::string(kUnreadable) + error->message};
  if (!are_instances_read_) return {Hold::kFrozen, std::string(kNotReadYet)};
  if (reading_.manager.is_rolling_out) return {Hold::kNoShrink, "a rolling update is under way"};
  return {};
}

Group MigView::group() const {
  Group group = description_.group;
  group.id = selected_.id;
  group.selection = selected_.selection;
  group.why_unselected = selected_.why_unselected;
  group.default_bounds = selected_.default_bounds;
  group.fixed_bounds = selected_.fixed_bounds;
  std::ranges::copy(selected_.problems, std::back_inserter(group.problems));
  if (!reading_.manager.autoscaler.empty()) {
    group.selection = Selection::kExcluded;
    group.why_unselected = fmt::format("Compute Engine's autoscaler {} is attached to it",
                                       reading_.manager.autoscaler);
  }
  group.target = reading_.target();
  group.instances = reading_.instances;
  // A standby pool is Google's to draw on, and no sign that somebody has stopped the group.
  if (reading_.manager.standby > 0) {
    std::erase_if(group.instances, [](const Instance& one) { return one.state == kStopped; });
  }
  std::tie(group.hold, group.hold_reason) = restraint();
  return group;
}

void MigView::report() {
  has_reported_ = true;
  if (!is_retired_ && site_.reporter) site_.reporter->seen(group());
}

}  // namespace bellows::gce
