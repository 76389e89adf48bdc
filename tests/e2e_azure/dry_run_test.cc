#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

using DryRun = OnAzure;

TEST_F(DryRun, SignsInReadsEveryPoolAndWritesNothing) {
  add({.name = "wanted"});
  add({.name = "idle", .capacity = 1});
  need("wanted", 2);
  Environment principal{{"ARM_USE_MANAGED_IDENTITY_EXTENSION", "false"},
                        {"ARM_TENANT_ID", azure.options().tenant},
                        {"ARM_CLIENT_ID", azure.options().client_id},
                        {"ARM_CLIENT_SECRET", azure.options().client_secret}};
  Bellows& bellows = start({"--dry-run"}, principal);
  EVENTUALLY(bellows.logged("would: group wanted: grow from 0 to 2") &&
             bellows.logged("remove it, to save"));

  principal.merge(environment());
  const Finished alone = run({bellows_binary(),
                              {"explain", "nodes", "--cloud-provider=azure", kDiscovery,
                               "--kubeconfig=" + plane.kubeconfig().string()},
                              principal});
  EXPECT_TRUE(alone.output.contains("UNNEEDED")) << alone.output << alone.errors;

  azure.resize("wanted", 2);
  EVENTUALLY(bellows.logged("agreed: group wanted: grew by 2 nodes"));
  EXPECT_TRUE(azure.writes().empty());
  EXPECT_EQ(status(), "");
}

}  // namespace
}  // namespace bellows::playground
