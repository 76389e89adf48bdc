#pragma once

#include <memory>
#include <string>
#include <vector>

#include "control/autoscaler.h"
#include "tests/control/fake_cloud.h"

namespace bellows::test {

// Runs the real core against a fake cluster and cloud, one command at a time.
// scenarios/README.md describes the commands.
class Scenario {
 public:
  // Returns what was seen to happen.
  std::vector<std::string> execute(std::string_view line);

 private:
  void configure(const Command& command);
  void start();
  void stop(Command& command);
  void sight(Command& command);
  void rule(Command& command);
  void run(Duration length);
  void step();
  void carry_out(const Action& action);
  void observe(Input input);
  void describe_status();
  void log(std::string_view text);

  Timeline timeline_;
  FakeCluster cluster_{timeline_, [this](Change change) { observe(std::move(change)); }};
  FakeCloud cloud_{timeline_, cluster_, [this](Input input) { observe(std::move(input)); }};

  Options options_;
  std::vector<GroupRule> rules_;
  std::map<std::int64_t, std::vector<std::string>> priorities_;
  std::optional<Memory> memory_;
  std::unique_ptr<Autoscaler> core_;
  int generation_ = 0;
  bool is_down_ = false;
  Instant next_step_ = kNever;
  std::set<std::string> shown_reasons_;
  std::vector<std::string> output_;
};

}  // namespace bellows::test
