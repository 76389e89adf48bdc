#include "tests/control/scenario.h"

#include <gtest/gtest.h>

#include "base/overloaded.h"
#include "base/text.h"
#include "cli/flags/configuration.h"

namespace bellows::test {
namespace {

constexpr Duration kLatency = 10ms;
constexpr int kMostStepsAtOneInstant = 1000;

const std::map<std::string, Kind> kKinds = {
    {"pods", Kind::kPod}, {"budgets", Kind::kBudget}, {"daemonsets", Kind::kDaemonSet}};
const std::map<std::string, Sight> kSights = {
    {"fresh", Sight::kFresh}, {"stale", Sight::kStale}, {"forbidden", Sight::kForbidden}};

// Soft taints and reads are left out, to keep transcripts short; `show` has the taints.
std::string describe(const Action& action) {
  return std::visit(
      Overloaded{[](const GrowGroup& order) {
                   return fmt::format("grow {} {}->{}{}{}", order.group, order.from, order.to,
                                      order.restart.empty() ? "" : " restarting ",
                                      fmt::join(order.restart, ","));
                 },
                 [](const RemoveInstances& order) {
                   return fmt::format("{} {}", order.stop_only ? "stop" : "remove",
                                      fmt::join(order.instances, ","));
                 },
                 [](const WithdrawOrders& order) {
                   return fmt::format("withdraw {} {}->{}", order.group, order.from, order.to);
                 },
                 [](const MarkNode& write) {
                   return write.mark == MarkNode::Mark::kDeleting ? "taint " + write.node.name : "";
                 },
                 [](const ListPods&) { return std::string(); },
                 [](const EvictPod& eviction) {
                   return fmt::format("evict {} within {}", eviction.pod.name,
                                      format_duration(eviction.grace));
                 }},
      action.what);
}

}  // namespace

std::vector<std::string> Scenario::execute(std::string_view line) {
  Command command(line);
  const std::string& verb = command.verb();
  if (verb == "flags") {
    configure(command);
  } else if (verb == "group") {
    cloud_.group(command);
  } else if (verb == "machine") {
    cloud_.machine(command);
  } else if (verb == "app") {
    cluster_.app(command);
  } else if (verb == "node") {
    cluster_.node(command);
  } else if (verb == "lag") {
    cluster_.set_pod_lag(parse_duration(command.subject()).value());
  } else if (verb == "sight") {
    sight(command);
  } else if (verb == "rule") {
    rule(command);
  } else if (verb == "priority") {
    int priority = 0;
    command.read("is", priority);
    priorities_[priority].push_back(command.subject());
    observe(Priorities::make(priorities_).value());
  } else if (verb == "events") {
    shown_reasons_.insert(command.subject());
  } else if (verb == "bellows") {
    stop(command);
  } else if (verb == "run") {
    run(parse_duration(command.subject()).value());
  } else if (verb == "show") {
    output_ = cluster_.describe();
  } else if (verb == "status") {
    describe_status();
  } else {
    ADD_FAILURE() << "unknown command: " << line;
  }
  EXPECT_EQ(command.unread(), std::vector<std::string>()) << line;
  return std::exchange(output_, {});
}

void Scenario::configure(const Command& command) {
  cli::Configuration configuration;
  const auto line = cli::parse_flags(cli::daemon_flags(configuration), command.arguments());
  ASSERT_TRUE(line) << line.error().message;
  options_ = configuration.daemon.core;
}

void Scenario::start() {
  core_ = std::make_unique<Autoscaler>(options_, FakeCloud::traits());
  ++generation_;
  if (memory_) observe(*memory_);
  for (Change& change : cluster_.list()) observe(std::move(change));
  for (std::size_t kind = 0; kind < kKindCount; ++kind) {
    observe(SightChanged{static_cast<Kind>(kind), Sight::kFresh});
  }
  observe(RulesChanged{rules_});
  observe(Priorities::make(priorities_).value());
  cloud_.report_all();
}

void Scenario::stop(Command& command) {
  if (core_) memory_ = core_->memory();
  if (command.has("forgetting")) memory_.reset();
  core_.reset();
  next_step_ = kNever;
  is_down_ = command.subject() == "stops";
}

void Scenario::sight(Command& command) {
  if (!core_) start();
  std::string sight;
  command.read("is", sight);
  observe(SightChanged{kKinds.at(command.subject()), kSights.at(sight)});
}

void Scenario::rule(Command& command) {
  rules_.push_back({.pattern = command.subject(), .settings = command.read_all("")});
  observe(RulesChanged{rules_});
}

void Scenario::run(Duration length) {
  const Instant end = timeline_.now() + length;
  cluster_.settle();
  timeline_.advance_to(timeline_.now());
  if (!core_ && !is_down_) start();
  for (int steps_now = 0; std::min(timeline_.next(), next_step_) <= end; ++steps_now) {
    const Instant next = std::min(timeline_.next(), next_step_);
    if (next > timeline_.now()) steps_now = 0;
    ASSERT_LT(steps_now, kMostStepsAtOneInstant) << "the core is spinning";
    timeline_.advance_to(next);
    cluster_.settle();
    timeline_.advance_to(next);
    if (core_ && next_step_ <= timeline_.now()) step();
  }
  timeline_.advance_to(end);
}

void Scenario::step() {
  const Decisions decisions = core_->step(timeline_.now());
  next_step_ = decisions.next_step;
  for (const Notice& notice : decisions.notices) {
    if (notice.is_warning || shown_reasons_.contains(std::string(notice.reason))) {
      const bool names_it =
          notice.about == Notice::About::kPod || notice.about == Notice::About::kNode;
      log(fmt::format("{}{}{}: {}", notice.reason, names_it ? " " : "",
                      names_it ? notice.object.name : "", notice.message));
    }
  }
  if (shown_reasons_.contains("plans") && decisions.tried_scale_up) log("plan");
  if (shown_reasons_.contains("explanations")) {
    for (const std::string& explanation : decisions.explanations) log(explanation);
  }
  for (const Action& action : decisions.actions) {
    timeline_.after(kLatency, [this, action] { carry_out(action); });
  }
}

void Scenario::carry_out(const Action& action) {
  Outcome outcome = std::visit(
      [&](const auto& what) {
        if constexpr (requires { what.group; }) {
          return cloud_.carry_out(what);
        } else {
          return cluster_.carry_out(what);
        }
      },
      action.what);
  if (const std::string text = describe(action); !text.empty()) {
    log(outcome ? text : fmt::format("{} ({})", text, outcome.error().message));
  }
  const auto* removal = std::get_if<RemoveInstances>(&action.what);
  const Duration takes = kLatency + (removal != nullptr ? cloud_.remove_time(removal->group) : 0s);
  timeline_.after(takes, [this, id = action.id, outcome, generation = generation_] {
    if (!core_ || generation != generation_) return;
    core_->finish(id, outcome);
    next_step_ = timeline_.now();
  });
}

void Scenario::observe(Input input) {
  if (core_ && core_->observe(std::move(input))) next_step_ = timeline_.now();
}

void Scenario::describe_status() {
  const Status status = core_->status();
  const auto counts = [](const NodeCounts& nodes) {
    std::string text;
    for (const auto& [name, count] :
         {std::pair("ready", nodes.ready), std::pair("starting", nodes.not_started),
          std::pair("unready", nodes.unready), std::pair("suspended", nodes.suspended),
          std::pair("leaving", nodes.being_deleted), std::pair("unregistered", nodes.unregistered),
          std::pair("overdue", nodes.long_unregistered)}) {
      if (count > 0) text += fmt::format(" {}={}", name, count);
    }
    return text;
  };
  output_.push_back(fmt::format("cluster: {}{} unneeded={}",
                                status.healthy ? "healthy" : "unhealthy", counts(status.nodes),
                                status.unneeded));
  if (!status.message.empty()) output_.push_back("  " + status.message);
  for (const GroupStatus& group : status.groups) {
    output_.push_back(fmt::format("{}: target={} of {}..{}{}{}{}", group.id, group.target,
                                  group.min, group.max, counts(group.nodes),
                                  group.healthy ? "" : " unhealthy",
                                  group.backoff ? " backoff=" + group.backoff->code : ""));
    for (const std::string& note : group.notes) output_.push_back("  " + note);
  }
  for (const auto& [group, why] : status.unmanaged)
    output_.push_back(fmt::format("{}: {}", group, why));
}

void Scenario::log(std::string_view text) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeline_.now() - Timeline::kStart);
  output_.push_back(fmt::format("{} {}", format_duration(seconds), text));
}

}  // namespace bellows::test
