#include "playground/capi/cluster_api.h"
#include "playground/cluster/workloads.h"
#include "playground/demo/stage.h"

namespace bellows::playground {

void tell_cluster_api_story(Stage& stage) {
  const Picture& picture = stage.picture();
  const auto runs = [&](int pods) { return picture.running == pods && picture.waiting == 0; };

  stage.scene("An empty cluster, with a MachineDeployment of 4-core machines in each of 3 zones");
  ClusterApi capi(stage.plane, stage.kubelets);
  for (const std::string zone : {"a", "b", "c"}) {
    capi.add({.name = "workers-" + zone,
              .zone = "zone-" + zone,
              .node = {.register_after = 3s, .ready_after = 2s},
              .delete_after = 1s});
  }
  stage.say("Machines boot in 5 seconds here, and bellows' timers are cut to match.");
  stage.start_bellows({"--cloud-provider=clusterapi", "--scan-interval=1s",
                       "--scale-down-unneeded-time=6s", "--scale-down-delay-after-add=6s",
                       "--node-delete-delay-after-taint=1s",
                       "--unremovable-node-recheck-timeout=2s"});
  stage.expect("bellows is up", [&] { return stage.bellows().get("/health-check").ok(); });

  stage.scene("An app arrives: 12 pods of 0.9 cores, spread over the zones");
  deploy(stage.api,
         {.name = "web", .replicas = 12, .cpu = "900m", .pod = spread_over_zones("web")});
  stage.expect("the scheduler has nowhere to put them", [&] { return picture.waiting > 0; });
  stage.expect("all 12 pods run, on one node in each zone",
               [&] { return runs(12) && picture.nodes.size() == 3; });
  stage.watch_for(2s);

  stage.scene("Load rises to 36 pods, and then a second app fills the gaps");
  scale(stage.api, "web", 36);
  stage.expect("all 36 pods run, on 9 nodes",
               [&] { return runs(36) && picture.nodes.size() == 9; });
  deploy(stage.api, {.name = "cache", .replicas = 9, .cpu = "300m"});
  stage.api.apply(budget_for("cache", 2));
  stage.expect("9 small pods fit without another node",
               [&] { return runs(45) && picture.nodes.size() == 9; });
  stage.watch_for(2s);

  stage.scene("Load falls to 6 pods. A budget lets 2 of the small ones be disrupted at a time");
  scale(stage.api, "web", 6);
  stage.expect("idle nodes were drained and removed, and all 15 pods run",
               [&] { return runs(15) && picture.nodes.size() <= 4; });
  stage.watch_for(3s);

  stage.scene("Both apps are scaled to zero");
  for (const char* app : {"web", "cache"}) scale(stage.api, app, 0);
  stage.expect("no node is left", [&] { return picture.nodes.empty(); });
  stage.finish();
}

}  // namespace bellows::playground
