#include "playground/aws/front.h"

#include <sstream>

#include <absl/time/clock.h>
#include <pugixml.hpp>

namespace bellows::playground {
namespace {

using emulation::field;

emulation::Reply result_of(std::string_view action, std::string_view content) {
  return {.body = fmt::format("<{0}Response><{0}Result>{1}</{0}Result></{0}Response>", action,
                              content)};
}

std::string failed_launch(std::string_view message) {
  return fmt::format(
      "<member><Description>Launching a new EC2 instance.  Status Reason: {0}</Description>"
      "<StatusCode>Failed</StatusCode><StatusMessage>{0}</StatusMessage>"
      "<StartTime>{1}</StartTime></member>",
      message, absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()));
}

void put_under(const std::string& prefix, const emulation::Fields& fields,
               emulation::Fields& into) {
  for (const auto& [name, value] : fields) into[prefix + name] = value;
}

}  // namespace

emulation::Reply aws_error(int status, std::string_view code, std::string_view message) {
  return {
      status,
      {},
      fmt::format("<ErrorResponse><Error><Type>Sender</Type><Code>{}</Code><Message>{}</Message>"
                  "</Error></ErrorResponse>",
                  code, message)};
}

AwsFront::AwsFront(emulation::Guests* guests)
    : guests_(guests), listener_(std::bind_front(&AwsFront::handle, this)) {}

AwsFront::~AwsFront() {
  const std::scoped_lock lock(mutex_);
  faults_.clear();
  while (!groups_.empty()) remove(std::string(groups_.begin()->first));
}

Environment AwsFront::environment() const {
  Environment environment = confined_to(listener_.url());
  environment["AWS_ACCESS_KEY_ID"] = "playground";
  environment["AWS_SECRET_ACCESS_KEY"] = "playground-secret";
  return environment;
}

void AwsFront::add(const AutoScalingGroup& group) {
  const std::scoped_lock lock(mutex_);
  static int templates = 0;
  const std::string name = fmt::format("template-{}", ++templates);
  Fields launch{{"LaunchTemplateName", name},
                {"LaunchTemplateData.InstanceType", group.type},
                {"LaunchTemplateData.ImageId", "ami-0123abcd"}};
  put_under("LaunchTemplateData.", group.launch_data, launch);
  moto.call("ec2", "CreateLaunchTemplate", launch);

  Fields form{{"AutoScalingGroupName", group.name},
              {"MinSize", std::to_string(group.min)},
              {"MaxSize", std::to_string(group.max)},
              {"DesiredCapacity", std::to_string(group.size)},
              {"AvailabilityZones.member.1", kAwsRegion + "a"}};
  if (!group.more.contains("LaunchConfigurationName")) {
    put_under(group.policy.empty()
                  ? "LaunchTemplate."
                  : "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification.",
              {{"LaunchTemplateName", name}, {"Version", "$Latest"}}, form);
  }
  put_under("MixedInstancesPolicy.", group.policy, form);
  put_under("", group.more, form);
  int number = 0;
  for (const auto& [key, value] : group.tags) {
    put_under(fmt::format("Tags.member.{}.", ++number), {{"Key", key}, {"Value", value}}, form);
  }
  moto.call("autoscaling", "CreateAutoScalingGroup", form);
  read_machines(groups_[group.name] = {group});
}

void AwsFront::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  moto.call("autoscaling", "DeleteAutoScalingGroup", {{"AutoScalingGroupName", name}});
  groups_.erase(name);
}

void AwsFront::resize(const std::string& name, int desired) {
  const std::scoped_lock lock(mutex_);
  set_desired(groups_.at(name), desired);
}

void AwsFront::set_stock(const std::string& name, int stock, std::string message) {
  const std::scoped_lock lock(mutex_);
  State& state = groups_.at(name);
  state.stock = stock;
  state.message = std::move(message);
  if (state.unfilled > 0) set_desired(state, desired(name));
}

void AwsFront::intercept(const std::string& action, Fault fault) {
  const std::scoped_lock lock(mutex_);
  faults_[action] = std::move(fault);
}

int AwsFront::desired(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const State& state = groups_.at(name);
  return static_cast<int>(state.machines.size()) + state.unfilled;
}

AwsFront::Fields AwsFront::machines(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return groups_.at(name).machines;
}

std::vector<AwsFront::Fields> AwsFront::calls(const std::string& action) {
  const std::scoped_lock lock(mutex_);
  std::vector<Fields> calls = calls_;
  std::erase_if(calls,
                [&](const Fields& call) { return !action.empty() && call.at("Action") != action; });
  return calls;
}

int AwsFront::chosen_by_aws() {
  const std::scoped_lock lock(mutex_);
  return chosen_by_aws_;
}

AwsFront::Reply AwsFront::handle(const emulation::Request& request) {
  const std::scoped_lock lock(mutex_);
  const Fields form = request.method == "GET" ? Fields{{"Action", "DescribeNodegroup"}}
                                              : emulation::parse_fields(request.body);
  calls_.push_back(form);
  const auto usual = [&] { return serve(request, form); };
  const Fault fault = faults_[field(form, "Action")];
  return fault ? fault(usual) : usual();
}

AwsFront::Reply AwsFront::serve(const emulation::Request& request, const Fields& form) {
  const std::string action = field(form, "Action");
  if (action == "DescribeAutoScalingGroups") return with_unfilled(moto.send(request));
  if (action == "TerminateInstanceInAutoScalingGroup")
    return terminate(request, field(form, "InstanceId"));
  if (!form.contains("AutoScalingGroupName")) return moto.send(request);

  const auto found = groups_.find(field(form, "AutoScalingGroupName"));
  if (found == groups_.end())
    return aws_error(400, "ValidationError", "AutoScalingGroup name not found");
  State& state = found->second;
  if (action == "SetDesiredCapacity")
    return set_desired(state, std::stoi(field(form, "DesiredCapacity")));
  if (action != "DescribeScalingActivities") return moto.send(request);
  return result_of(action, fmt::format("<Activities>{}</Activities>", state.activities));
}

// moto is only told of the launches that work.
AwsFront::Reply AwsFront::set_desired(State& state, int desired) {
  if (desired < state.group.min || desired > state.group.max) {
    return aws_error(400, "ValidationError", "The desired capacity is outside the group's bounds");
  }
  const int running = static_cast<int>(state.machines.size());
  const int change = std::min(desired - running, state.stock);
  chosen_by_aws_ += std::max(0, -change);
  state.stock -= std::max(0, change);
  state.unfilled = desired - running - change;
  if (state.unfilled > 0 && !state.message.empty())
    state.activities.insert(0, failed_launch(state.message));
  const std::string body = moto.call("autoscaling", "SetDesiredCapacity",
                                     {{"AutoScalingGroupName", state.group.name},
                                      {"DesiredCapacity", std::to_string(running + change)}});
  read_machines(state);
  return {.body = body};
}

AwsFront::Reply AwsFront::terminate(const emulation::Request& request,
                                    const std::string& instance) {
  for (auto& [name, state] : groups_) {
    if (!state.machines.contains(instance)) continue;
    if (desired(name) <= state.group.min) {
      return aws_error(400, "ValidationError", "That would violate the group's minimum size");
    }
    Reply reply = moto.send(request);
    read_machines(state);
    return reply;
  }
  return aws_error(400, "ValidationError", "Instance Id not found");
}

AwsFront::Reply AwsFront::with_unfilled(Reply listing) {
  pugi::xml_document document;
  document.load_string(listing.body.c_str());
  for (const auto& found : document.select_nodes("//AutoScalingGroups/member")) {
    const auto state = groups_.find(found.node().child_value("AutoScalingGroupName"));
    pugi::xml_text desired = found.node().child("DesiredCapacity").text();
    if (state != groups_.end()) desired = desired.as_int() + state->second.unfilled;
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  listing.body = text.str();
  return listing;
}

void AwsFront::read_machines(State& state) {
  pugi::xml_document document;
  document.load_string(moto.call("autoscaling", "DescribeAutoScalingGroups",
                                 {{"AutoScalingGroupNames.member.1", state.group.name}})
                           .c_str());
  Fields earlier = std::exchange(state.machines, {});
  emulation::Machine machine = state.group.kubelet;
  for (const auto& found : document.select_nodes("//Instances/member")) {
    machine.node_name = found.node().child_value("InstanceId");
    machine.provider_id = fmt::format("aws:///{}/{}", found.node().child_value("AvailabilityZone"),
                                      machine.node_name);
    state.machines[machine.node_name] = machine.provider_id;
    if (earlier.erase(machine.node_name) == 0 && guests_ != nullptr) guests_->booted(machine);
  }
  for (const auto& [id, provider_id] : earlier) {
    if (guests_ != nullptr) guests_->deleted({id, provider_id});
  }
}

}  // namespace bellows::playground
