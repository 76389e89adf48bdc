#include "cloud/aws/group_view.h"

#include "cloud/aws/errors.h"
#include "cloud/aws/node_template.h"
#include "cloud/unread.h"

namespace bellows::aws {
namespace {

// How old a failure may be that explains a group that is short when first seen.
constexpr Duration kLookBack = 5min;

}  // namespace

Account::Account(HttpClient& http, Config config, Discovery discovery, Duration refresh)
    : loop(http.loop()),
      client(http, std::move(config)),
      catalog(client, refresh),
      discovery(std::move(discovery)),
      refresh(refresh),
      schedule_changed(loop) {}

Task<Result<std::vector<Asg>>> Account::describe(Lane lane, std::vector<std::string> names) {
  Call call{Service::kAutoScaling, "DescribeAutoScalingGroups"};
  for (const std::string& name : names) {
    call.parameters.emplace_back(
        fmt::format("AutoScalingGroupNames.member.{}", call.parameters.size() + 1), name);
  }
  call.parameters.emplace_back("MaxRecords", std::to_string(kPageSize));
  std::vector<Asg> groups;
  const auto listed = co_await client.list(lane, std::move(call), "AutoScalingGroups",
                                           [&](Xml xml) { groups.push_back(parse_asg(xml)); });
  if (!listed) co_return std::unexpected(listed.error());
  std::erase_if(groups, [](const Asg& asg) { return asg.name.empty(); });
  co_return groups;
}

ProviderId provider_id_of(std::string_view instance) {
  return ProviderId(fmt::format("aws:///{}", instance));
}

InstanceId unfilled_id(int number) { return InstanceId(fmt::format("unfilled-{}", number)); }

GroupView::GroupView(Account& account, Asg asg)
    : account_(account), asg_(std::move(asg)), launches_(since(account.loop.now() - kLookBack)) {}

Instant GroupView::since(Instant own) const {
  return account_.client.wire().aws_time(own) - Wire::kClockSlack;
}

bool GroupView::lags(const Asg& asg) const {
  return account_.loop.now() < written_at_ + kLongestLag && overwritten_.contains(asg.desired);
}

bool GroupView::take(Asg asg, Instant asked_at) {
  if (asked_at < known_at_ || lags(asg)) return false;
  known_at_ = asked_at;
  doubt_.reset();
  asg_ = std::move(asg);
  std::erase_if(terminated_, [&](const std::string& id) { return asg_.find(id) == nullptr; });
  for (Machine& machine : asg_.machines) {
    if (terminated_.contains(machine.id)) machine.state = InstanceState::kDeleting;
  }
  if (unfilled() == 0) launches_.begin_afresh(since(asked_at));
  is_selected_ = outline().selection == Selection::kSelected;
  follow_up();
  return true;
}

Task<Result<>> GroupView::read() {
  for (RetryDelay delay = retry_delay();; co_await account_.loop.sleep(delay.next())) {
    const Instant asked_at = account_.loop.now();
    auto found = co_await account_.describe(Lane::kOrders, {asg_.name});
    if (!found) co_return std::unexpected(found.error());
    if (found->empty()) retire();
    if (is_retired_) co_return fail(ErrorKind::kNotFound, "there is no group {}", asg_.name);
    if (take(std::move(found->front()), asked_at)) co_return {};
  }
}

void GroupView::follow_up() {
  if (!is_wanted()) return;
  const bool is_due = !blueprint_ || looked_up_ != asg_.recipe ||
                      account_.loop.now() >= looked_up_at_ + account_.refresh / 2;
  if (is_due && looking_up_.size() == 0) looking_up_.spawn(look_up());
  if (unfilled() > 0 && reading_launches_.size() == 0) reading_launches_.spawn(watch_launches());
}

Task<> GroupView::look_up() {
  do {
    looked_up_ = asg_.recipe;
    looked_up_at_ = account_.loop.now();
    blueprint_ = co_await account_.catalog.look_up(looked_up_);
  } while (looked_up_ != asg_.recipe);
  report();
}

Task<> GroupView::watch_launches() {
  if (co_await read_launches(Lane::kDetails)) report();
}

Task<Result<>> GroupView::read_launches(Lane lane) {
  std::vector<Launch> launches;
  const auto listed = co_await account_.client.list(
      lane,
      {Service::kAutoScaling, "DescribeScalingActivities", {{"AutoScalingGroupName", asg_.name}}},
      "Activities",
      [&](Xml xml) {
        if (auto launch = parse_launch(xml)) launches.push_back(*std::move(launch));
      },
      /*follows_pages=*/false);
  if (!listed && may_pass(listed.error())) co_return listed;
  launches_error_ = listed ? std::nullopt : std::optional(listed.error());
  launches_.judge(launches, asg_, account_.client.wire().aws_time(account_.loop.now()));
  co_return {};
}

void GroupView::wrote(int desired, const std::string& terminated) {
  const Instant now = account_.loop.now();
  if (now >= written_at_ + kLongestLag) overwritten_.clear();
  overwritten_.insert(asg_.desired);
  overwritten_.erase(desired);
  const bool grew = desired > asg_.desired;
  if (grew) launches_.begin_afresh(since(known_at_));
  known_at_ = written_at_ = now;
  written_ = asg_.desired = desired;
  for (Machine& machine : asg_.machines) {
    if (machine.id != terminated) continue;
    machine.state = InstanceState::kDeleting;
    terminated_.insert(terminated);
  }
}

void GroupView::track(bool is_managed) {
  if (std::exchange(is_managed_, is_managed) == is_managed) return;
  follow_up();
  report();
}

void GroupView::retire() {
  if (!std::exchange(is_retired_, true)) account_.reporter->gone(GroupId(asg_.name));
}

std::pair<Hold, std::string> GroupView::hold() const {
  if (!is_wanted()) return {Hold::kFrozen, std::string(kUntracked)};
  if (doubt_) return {Hold::kFrozen, fmt::format("{}{}", kUnreadable, doubt_->message)};
  if (!asg_.why_unusable.empty()) return {Hold::kFrozen, asg_.why_unusable};
  if (!blueprint_) return {Hold::kFrozen, std::string(kNotReadYet)};
  if (asg_.suspended.contains("Terminate")) {
    return {Hold::kNoShrink, "its Terminate process is suspended"};
  }
  if (blueprint_->node_group && blueprint_->node_group->status == "UPDATING") {
    return {Hold::kNoShrink, "EKS is updating its node group"};
  }
  if (asg_.counted() > asg_.desired) {
    return {Hold::kNoShrink,
            "it has more instances than it should, so AWS is about to remove some"};
  }
  return {Hold::kNone, ""};
}

Group GroupView::outline() const {
  Group group{.id = GroupId(asg_.name),
              .target = asg_.desired,
              .tags = asg_.tags,
              .hard_bounds = asg_.bounds};
  account_.discovery.select(group);
  return group;
}

void GroupView::add_instances(Group& group) const {
  for (const Machine& machine : asg_.machines) {
    if (!machine.state) continue;
    group.instances.push_back({.id = InstanceId(machine.id),
                               .provider_id = provider_id_of(machine.id),
                               .state = *machine.state});
  }
  const int failed = launches_.failure() ? unfilled() : 0;
  for (int number = 1; number <= failed; ++number) {
    group.instances.push_back({.id = unfilled_id(number),
                               .state = InstanceState::kFailed,
                               .failure = launches_.failure()});
  }
}

void GroupView::report() {
  if (is_retired_) return;
  Group group = outline();
  if (group.hold == Hold::kNone) std::tie(group.hold, group.hold_reason) = hold();
  if (is_wanted()) {
    add_instances(group);
    if (blueprint_) describe_nodes(asg_, *blueprint_, account_.client.config().region, group);
    if (!asg_.why_unusable.empty()) group.problems.push_back(asg_.why_unusable);
    if (launches_error_) {
      group.problems.push_back("a failed launch shows only as a time-out: " +
                               launches_error_->message);
    }
    // EKS drains the nodes of its own groups first.
    if (asg_.zones.size() > 1 && !asg_.suspended.contains("AZRebalance") &&
        asg_.recipe.eks_node_group.empty()) {
      group.problems.emplace_back(
          "it spans zones, so after a scale-down AWS may terminate undrained nodes to even them "
          "out: suspend its AZRebalance process");
    }
  }
  account_.reporter->seen(std::move(group));
}

}  // namespace bellows::aws
