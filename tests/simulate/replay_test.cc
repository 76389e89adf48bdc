#include <gtest/gtest.h>

#include "playground/host/scratch.h"
#include "sim/whatif/recorded.h"
#include "tests/support/builders.h"

namespace bellows::sim::whatif {
namespace {

using playground::read_text;
using record::Recorder;
using record::Recording;

// Load that comes and goes on groups that fail in turn, over a network that loses answers.
void record_history(std::uint64_t seed, const record::RecordOptions& where) {
  Random random(seed);
  Options options;
  options.group_defaults.unneeded_time = 1min;
  options.scale_down.delay_after_add = 1min;
  options.scale_up.purchase.seed = seed;
  if (seed % 2 == 0) options.scale_up.purchase.expanders = {Expander::kPriority, Expander::kRandom};
  Recorder recorder(where, options, Cloud::plain_traits());
  Simulation sim({.options = options, .seed = seed});
  sim.bellows.observers.push_back(recording_observer(recorder, sim.timeline));
  sim.bellows.set_priorities(*Priorities::make({{1, {".*"}}, {2, {"b"}}}));
  sim.bellows.set_rules({{.tags = {{"owner", "secret-z"}}, .settings = {{"max", "4"}}}});
  sim.bellows.network = [&](const Action&) {
    Passage passage{.there = random.up_to(2s)};
    if (random.chance(0.05)) passage.error = Error{ErrorKind::kUnavailable, "secret: no answer"};
    return passage;
  };

  const std::vector<GroupId> groups{GroupId("a"), GroupId("b"), GroupId("c")};
  for (const GroupId& id : groups) {
    const std::string owner = random.one_of<std::string>({"secret-z", "secret-m", "secret-a"});
    const Node real = test::in_zone(test::make_node("any", random.one_of({4000, 8000})), id.str());
    sim.cloud.add({.group = {.id = id,
                             .target = 1,
                             .node_template = {.capacity = real.capacity,
                                               .labels = {{kZoneLabel.str(), id.str()}},
                                               .guessed_labels = {{"owner", owner}}},
                             .tags = {{"min", "0"}, {"max", "10"}, {"owner", owner}}},
                   .real = real,
                   .boot_spread = 1min});
  }
  std::vector<AppId> apps;
  for (const char* name : {"web", "api", "db"}) {
    PodShape shape = test::make_shape(name, random.between(300, 2000), kGiB);
    if (random.chance(0.3)) shape = test::with_spread(shape, kZoneLabel);
    apps.push_back(sim.kubernetes.add({.name = name, .shape = shape}));
  }
  sim.timeline.every(5min, [&] {
    sim.kubernetes.resize(random.pick(apps), random.one_of({0, 2, 8, 15}));
    sim.cloud.edit(random.pick(groups), [&](Pool& pool) {
      using enum Pool::Fault;
      pool.fault = random.one_of({kNone, kNone, kNone, kSoldOut, kFailedInstance, kLostReply});
    });
  });
  sim.run_for(1h);
}

class Recorded : public testing::Test {
 protected:
  playground::TempFolder folder;
  std::string path = folder.path() / "run.rec";
};

TEST_F(Recorded, SeededHistoriesReplayExactly) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    record_history(seed, {path});
    const std::string bytes = read_text(path);
    EXPECT_FALSE(bytes.contains("secret"));
    const Replayed replayed = replay(Recording::open(bytes).value()).value();
    ASSERT_FALSE(replayed.difference) << "seed " << seed << ": " << replayed.difference->recorded
                                      << " became " << replayed.difference->replayed;
    EXPECT_GT(replayed.actions, 5) << "seed " << seed;
  }
}

TEST_F(Recorded, AReplaySaysWhereItFirstDiffers) {
  record_history(1, {path});
  const std::string bytes = read_text(path);
  Recording recording = Recording::open(bytes).value();
  record::Replay again(recording.started());
  while (std::optional<record::Entry> entry = recording.next().value()) {
    if (auto* decided = std::get_if<record::Decided>(&*entry);
        decided && !decided->actions.empty()) {
      if (auto* growth = std::get_if<GrowGroup>(&decided->actions[0].what)) growth->to = 99;
    }
    again.play(*std::move(entry));
  }
  ASSERT_TRUE(again.difference());
  EXPECT_EQ(again.difference()->step, again.steps() + 1);
  EXPECT_TRUE(again.difference()->recorded.contains("to: 99")) << again.difference()->recorded;
  EXPECT_TRUE(again.difference()->replayed.contains("GrowGroup"));
}

TEST_F(Recorded, OneThatIsCutShortReplaysAsFarAsItGoes) {
  record_history(1, {path});
  const std::string bytes = read_text(path);
  const Replayed whole = replay(Recording::open(bytes).value()).value();
  const std::string half = bytes.substr(0, bytes.size() / 2);
  const Replayed part = replay(Recording::open(half).value()).value();
  EXPECT_FALSE(part.difference);
  EXPECT_GT(part.steps, 0);
  EXPECT_LT(part.steps, whole.steps);
  EXPECT_TRUE(whole.notes.empty());
  EXPECT_TRUE(part.notes.at(0).contains("not closed"));
}

TEST_F(Recorded, ItEndsAtItsBound) {
  Recorder recorder({path, 1}, {}, {});
  for (int i = 0; i < 200; ++i) {
    recorder.observed(GroupGone{GroupId(std::string(10'000, 'x') + std::to_string(i))});
  }
  const std::string bytes = read_text(path);
  EXPECT_LE(bytes.size(), kMiB);
  EXPECT_GT(bytes.size(), kMiB - 11'000);
  EXPECT_EQ(Recording::open(bytes)->end(), Recording::End::kFull);
}

TEST_F(Recorded, RestartsKeepTheFirstCrashTheLastAndThePreviousRun) {
  const auto run = [&](const std::string& name, bool crashes) {
    std::string unclosed;
    {
      Recorder recorder({path}, {}, {});
      recorder.observed(GroupGone{GroupId(name)});
      unclosed = read_text(path);
    }
    if (crashes) folder.write("run.rec", unclosed);
  };
  for (const char* name : {"crash-1", "crash-2", "crash-3"}) run(name, true);
  for (const char* name : {"calm-1", "calm-2", "calm-3"}) run(name, false);
  EXPECT_TRUE(read_text(path + ".first-crash").contains("crash-1"));
  EXPECT_TRUE(read_text(path + ".last-crash").contains("crash-3"));
  EXPECT_TRUE(read_text(path + ".previous").contains("calm-2"));
  EXPECT_TRUE(read_text(path).contains("calm-3"));
}

TEST_F(Recorded, AnotherFileAtThePathIsLeftAlone) {
  folder.write("run.rec", "apiVersion: v1");
  EXPECT_FALSE(Recorder({path}, {}, {}).opened());
  EXPECT_EQ(read_text(path), "apiVersion: v1");
  EXPECT_FALSE(Recorder({folder.path() / "no/such/folder"}, {}, {}).opened());
}

}  // namespace
}  // namespace bellows::sim::whatif
