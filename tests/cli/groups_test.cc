#include <gtest/gtest.h>

#include "kube/json.h"
#include "playground/azure/emulator.h"
#include "playground/host/bellows.h"

namespace bellows::playground {
namespace {

TEST(Groups, AreListedOnAzureWithoutAWriteEvenIfTheClusterIsDown) {
  arm::Emulator azure;
  azure.add_pool({.name = "other", .capacity = 1});
  azure.add_pool({.name = "web", .capacity = 2, .tags = {{"scale", "yes"}, {"max", "9"}}});
  const Port closed;

  const Finished listed = run(
      {bellows_binary(),
       {"groups", "-o=json", "--cloud-provider=azure", "--kubernetes=http://" + closed.address(),
        "--node-group-auto-discovery=label:scale=yes,min=1,max=5"},
       azure.environment()});
  ASSERT_EQ(listed.status, 0) << listed.errors;
  EXPECT_TRUE(listed.errors.contains("Its rules are left out")) << listed.errors;

  Json groups = must(parse_json(listed.output))["groups"];
  ASSERT_EQ(groups.size(), 2) << listed.output;
  EXPECT_NE(text_at(groups[0], {"whyUnmanaged"}), "");
  EXPECT_EQ(groups[1]["size"], 2);
  EXPECT_FALSE(groups[1].contains("hold")) << listed.output;
  EXPECT_EQ(groups[1]["settings"]["min"], (Json{{"value", "1"}, {"source", "discovery spec"}}));
  EXPECT_EQ(groups[1]["settings"]["max"], (Json{{"value", "9"}, {"source", "tag max"}}));
  EXPECT_TRUE(azure.writes().empty());
}

}  // namespace
}  // namespace bellows::playground
