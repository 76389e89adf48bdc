#include <random>

#include <gtest/gtest.h>

#include "tests/control/scenario.h"

namespace bellows::test {
namespace {

constexpr unsigned kSeeds = 40;
constexpr int kMoves = 40;

// Plays commands, and keeps them with their output as a script for a scenario file.
class Game {
 public:
  explicit Game(unsigned seed) : random_(seed) {}

  template <typename... Args>
  std::vector<std::string> play(fmt::format_string<Args...> format, Args&&... args) {
    const std::string line = fmt::format(format, std::forward<Args>(args)...);
    std::vector<std::string> output = scenario_.execute(line);
    script_ += line + "\n";
    for (const std::string& seen : output) script_ += "> " + seen + "\n";
    return output;
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  const char* one_of(const std::vector<const char*>& words) { return words[below(words.size())]; }

  std::vector<std::string> nodes() {
    std::vector<std::string> names;
    for (const std::string& line : scenario_.execute("show")) {
      std::string name = line.substr(0, line.find_first_of(" :"));
      if (name != "waiting" && !dead_.contains(name)) names.push_back(std::move(name));
    }
    return names;
  }

  // A Node whose machine has gone never turns ready again.
  void forget(const std::string& node) { dead_.insert(node); }

  const std::string& script() const { return script_; }

 private:
  std::mt19937 random_;
  Scenario scenario_;
  std::string script_;
  std::set<std::string> dead_;
};

// Only its machine says whether such a Node is ready.
bool may_be_stopped(const std::string& node) { return node.starts_with("b-"); }

void move(Game& game) {
  const char* group = game.one_of({"a", "b"});
  const std::vector<std::string> nodes = game.nodes();
  const std::string node = nodes.empty() ? "" : nodes[game.below(nodes.size())];
  switch (game.below(node.empty() ? 7 : 9)) {
    case 0:
      game.play("group {} fault={}", group,
                game.one_of({"none", "none", "refused", "unreachable", "lost-reply", "sold-out",
                             "no-instance", "no-node", "failed-instance", "failed-start"}));
      break;
    case 1:
      game.play("group {} hold={}", group, game.one_of({"none", "none", "rollout", "paused"}));
      break;
    case 2:
      game.play("sight {}", game.one_of({"pods is=stale", "budgets is=stale", "pods is=fresh",
                                         "pods is=fresh", "budgets is=fresh"}));
      break;
    case 3:
      game.play("bellows restarts");
      break;
    case 7:
      game.play(
          "node {} {}", node,
          may_be_stopped(node) ? "preempted" : game.one_of({"ready=false", "ready", "preempted"}));
      break;
    case 8:
      game.play("machine {} {}", node, game.one_of({"deleted", "evicted"}));
      game.play("node {} preempted=false", node);
      game.forget(node);
      break;
    default:
      const char* app = game.one_of({"web", "big", "guarded"});
      game.play("app {} replicas={}", app, game.below(5));
  }
  // The odd milliseconds let an order land before the next move can hold its group.
  game.play("run {}3ms", game.one_of({"1s", "4s", "7s", "30s", "1m", "1m5s", "3m", "16m"}));
}

// Every pod runs, no group is stuck, and only the Nodes of stopped machines have a mark.
void expect_all_well(Game& game) {
  int marked = 0;
  for (const std::string& line : game.play("show")) {
    EXPECT_FALSE(line.starts_with("waiting"));
    marked += line.contains('[') ? 1 : 0;
  }
  const std::string status = fmt::format("{}", fmt::join(game.play("status"), "\n"));
  EXPECT_TRUE(marked == 0 || status.contains(fmt::format("suspended={}", marked)));
  for (const char* trouble : {"stopped", "a: target=0", "starting", "unready", "unregistered"}) {
    EXPECT_FALSE(status.contains(trouble)) << trouble;
  }
}

// The fake cloud fails the test meanwhile if a running pod is destroyed or a bound is broken.
TEST(Core, RecoversFromRandomFaults) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Game game(seed);
    game.play("flags --scale-down-unneeded-time=1m --scale-down-delay-after-add=1m");
    game.play("lag {}", game.one_of({"0s", "3s"}));
    game.play("group a size=2 min=1 max=8 remove-time={}", game.one_of({"0s", "2m"}));
    game.play("group b size=1 max=8 can-stop opt/scaledownmode={}",
              game.one_of({"delete", "deallocate"}));
    game.play("app logs kind=daemon cpu=100m");
    game.play("app web stop-time=20s");
    game.play("app big cpu=3");
    game.play("app guarded cpu=500m max-unavailable=1 start-time=30s");
    for (int moves = 0; moves < kMoves; ++moves) move(game);

    for (const char* group : {"a", "b"}) game.play("group {} fault=none hold=none", group);
    for (const char* kind : {"pods", "budgets"}) game.play("sight {} is=fresh", kind);
    for (const std::string& node : game.nodes()) {
      game.play("node {} preempted=false{}", node, may_be_stopped(node) ? "" : " ready");
    }
    game.play("run 90m");
    expect_all_well(game);
    ASSERT_FALSE(HasFailure()) << "== Seed " << seed << "\n" << game.script();
  }
}

}  // namespace
}  // namespace bellows::test
