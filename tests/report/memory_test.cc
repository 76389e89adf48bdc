#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "daemon/report/memory_codec.h"
#include "kube/json.h"
#include "net/file.h"

namespace bellows {
namespace {

std::string read_golden(const std::string& name) {
  return read_bytes(BELLOWS_SOURCE_DIR "/tests/report/" + name).value();
}

std::string version_one() { return read_golden("memory-v1.json"); }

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

TEST(MemoryCodec, ReadsAndWritesTheKeysThatVersionOneHasGained) {
  const Instant now = sample().saved_at;
  const GroupMemory edited{.learned = LearnedNode{.at = now, .sole_witness = NodeName("node-1")},
                           .additions = {{now - 5min, 3}},
                           .legacy = {now - 1h, {Symbol("tier"), Symbol("dedicated")}}};
  const Memory memory{
      .saved_at = now,
      .groups = {{GroupId("edited"), edited}},
      .moves = {.announced = {{NodeName("node-1"), now - 10min}, {NodeName("node-2"), now}},
                .allowances = {{"default/web-5d4f", now + 8h}}}};
  const std::string golden = read_golden("memory-v1-later-keys.json");
  EXPECT_EQ(decode_memory(golden), memory);
  EXPECT_EQ(parse_json(encode_memory(memory)), parse_json(golden));
  EXPECT_FALSE(decode_memory(absl::StrReplaceAll(golden, {{"2026-01-02T23:04:05Z", "soon"}})));
}

TEST(MemoryCodec, StaysWithinAnySizeWithMovesToo) {
  Memory memory{.saved_at = sample().saved_at};
  for (int i = 0; i < 5; ++i) {
    memory.moves.announced[NodeName(fmt::format("node-{}", i))] = memory.saved_at;
    memory.moves.allowances[fmt::format("default/web-{}", i)] = memory.saved_at + 1h;
  }
  for (std::size_t size = 100; size <= 600; ++size) {
    const std::string text = encode_memory(memory, size);
    EXPECT_LE(text.size(), size);
    EXPECT_TRUE(decode_memory(text)) << text;
  }
  EXPECT_EQ(decode_memory(encode_memory(memory, 600)), memory);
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
