#include "cloud/externalgrpc/node_group.h"

#include <algorithm>

#include <absl/cleanup/cleanup.h>

#include "cloud/unread.h"

namespace bellows::externalgrpc {
namespace {

constexpr Duration kDefinitionLifetime = 1min;
constexpr Duration kLongestLag = 1min;
constexpr Duration kLongestDeletion = 10min;
constexpr Duration kLookAgain = 2s;

bool may_have_landed(const Error& error) {
  return error.kind == ErrorKind::kUnavailable && error.code != kNotSent;
}

}  // namespace

Task<> NodeGroup::refresh(Listed listed) {
  listed_ = std::move(listed);
  if (orders_ > 0) co_return;  // They read it themselves, and may take long.
  if (site_.loop.now() >= definition_due_) co_await read_definition();
  if (orders_ > 0) co_return;
  const auto turn = co_await turn_.acquire();
  std::ignore = co_await read();
}

// What cannot be read stays as it was.
Task<> NodeGroup::read_definition() {
  std::vector<std::string> problems;
  const auto options = co_await site_.plugin.options(id_, site_.defaults);
  if (options) options_ = *options;
  if (!options) problems.push_back(options.error().message);

  const Result<Node> node = co_await site_.plugin.template_node(id_);
  if (node) template_ = template_of(*node);
  if (!node) problems.push_back(node.error().message);
  if (problems.empty()) definition_due_ = site_.loop.now() + kDefinitionLifetime;
  problems_ = std::move(problems);

  if (!node || template_.capacity.cpu == 0) co_return;
  NodeFacts facts{node->provider_id, node->name.str()};
  for (const auto& [key, value] : node->labels) facts.labels[key.str()] = value.str();
  // Upstream asks only for its price expander, so a plug-in's failure here is no fault.
  const Result<double> price = co_await site_.plugin.hourly_price(std::move(facts));
  if (price) price_ = *price > 0 ? std::optional(*price) : std::nullopt;
}

// The instances are read last, so that none is missed that the target led to.
Task<Result<>> NodeGroup::read() {
  const Result<int> target = co_await site_.plugin.target(id_);
  Result<std::vector<Instance>> instances;
  if (target) instances = co_await site_.plugin.instances(id_);
  if (target && instances) {
    take(*target, *std::move(instances));
  } else {
    unreadable_ = target ? instances.error() : target.error();
  }
  report();
  co_return unreadable_ ? std::unexpected(*unreadable_) : Result<>();
}

void NodeGroup::take(int target, std::vector<Instance> instances) {
  const Instant now = site_.loop.now();
  unreadable_.reset();
  stated_target_ = target;
  if (doubt_ && (target != doubt_->from || now >= doubt_->until)) doubt_.reset();
  if (lag_) {
    const bool is_on_the_way = target >= std::min(lag_->from, lag_->to) &&
                               target <= std::max(lag_->from, lag_->to) && target != lag_->to;
    if (!is_on_the_way || now >= lag_->until) lag_.reset();
  }

  std::ranges::stable_sort(instances, {}, &Instance::id);
  const auto repeats = std::ranges::unique(instances, {}, &Instance::id);
  has_unnamed_instance_ = !repeats.empty();
  instances.erase(repeats.begin(), repeats.end());
  has_unnamed_instance_ |=
      std::erase_if(instances, [](const Instance& instance) { return instance.id.empty(); }) > 0;

  // An ID that has left the list may come back for a new machine.
  std::erase_if(deleted_, [&](const auto& entry) {
    return now >= entry.second ||
           !std::ranges::binary_search(instances, entry.first, {}, &Instance::id);
  });
  instances_ = std::move(instances);
  for (const Instance& instance : instances_) site_.nodes.listed(instance.provider_id, now);
}

bool NodeGroup::stays(const Instance& instance) const {
  return instance.state != InstanceState::kDeleting && !deleted_.contains(instance.id);
}

InstanceState NodeGroup::state_of(const InstanceId& id) const {
  const auto found = std::ranges::lower_bound(instances_, id, {}, &Instance::id);
  const bool is_there = found != instances_.end() && found->id == id && stays(*found);
  return is_there ? found->state : InstanceState::kDeleting;
}

int NodeGroup::staying() const {
  return static_cast<int>(
      std::ranges::count_if(instances_, [&](const Instance& each) { return stays(each); }));
}

std::vector<InstanceId> NodeGroup::staying_among(const std::vector<InstanceId>& ids) const {
  std::vector<InstanceId> found;
  for (const Instance& instance : instances_) {
    if (stays(instance) && std::ranges::count(ids, instance.id) > 0) found.push_back(instance.id);
  }
  return found;
}

void NodeGroup::report() {
  if (is_retired_) return;
  Group group{.id = id_,
              .target = target(),
              .instances = instances_,
              .node_template = template_,
              .tags = options_.value_or(ChosenOptions()).tags,
              .problems = problems_,
              .hourly_price = price_,
              .is_all_or_nothing = options_ && options_->is_all_or_nothing};
  copy_gpu_label(site_.gpu_label.value_or(Symbol()), group.node_template.labels);
  for (Instance& instance : group.instances) {
    if (stays(instance)) continue;
    instance.state = InstanceState::kDeleting;
    instance.failure.reset();
  }
  if (listed_.min >= 0 && listed_.min <= listed_.max) {
    group.hard_bounds = {listed_.min, listed_.max};
  } else {
    group.selection = Selection::kExcluded;
    group.why_unselected =
        fmt::format("the plug-in gives it minSize {} and maxSize {}", listed_.min, listed_.max);
    group.problems.push_back(group.why_unselected);
  }

  const auto hold = [&](Hold how, std::string why) {
    group.hold = how;
    group.hold_reason = std::move(why);
  };
  if (unreadable_) {
    hold(Hold::kFrozen, std::string(kUnreadable) + unreadable_->message);
  } else if (doubt_) {
    hold(Hold::kFrozen, "a write got no answer, and may yet land");
  } else if (has_unnamed_instance_) {
    hold(Hold::kNoShrink, "the plug-in lists an instance whose ID is empty or repeated");
  } else if (!options_) {
    hold(Hold::kNoShrink, "its options cannot be read");
  }
  site_.reporter->seen(std::move(group));
}

Task<Result<>> NodeGroup::in_turn(bool needs_exact_target, Task<Result<>> order) {
  ++orders_;
  const absl::Cleanup even_if_cancelled = [this] { --orders_; };
  while (true) {
    {
      const auto turn = co_await turn_.acquire();
      // Plug-ins answer from a cache, and work out the new size from it.
      if (Result<> refreshed = co_await site_.plugin.refresh(); !refreshed) co_return refreshed;
      if (Result<> fresh = co_await read(); !fresh) co_return fresh;
      if (!doubt_ && !(lag_ && needs_exact_target)) co_return co_await order;
    }
    co_await site_.loop.sleep(kLookAgain);
  }
}

Task<Result<>> NodeGroup::carry_out(const GrowGroup& order) {
  return in_turn(true, resize(order.from, order.to));
}

Task<Result<>> NodeGroup::carry_out(const WithdrawOrders& order) {
  return in_turn(true, resize(order.from, order.to));
}

Task<Result<>> NodeGroup::carry_out(RemoveInstances order) {
  std::vector<Departure> departures;
  departures.reserve(order.instances.size());
  for (const InstanceId& id : order.instances) {
    departures.push_back({.id = id, .state_when_ordered = state_of(id)});
  }
  return in_turn(false, remove(std::move(order), std::move(departures)));
}

Task<Result<>> NodeGroup::resize(int from, int to) {
  if (target() != from) {
    co_return fail(ErrorKind::kConflict, "its size is {}, and no longer {}", target(), from);
  }
  if (to < from && (staying() > to || has_unnamed_instance_)) {
    co_return fail(ErrorKind::kConflict, "its orders have instances by now");
  }
  if (to == from) co_return {};
  co_return co_await write(site_.plugin.resize(id_, to - from), to, {});
}

Task<Result<>> NodeGroup::remove(RemoveInstances order, std::vector<Departure> departures) {
  for (Departure& one : departures) one.state = state_of(one.id);
  // A plug-in may run more instances than its target.
  const Result<Admission> admitted =
      admit_removal(order, departures, order.floor > 0 ? target() : staying());
  if (!admitted) co_return std::unexpected(admitted.error());
  const std::vector<InstanceId>& leaving = admitted->instances;
  const int count = static_cast<int>(leaving.size());
  if (count == 0) co_return {};
  std::vector<NodeFacts> nodes;
  for (const InstanceId& id : leaving) {
    Result<NodeFacts> node = co_await node_to_delete(id, order.never_ran);
    if (!node) co_return std::unexpected(node.error());
    nodes.push_back(*std::move(node));
  }

  // Instances beyond the target do not lower it as they go.
  const int to = std::min(target(), std::max(target(), staying()) - count);
  Result<> done = co_await write(site_.plugin.delete_nodes(id_, nodes), to, leaving);
  co_return !unreadable_ && staying_among(leaving).empty() ? Result<>() : done;
}

Task<Result<NodeFacts>> NodeGroup::node_to_delete(InstanceId id, bool never_ran) {
  const ProviderId provider_id(id.str());
  const auto found = co_await site_.nodes.find(provider_id);
  if (!found) co_return std::unexpected(found.error());
  if (*found && never_ran) co_return fail(ErrorKind::kConflict, "{} has become a node", id);

  // Upstream stands such a Node in for an instance that has none, and plug-ins rely on it.
  const bool has_failed = std::ranges::any_of(
      instances_, [&](const Instance& each) { return each.id == id && each.failure; });
  const NodeFacts node =
      found->value_or(NodeFacts{.provider_id = provider_id,
                                .name = id.str(),
                                .annotations = {{"k8s.io/cluster-autoscaler/fake-node-reason",
                                                 has_failed ? "create-error" : "unregistered"}}});

  const Result<GroupId> owner = co_await site_.plugin.group_of(node);
  if (!owner) co_return std::unexpected(owner.error());
  if (*owner != id_) co_return invalid("NodeGroupForNode does not put {} in this group", node.name);
  co_return node;
}

Task<Result<>> NodeGroup::write(Task<Result<>> call, int to, std::vector<InstanceId> leaving) {
  const Result<> done = co_await call;
  const Instant now = site_.loop.now();
  if (done) {
    lag_ = Lag{stated_target_, to, now + kLongestLag};
    for (const InstanceId& id : leaving) deleted_[id] = now + kLongestDeletion;
  } else if (may_have_landed(done.error())) {
    doubt_ = Doubt{stated_target_, now + kLongestLag};
  }
  std::ignore = co_await read();
  co_return done;
}

}  // namespace bellows::externalgrpc
