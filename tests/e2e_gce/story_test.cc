#include "playground/cluster/machine_nodes.h"
#include "playground/gce/emulator.h"
#include "tests/e2e/harness.h"
#include "tests/e2e/recorded.h"

namespace bellows::playground {
namespace {

constexpr const char* kDiscovery = "--node-group-auto-discovery=mig:namePrefix=k8s-,min=0,max=5";

class OnGce : public EndToEnd {
 protected:
  std::string add(gcp::GroupSpec group) {
    group.node_labels = {{"team", "web"}};
    group.node_taints = {"team=web:NoSchedule"};
    return google.add_group(std::move(group));
  }

  Finished command(Arguments arguments) {
    arguments.push_back("--kubeconfig=" + plane.kubeconfig().string());
    return run({bellows_binary(), std::move(arguments), google.environment()});
  }

  MachineNodes guests{kubelets};
  gcp::Emulator google{{.guests = &guests}};
};

TEST_F(OnGce, GrowsFromZeroFallsBackFromAStockOutAndShrinks) {
  const std::string cheap = add({.name = "k8s-cheap"});
  add({.name = "k8s-dear",
       .zone = "us-central1-b",
       .machine_type = "n2-highmem-4",
       .variables = "autoscaling_options=scaledownunneededtime=1s;token=secret-in-a-variable",
       .kube_env = "KUBELET_KEY: secret-key\nKUBE_PROXY_TOKEN: secret-token\n",
       .properties = {{"labels", {{"owner", "secret-in-a-label"}}}}});
  add({.name = "k8s-unparsable", .kube_env = "KUBELET_KEY: [secret-in-bad-yaml\n"});
  google.add_group({.name = "k8s-unlabelled", .machine_type = "n2-highcpu-4"});
  google.set_trouble("k8s-cheap", {.of_instances = gcp::stock_out()});

  // Only the group's own option lets its nodes go in time.
  Arguments arguments = quick_scale_down();
  const Recorded recorded;
  arguments.insert(arguments.end(),
                   {"--cloud-provider=gce", "--regional", kDiscovery,
                    "--scale-down-unneeded-time=1h", "--leader-elect=false", recorded.flag()});
  Bellows& bellows = start_bellows(arguments, google.environment());
  const Json spec = {{"nodeSelector", {{"team", "web"}}},
                     {"tolerations", Json::array({{{"key", "team"}, {"value", "web"}}})}};
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3", .pod = {{"spec", spec}}});

  EVENTUALLY(ready_pods(api) == 3);
  EXPECT_EQ(google.calls("createInstances").front().resource, "k8s-cheap");
  EXPECT_EQ(google.group("k8s-dear").size, 3);
  EXPECT_EQ(google.group("k8s-unlabelled").size, 0);
  EVENTUALLY(google.vms("k8s-cheap").empty());
  EVENTUALLY(std::ranges::any_of(events(api, "ScaleUpFailed"), [&](const std::string& message) {
    return message.contains(cheap) && message.contains("RESOURCE_POOL_EXHAUSTED");
  }));

  scale(api, "web", 1);
  EVENTUALLY(google.vms("k8s-dear").size() == 1);
  EXPECT_EQ(text_at(pods(api, "web").at(0), {"spec", "nodeName"}), google.vms("k8s-dear")[0].name);
  scale(api, "web", 0);
  EVENTUALLY(google.vms("k8s-dear").empty() && nodes(api).empty());
  EXPECT_EQ(google.picked_victims(), 0);
  EXPECT_EQ(
      bellows.metric("cluster_autoscaler_gce_request_count{resource=\"instance_group_managers\""
                     ",verb=\"create_instances\""),
      google.calls("createInstances").size());
  const std::string token(
      text_at(must(parse_json(google.calls("token").at(0).reply.body)), {"access_token"}));
  EXPECT_FALSE(bellows.logged("secret"));
  recorded.expect_exact_and_discreet(
      bellows, {"secret", "KUBELET_KEY", "KUBE_PROXY_TOKEN", token, google.url()});
}

TEST_F(OnGce, GroupsAndDoctorShowWhatIsManagedAndWhatIsWrong) {
  const std::string url = add({.name = "k8s-web", .variables = "autoscaling_options=max=7"});

  // As upstream's default provider, it needs no --cloud-provider.
  const Finished listing = command({"groups", kDiscovery});
  EXPECT_TRUE(listing.output.contains(url + "  yes      0     0    7")) << listing.output;
  const Finished well = command({"doctor", kDiscovery});
  EXPECT_EQ(well.status, 0) << well.output;

  add({.name = "k8s-odd", .machine_type = "z9-huge"});
  const Finished ill = command({"doctor", kDiscovery, "--nodes=0:3:bare"});
  EXPECT_EQ(ill.status, 1);
  EXPECT_TRUE(ill.output.contains("machine type z9-huge") &&
              ill.output.contains("--nodes=0:3:bare"))
      << ill.output;

  const std::size_t calls = google.calls().size();
  EXPECT_TRUE(command({"groups"}).errors.contains("--cloud-provider is missing"));
  EXPECT_EQ(google.calls().size(), calls);
  EXPECT_TRUE(google.calls("createInstances").empty());
}

}  // namespace
}  // namespace bellows::playground
