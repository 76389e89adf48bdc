#include "cloud/aws/protection.h"

namespace bellows::aws {
namespace {

constexpr std::size_t kInstancesPerCall = 50;
constexpr int kRefreshesKept = 5;  // Time for a launch from before the write to show.

}  // namespace

Task<Result<>> Protection::raise(const Asg& asg) {
  if (account_.loop.now() < lifted_at_ + kLongestLag) {
    co_return fail(ErrorKind::kConflict, "its instances may still read as protected");
  }
  std::vector<std::string> exposed;
  for (const Machine& machine : asg.machines) {
    if (machine.state == InstanceState::kCreating) {
      co_return fail(ErrorKind::kConflict, "{} cannot be protected until it is in service",
                     machine.id);
    }
    if (machine.is_counted() && !machine.is_protected) exposed.push_back(machine.id);
  }
  const Result<> done = co_await set(asg.name, std::move(exposed), true);
  needed_until_ = account_.loop.now() + kRefreshesKept * account_.refresh;
  if (done) co_return done;
  Error error = done.error();
  if (error.kind == ErrorKind::kForbidden) {
    error.message +=
        ". Add autoscaling:SetInstanceProtection to the role; pods go to other groups meanwhile";
  }
  co_return within("the order stays, since AWS might terminate a running node in its place", error);
}

bool Protection::covers(const Asg& asg) const {
  return std::ranges::all_of(asg.machines, [&](const Machine& machine) {
    return !machine.is_counted() || (machine.state == InstanceState::kRunning &&
                                     (machine.is_protected || ours_.contains(machine.id)));
  });
}

bool Protection::may_be_lifted(const Asg& asg) const {
  return !ours_.empty() && account_.loop.now() >= needed_until_ && asg.counted() <= asg.desired;
}

Task<Result<>> Protection::lift(const Asg& asg) {
  if (!may_be_lifted(asg)) co_return {};
  std::erase_if(ours_, [&](const std::string& id) {
    const Machine* machine = asg.find(id);
    return machine == nullptr || !machine->is_counted() || !machine->is_protected;
  });
  const Result<> done = co_await set(asg.name, {ours_.begin(), ours_.end()}, false);
  lifted_at_ = account_.loop.now();
  if (done) ours_.clear();
  co_return done;
}

Task<Result<>> Protection::set(std::string group, std::vector<std::string> instances, bool is_on) {
  for (std::size_t first = 0; first < instances.size(); first += kInstancesPerCall) {
    const auto some =
        std::span(instances).subspan(first, std::min(kInstancesPerCall, instances.size() - first));
    Call call{Service::kAutoScaling, "SetInstanceProtection"};
    call.is_write = true;
    for (const std::string& id : some) {
      call.parameters.emplace_back(fmt::format("InstanceIds.member.{}", call.parameters.size() + 1),
                                   id);
    }
    call.parameters.emplace_back("AutoScalingGroupName", group);
    call.parameters.emplace_back("ProtectedFromScaleIn", is_on ? "true" : "false");
    const auto reply = co_await account_.client.send(Lane::kOrders, std::move(call));
    const bool may_have_worked = reply || reply.error().kind == ErrorKind::kUnavailable;
    if (may_have_worked) ours_.insert(some.begin(), some.end());
    if (!reply) co_return std::unexpected(reply.error());
  }
  co_return {};
}

}  // namespace bellows::aws
