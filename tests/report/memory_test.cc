#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "daemon/report/memory_codec.h"
#include "kube/json.h"
#include "net/file.h"

namespace bellows {
namespace {

std::string version_one() {
  return read_bytes(BELLOWS_SOURCE_DIR "/tests/report/memory-v1.json").value();
}

Memory sample() {
  const Instant now = parse_time("2026-01-02T15:04:05Z").value();
  const LearnedNode learned{.machine_type = "big",
                            .capacity = {.cpu = 4000,
                                         .memory = 16 * kGiB,
                                         .pods = 110,
                                         .extended = {{Symbol("nvidia.com/gpu"), 1}}},
                            .allocatable = {.cpu = 3860},
                            .static_pods = {.cpu = 100},
                            .labels = {{"disk", "ssd"}},
                            .taints = {{Symbol("gpu"), Symbol("yes")}},
                            .attach_limits = {{Symbol("disk.csi.azure.com"), 8}},
                            .features = {Symbol("Novelty")},
                            .at = now};
  const GroupMemory gpu{learned,
                        Backoff{now - 4min, 10min, "SkuNotAvailable", "sold out"},
                        now - 1h,
                        now - 2h,
                        {InstanceId("3"), InstanceId("7")}};
  return {now, {{GroupId("gpu"), gpu}, {GroupId("plain"), {}}}, {{NodeName("node-1"), now - 1min}}};
}

TEST(MemoryCodec, ReadsAndWritesVersionOne) {
  EXPECT_EQ(decode_memory(version_one()), sample());
  EXPECT_EQ(parse_json(encode_memory(sample())), parse_json(version_one()));
}

TEST(MemoryCodec, KeepsWhatCountsAgainstTheHourlyCap) {
  Memory memory = sample();
  memory.groups[GroupId("plain")].additions = {{memory.saved_at - 5min, 3}};
  EXPECT_EQ(decode_memory(encode_memory(memory)), memory);
}

TEST(MemoryCodec, KeepsWhatEarlierDefinitionsLeftAndWhoShowedATaint) {
  Memory memory = sample();
  GroupMemory& group = memory.groups[GroupId("edited")];
  group.legacy = {memory.saved_at, {Symbol("tier"), Symbol("dedicated")}};
  group.learned = LearnedNode{.at = memory.saved_at, .sole_witness = NodeName("node-1")};
  EXPECT_EQ(decode_memory(encode_memory(memory)), memory);
}

TEST(MemoryCodec, RefusesOtherVersionsAndDamage) {
  const std::string good = version_one();
  const auto newer =
      decode_memory(absl::StrReplaceAll(good, {{"\"version\": 1", "\"version\": 2"}}));
  ASSERT_FALSE(newer);
  EXPECT_TRUE(newer.error().message.contains("version 2"));
  for (const std::string& text :
       {std::string(), std::string("[]"), std::string(100'000, '['), good.substr(0, 300),
        absl::StrReplaceAll(good, {{"3860", "-1"}}), absl::StrReplaceAll(good, {{"3860", "1e99"}}),
        absl::StrReplaceAll(good, {{"10m", "soon"}}), absl::StrReplaceAll(good, {{"\"3\"", "3"}}),
        absl::StrReplaceAll(good, {{"NoSchedule", "Never"}})}) {
    EXPECT_FALSE(decode_memory(text)) << text.substr(0, 1000);
  }
}

TEST(MemoryCodec, DropsIdleTimersFirstToStayWithinItsSize) {
  Memory memory = sample();
  for (int i = 0; i < 200; ++i)
    memory.unneeded_since[NodeName(std::to_string(i))] = memory.saved_at;
  const std::string text = encode_memory(memory, 2000);
  EXPECT_LE(text.size(), 2000);
  const Memory kept = decode_memory(text).value();
  EXPECT_EQ(kept.groups, memory.groups);
  EXPECT_GT(kept.unneeded_since.size(), 20);
}

}  // namespace
}  // namespace bellows
