#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

class Discovery : public OnAzure {
 protected:
  Finished run_once(Arguments arguments, Environment variables = {}) {
    arguments.insert(arguments.end(),
                     {"--cloud-provider=azure", "--kubeconfig=" + plane.kubeconfig().string()});
    variables.merge(environment());
    return run({bellows_binary(), std::move(arguments), std::move(variables)});
  }

  // By name.
  Json list_groups(Arguments arguments) {
    arguments.insert(arguments.begin(), {"groups", "--output=json"});
    const Finished listing = run_once(std::move(arguments));
    EXPECT_EQ(listing.status, 0) << listing.errors;
    Json page = must(parse_json(listing.output));
    Json groups;
    for (const Json& group : page["groups"]) groups[std::string(text_at(group, {"name"}))] = group;
    return groups;
  }
};

std::string bounds_of(const Json& group) {
  if (group.at("managed") == false) return "unmanaged";
  return fmt::format("{}:{}", text_at(group, {"settings", "min", "value"}),
                     text_at(group, {"settings", "max", "value"}));
}

TEST_F(Discovery, GroupsListsEachBoundWithItsSource) {
  add({.name = "bare", .capacity = 1});
  add({.name = "capped", .tags = {{"max", "4"}}});
  add({.name = "both", .tags = {{"min", "0"}, {"max", "30"}}});
  add({.name = "named", .tags = {{"min", "1"}, {"max", "2"}}});
  add({.name = "garbled", .tags = {{"max", "many"}}});
  azure.add_pool({.name = "foreign"});
  const std::string spec = "--node-group-auto-discovery=label:scaled=yes";

  Json groups = list_groups({spec + ",min=1,max=9", spec + ",min=2,max=12", "--nodes=3:7:named"});
  EXPECT_EQ(bounds_of(groups["bare"]), "2:9");
  EXPECT_EQ(bounds_of(groups["capped"]), "2:4");
  EXPECT_EQ(bounds_of(groups["both"]), "0:30");
  EXPECT_EQ(bounds_of(groups["named"]), "3:7");
  EXPECT_EQ(bounds_of(groups["foreign"]), "unmanaged");
  EXPECT_EQ(groups["bare"]["size"], 1);
  EXPECT_TRUE(text_at(groups, {"capped", "settings", "max", "source"}).contains("tag"));
  EXPECT_TRUE(text_at(groups, {"capped", "settings", "min", "source"}).contains("discovery"));
  EXPECT_TRUE(to_text(groups["garbled"]).contains("many"));

  groups = list_groups({spec});
  EXPECT_EQ(bounds_of(groups["bare"]), "unmanaged");
  EXPECT_EQ(bounds_of(groups["capped"]), "unmanaged");
  EXPECT_EQ(bounds_of(groups["both"]), "0:30");
  EXPECT_TRUE(run_once({"groups", spec}).output.contains("foreign"));
  EXPECT_TRUE(azure.writes().empty());
}

TEST_F(Discovery, NewRetaggedAndDeletedScaleSetsAreNoticed) {
  add({.name = "shouted", .tags = {{"scaled", "YES"}, {"min", "1"}}});
  add({.name = "spaced", .tags = {{"scaled", "yes "}, {"min", "1"}}});
  add({.name = "garbled", .tags = {{kTemplateTag + "resources_memory", "plenty"}}});
  add({.name = "leaving", .tags = {{"max", "1"}}});
  need("leaving", 3);
  start();
  EVENTUALLY(status().contains("shouted") && status().contains("spaced"));
  EVENTUALLY(status().contains("plenty"));
  EVENTUALLY(running("leaving") == 1);

  add({.name = "new", .tags = {{"min", "1"}}});
  azure.edit_pool("leaving", [](arm::Pool& pool) { pool.tags["max"] = "2"; });
  EVENTUALLY(machines("new") == 1 && running("leaving") == 2);
  EXPECT_TRUE(azure.writes("shouted").empty() && azure.writes("spaced").empty());

  azure.edit_pool("shouted", [](arm::Pool& pool) { pool.tags["scaled"] = "yes"; });
  azure.edit_pool("leaving", [](arm::Pool& pool) { pool.tags.erase("scaled"); });
  azure.remove_pool("new");
  EVENTUALLY(machines("shouted") == 1 && status_of("leaving").empty() && status_of("new").empty());
  need("leaving", 0);
  THROUGHOUT(kWhile, machines("leaving") == 2);
}

TEST_F(Discovery, AMalformedStartIsRefusedByName) {
  const auto expect_refusal = [](const Finished& finished, std::string_view name) {
    EXPECT_NE(finished.status, 0);
    EXPECT_TRUE(finished.errors.contains(name)) << finished.errors;
  };
  expect_refusal(run_once({"--node-group-auto-discovery=label:a=b,min=3,max=2"}), "min=3,max=2");
  expect_refusal(run_once({"--nodes=5:one"}), "5:one");
  expect_refusal(run_once({kDiscovery}, {{"ARM_VM_TYPE", "standard"}}), "standard");
  EXPECT_TRUE(azure.calls().empty());
}

}  // namespace
}  // namespace bellows::playground
