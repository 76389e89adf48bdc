#include "playground/aks/aks_nodes.h"
#include "playground/azure/emulator.h"
#include "playground/cluster/workloads.h"
#include "playground/demo/stage.h"

namespace bellows::playground {
namespace {

constexpr const char* kCheap = "aks-cheap-vmss";
constexpr const char* kRoomy = "aks-roomy-vmss";
constexpr const char* kBatch = "aks-batch-vmss";

void add_pools(arm::Emulator& azure) {
  azure.add_pool({.name = kCheap,
                  .size = "Standard_D4as_v5",
                  .capacity = 1,
                  .tags = {{"autoscale", "on"}, {"min", "1"}},
                  .zones = {"1"},
                  .agent_pool = "cheap"});
  azure.add_pool({.name = kRoomy,
                  .size = "Standard_E4s_v5",
                  .tags = {{"autoscale", "on"}},
                  .zones = {"2"},
                  .agent_pool = "roomy"});
  azure.add_pool({.name = kBatch, .tags = {{"Autoscale", "on"}}, .agent_pool = "batch"});
}

}  // namespace

void tell_azure_story(Stage& stage) {
  const Picture& picture = stage.picture();
  const auto runs = [&](int pods) { return picture.running == pods && picture.waiting == 0; };
  AksNodes nodes(stage.plane.kubeconfig(), stage.kubelets);
  arm::Emulator azure({.timing = {.create = 3s, .remove = 1s, .cluster = 2s},
                       .poll_after_seconds = 1,
                       .enforces_rate_limits = true,
                       .guests = &nodes});
  const auto size = [&](const char* pool) { return std::ssize(azure.vms(pool)); };

  stage.scene("An AKS cluster on an emulated Azure: bellows finds its scale sets by tag");
  add_pools(azure);
  stage.say("aks-cheap-vmss  Standard_D4as_v5  tags: autoscale=on, min=1");
  stage.say("aks-roomy-vmss  Standard_E4s_v5   tags: autoscale=on");
  stage.say("aks-batch-vmss  Standard_D4s_v5   tags: Autoscale=on (a slip)");
  stage.say("Machines boot in 3 seconds here, and bellows' timers are cut to match.");
  Environment environment = azure.environment();
  environment["AZURE_VMSS_CACHE_TTL"] = "2";
  stage.start_bellows(
      {"--cloud-provider=azure", "--node-group-auto-discovery=label:autoscale=on,min=0,max=10",
       "--expander=price", "--leader-elect=false", "--scale-down-unneeded-time=5s",
       "--scale-down-delay-after-add=5s", "--node-delete-delay-after-taint=1s",
       "--unremovable-node-recheck-timeout=2s", "--initial-node-group-backoff-duration=15s"},
      environment);
  stage.expect("the misspelt tag is reported, and its scale set left alone",
               [&] { return stage.bellows().logged(kBatch); });

  stage.scene("An app arrives: 9 pods of 1 core");
  deploy(stage.api, {.name = "web", .replicas = 9});
  stage.api.apply(budget_for("web", 1));
  stage.expect("all 9 pods run, on 3 of the cheaper machines",
               [&] { return runs(9) && size(kCheap) == 3; });
  stage.watch_for(1s);

  stage.scene("Load rises to 21 pods, and Azure has only one more of the cheaper machines");
  azure.set_trouble(kCheap, {.stock = 4, .stock_out_code = "ZonalAllocationFailed"});
  scale(stage.api, "web", 21);
  stage.expect("all 21 pods run: the other pool took the rest, and the failed machines are gone",
               [&] { return runs(21) && size(kCheap) == 4 && size(kRoomy) == 3; });
  stage.watch_for(1s);

  stage.scene("Load falls to 3 pods, of which a budget lets one be disrupted at a time");
  azure.set_trouble(kCheap, {});
  scale(stage.api, "web", 3);
  stage.expect("idle nodes were drained and deleted by name, and all 3 pods run",
               [&] { return runs(3) && picture.nodes.size() == 1; });

  stage.scene("The cluster is stopped for the night, while bellows runs on outside it");
  azure.settle();
  azure.clear_calls();
  azure.stop();
  stage.expect("its machines are gone",
               [&] { return picture.nodes.empty() && azure.provisioning_state() == "Succeeded"; });
  stage.plane.stop_api_server();
  stage.say("The API server is down.");
  stage.watch_for(2s);
  stage.expect("bellows is healthy, and has written nothing to Azure",
               [&] { return stage.bellows().get("/health-check").ok() && azure.writes().empty(); });

  stage.scene("The cluster starts again, and AKS leaves every pool at 0");
  azure.pause();
  azure.start("", {.capacities = {{kCheap, 0}, {kRoomy, 0}}});
  stage.plane.start_api_server();
  azure.resume();
  stage.expect("the minimum of one node is back, and all 3 pods run",
               [&] { return runs(3) && size(kCheap) == 1 && size(kRoomy) == 0; });
  stage.finish();
}

}  // namespace bellows::playground
