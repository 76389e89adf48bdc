#include "tests/control/scenario.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/flags/configuration.h"
#include "daemon/ui/render.h"
#include "daemon/ui/routes.h"
#include "sim/transcript.h"

namespace bellows::test {
namespace {

const std::map<std::string, Kind> kKinds = {
    {"pods", Kind::kPod}, {"budgets", Kind::kBudget}, {"daemonsets", Kind::kDaemonSet}};
const std::map<std::string, Sight> kSights = {
    {"fresh", Sight::kFresh}, {"stale", Sight::kStale}, {"forbidden", Sight::kForbidden}};

}  // namespace

Scenario::Scenario() {
  sim_.bellows.observers.push_back(
      {.decided = [this](const Decisions& decisions) { log(decisions); },
       .carried_out =
           [this](const Action& action, const Outcome& outcome) {
             if (sim::is_notable(action)) log(sim::describe(action, outcome));
           }});
  sim_.bellows.network = [this](const Action& action) -> sim::Passage {
    const Error no_answer{ErrorKind::kUnavailable, "no answer"};
    if (late_removal_ && std::holds_alternative<RemoveInstances>(action.what)) {
      return {.there = *std::exchange(late_removal_, std::nullopt), .error = no_answer};
    }
    const auto* read = std::get_if<ListPods>(&action.what);
    if (read == nullptr || !unlistable_.contains(read->node)) return {};
    return {.error = no_answer};
  };
}

std::vector<std::string> Scenario::execute(std::string_view line) {
  Command command(line);
  const std::string& verb = command.verb();
  if (verb == "flags") {
    configure(command);
  } else if (verb == "group") {
    group(command);
  } else if (verb == "machine") {
    machine(command);
  } else if (verb == "app") {
    app(command);
  } else if (verb == "node") {
    node(command);
  } else if (verb == "lag") {
    sim_.bellows.set_lag(Kind::kPod, parse_duration(command.subject()).value());
  } else if (verb == "poll") {
    sim_.bellows.poll_time = parse_duration(command.subject()).value();
  } else if (verb == "network") {
    command.read("lands-after", late_removal_.emplace());
  } else if (verb == "sight") {
    sight(command);
  } else if (verb == "rule") {
    rule(command);
  } else if (verb == "priority") {
    int priority = 0;
    command.read("is", priority);
    priorities_[priority].push_back(command.subject());
    sim_.bellows.set_priorities(Priorities::make(priorities_).value());
  } else if (verb == "events") {
    shown_reasons_.insert(command.subject());
  } else if (verb == "bellows") {
    stop(command);
  } else if (verb == "run") {
    run(parse_duration(command.subject()).value());
  } else if (verb == "show") {
    show();
  } else if (verb == "explain") {
    explain(command);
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
  sim_.bellows.options = configuration.daemon.core;
}

void Scenario::stop(Command& command) {
  sim_.bellows.stop();
  if (command.has("forgetting")) sim_.bellows.stored.reset();
  command.read("clock-ahead", sim_.bellows.clock_error);
  is_down_ = command.subject() == "stops";
}

void Scenario::wake() {
  sim_.settle();
  if (sim_.bellows.core() == nullptr && !is_down_) sim_.bellows.start();
}

void Scenario::sight(Command& command) {
  wake();
  std::string sight;
  command.read("is", sight);
  if (command.subject() == "cloud") {
    return sim_.bellows.set_listing(
        sight == "fresh" ? Result<>() : fail(ErrorKind::kThrottled, "reads are throttled"));
  }
  sim_.bellows.set_sight(kKinds.at(command.subject()), kSights.at(sight));
}

void Scenario::rule(Command& command) {
  rules_.push_back({.pattern = command.subject(), .settings = command.read_all("")});
  sim_.bellows.set_rules(rules_);
}

void Scenario::run(Duration length) {
  wake();
  sim_.run_for(length);
  EXPECT_EQ(auditor_.take_violations(), std::vector<std::string>());
}

void Scenario::log(const Decisions& decisions) {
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
}

void Scenario::explain(const Command& command) {
  const auto reply = sim_.bellows.explain(question_in({"/api/v1/" + command.subject()}).value());
  const std::string text = reply ? reply_text(*reply) : "error: " + reply.error().message;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) output_.emplace_back(line);
  }
}

void Scenario::describe_status() {
  const Status status = sim_.bellows.core()->status();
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
  const auto seconds = std::chrono::floor<std::chrono::seconds>(sim_.timeline.elapsed());
  output_.push_back(fmt::format("{} {}", format_duration(seconds), text));
}

}  // namespace bellows::test
