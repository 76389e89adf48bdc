#include "playground/cluster/machine_nodes.h"
#include "tests/aws/rig.h"
#include "tests/e2e/harness.h"
#include "tests/e2e/recorded.h"

namespace bellows::playground {
namespace {

using aws::kEnabled;
using aws::kTag;
using aws::mentions;

// The real binary, API server and scheduler, with nodes from moto.
class OnAws : public EndToEnd {
 protected:
  void SetUp() override {
    NEEDS_MOTO();
    aws.emplace(&machine_nodes);
  }

  static AutoScalingGroup of_team(AutoScalingGroup group) {
    group.tags.insert({{kTag + "label/team", "web"}, {kTag + "taint/team", "web:NoSchedule"}});
    group.kubelet.labels["team"] = "web";
    group.kubelet.taints = {"team=web:NoSchedule"};
    return group;
  }

  Arguments with_flags(Arguments arguments) const {
    arguments.insert(arguments.end(),
                     {"--cloud-provider=aws", "--node-group-auto-discovery=asg:tag=" + kEnabled,
                      "--kubeconfig=" + plane.kubeconfig().string()});
    return arguments;
  }

  MachineNodes machine_nodes{kubelets};
  std::optional<AwsFront> aws;
};

TEST_F(OnAws, GrowsFromZeroFallsBackFromAStockOutAndShrinks) {
  aws->add(of_team({.name = "scarce"}));
  AutoScalingGroup spare = of_team({.name = "spare", .type = "m6i.xlarge"});
  spare.tags[kTag + "autoscaling-options/scaledownunneededtime"] = "1s";
  spare.tags["token"] = "secret-in-a-tag";
  const std::string user_data = "bootstrap.sh --token secret-in-user-data --max-pods=99";
  spare.launch_data["UserData"] = base64_encode(user_data);
  aws->add(spare);
  aws->set_stock("scarce", 1);
  api.apply({{"apiVersion", "v1"},
             {"kind", "ConfigMap"},
             {"metadata",
              {{"name", "cluster-autoscaler-priority-expander"}, {"namespace", "kube-system"}}},
             {"data", {{"priorities", "20: [scarce]\n10: [spare]\n"}}}});
  const Json spec = {{"nodeSelector", {{"team", "web"}}},
                     {"tolerations", {{{"key", "team"}, {"value", "web"}}}}};
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3", .pod = {{"spec", spec}}});
  EVENTUALLY(unschedulable_pods(api) == 3);

  Arguments arguments = with_flags(quick_scale_down());
  const Recorded recorded;
  arguments.insert(arguments.end(), {"--expander=priority", "--scale-down-unneeded-time=1h",
                                     "--v=4", recorded.flag()});
  Bellows& bellows = start_bellows(arguments, aws->environment());
  EVENTUALLY(ready_pods(api, "web") == 3);
  EVENTUALLY(aws->desired("scarce") == 1);
  EXPECT_EQ(aws->desired("spare"), 2);
  EVENTUALLY(!events(api, "ScaleUpFailed").empty());
  EXPECT_TRUE(
      mentions(events(api, "ScaleUpFailed").at(0), "InsufficientInstanceCapacity: " + kStockOut));

  scale(api, "web", 0);
  EVENTUALLY(aws->desired("spare") == 0 && nodes(api).size() == 1);
  EXPECT_EQ(aws->desired("scarce"), 1);  // Only the other has a tag that shortens the wait.
  EXPECT_EQ(aws->calls("TerminateInstanceInAutoScalingGroup").size(), 2);
  EXPECT_EQ(aws->chosen_by_aws(), 0);
  EXPECT_EQ(
      bellows.metric(
          R"(cluster_autoscaler_aws_request_duration_seconds_count{endpoint="SetDesiredCapacity")"),
      3);
  EXPECT_FALSE(bellows.logged("playground-secret"));
  recorded.expect_exact_and_discreet(
      bellows, {"secret", user_data, aws->environment().at("AWS_ENDPOINT_URL")});
}

TEST_F(OnAws, WithUpstreamsRoleAStockOutStillFallsBackAtOnce) {
  aws->add({.name = "scarce", .size = 1});
  aws->add({.name = "spare", .type = "r5.xlarge"});
  aws->set_stock("scarce", 0);
  aws->intercept("SetInstanceProtection",
                 [](const auto&) { return aws_error(403, "AccessDenied"); });
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 1 && unschedulable_pods(api) == 2);

  // The order that stays must not use up the limit.
  start_bellows(with_flags({"--max-nodes-total=3", "--leader-elect=false"}), aws->environment());
  EVENTUALLY(ready_pods(api) == 3 && !events(api, "DeleteUnregisteredFailed").empty());
  EXPECT_TRUE(mentions(events(api, "DeleteUnregisteredFailed").at(0),
                       "Add autoscaling:SetInstanceProtection to the role"));
  EXPECT_EQ(aws->desired("scarce"), 3);
  EXPECT_EQ(aws->desired("spare"), 2);
  EXPECT_EQ(aws->chosen_by_aws(), 0);
}

TEST_F(OnAws, GroupsAndDoctorNameWhatIsWrongAndWriteNothing) {
  aws->add({.name = "good", .min = 0, .max = 7});
  aws->add({.name = "mistagged", .tags = {{kEnabled, "true"}, {kTag + "taint/gpu", "NoSchedule"}}});
  const auto command = [&](const Arguments& words) {
    return run({bellows_binary(), with_flags(words), aws->environment()});
  };

  const Finished groups = command({"groups", "-o", "json", "--nodes=0:9:good"});
  ASSERT_EQ(groups.status, 0) << groups.errors;
  const Json good = must(parse_json(groups.output))["groups"][0];
  EXPECT_EQ(good["settings"]["max"], (Json{{"value", "7"}, {"source", "the cloud"}}));

  const Finished doctor = command({"doctor"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_TRUE(mentions(doctor.output, "ok    group good: size 0, from 0 to 7"));
  EXPECT_TRUE(mentions(doctor.output, "FAIL  group mistagged: tag " + kTag + "taint/gpu"));
  aws->intercept("DescribeAutoScalingGroups",
                 [](const auto&) { return aws_error(403, "AccessDenied"); });
  EXPECT_TRUE(
      mentions(command({"doctor"}).output, "autoscaling:DescribeAutoScalingGroups: AccessDenied"));
  for (const auto& call : aws->calls()) EXPECT_TRUE(call.at("Action").starts_with("Describe"));
}

}  // namespace
}  // namespace bellows::playground
