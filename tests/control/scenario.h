#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/checks/auditor.h"
#include "tests/control/script.h"

namespace bellows::test {

// Runs a simulation one command at a time. scenarios/README.md describes the commands.
class Scenario {
 public:
  Scenario();

  // Returns what was seen to happen.
  std::vector<std::string> execute(std::string_view line);

 private:
  // In cloud_commands.cc.
  void group(Command& command);
  void machine(Command& command);

  // In cluster_commands.cc.
  void app(Command& command);
  void node(Command& command);
  void show();

  void configure(const Command& command);
  void stop(Command& command);
  void wake();
  void sight(Command& command);
  void rule(Command& command);
  void run(Duration length);
  void describe_status();
  void explain(const Command& command);
  void log(const Decisions& decisions);
  void log(std::string_view text);

  sim::Simulation sim_{{.ties_by_name = true}};
  sim::Auditor auditor_{sim_};
  std::set<GroupId> groups_;
  std::map<std::string, sim::AppId> apps_;
  std::set<NodeName> unlistable_;
  std::optional<Duration> late_removal_;
  std::vector<GroupRule> rules_;
  std::map<std::int64_t, std::vector<std::string>> priorities_;
  bool is_down_ = false;
  std::set<std::string> shown_reasons_;
  std::vector<std::string> output_;
};

}  // namespace bellows::test
