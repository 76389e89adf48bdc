#include "net/encoding.h"
#include "tests/aws/rig.h"

namespace bellows::aws {
namespace {

const std::string kOverride = "LaunchTemplate.Overrides.member.";

std::string label(const NodeTemplate& node, std::string_view key) {
  return node.labels.get(Symbol(key)).str();
}

Reply ec2_reply(std::string_view action, std::string_view content) {
  return {.body = fmt::format("<{0}Response>{1}</{0}Response>", action, content)};
}

TEST_F(OnMoto, ATemplateComesFromTheLaunchTemplateAndTheTags) {
  aws->add({.name = "plain", .type = "m5.large"});
  aws->add({.name = "gpu",
            .type = "g5g.xlarge",
            .tags = {{kEnabled, "true"},
                     {kTag + "label/a.io/team_b", "ml"},
                     {kTag + "taint/gpu", ":NoSchedule"},
                     {kTag + "taint/bad", "NoSchedule"},
                     {kTag + "resources/a.io/dongle", "2"},
                     {kTag + "resources/cpu", "lots"}},
            .launch_data =
                {{"InstanceMarketOptions.MarketType", "spot"},
                 {"BlockDeviceMapping.1.Ebs.VolumeSize", "100"},
                 {"UserData",
                  base64_encode(
                      "bootstrap.sh --use-max-pods false --kubelet-extra-args '--max-pods=99'")}},
            .more = {{"AvailabilityZones.member.2", "us-east-1b"}}});
  start();

  // EKS's images give an m5.large 29 pods, and keep 70m and 574Mi for the kubelet.
  const NodeTemplate& plain = group("plain").node_template;
  EXPECT_EQ(plain.capacity, (Resources{.cpu = 2000, .memory = 8 * kGiB, .pods = 29}));
  EXPECT_EQ(plain.reserved.cpu, 70);
  EXPECT_EQ(plain.reserved.memory / kMiB, 574 + 100 + 245);
  EXPECT_EQ(label(plain, "topology.ebs.csi.aws.com/zone"), "us-east-1a");
  EXPECT_EQ(label(plain, "topology.kubernetes.io/region"), "us-east-1");
  EXPECT_EQ(problems("plain"), "");

  const NodeTemplate& gpu = group("gpu").node_template;
  EXPECT_TRUE(group("gpu").is_spot);
  EXPECT_EQ(gpu.capacity, (Resources{4000,
                                     8 * kGiB,
                                     100 * kGiB,
                                     99,
                                     {{Symbol("a.io/dongle"), 2}, {Symbol("nvidia.com/gpu"), 1}}}));
  EXPECT_EQ(label(gpu, "kubernetes.io/arch"), "arm64");
  EXPECT_EQ(label(gpu, "a.io/team_b"), "ml");
  EXPECT_EQ(gpu.taints, (std::vector<Taint>{{Symbol("gpu")}}));
  EXPECT_EQ(gpu.zones.size(), 2);
  for (const std::string& part :
       {kTag + "taint/bad", kTag + "resources/cpu", std::string("AZRebalance")}) {
    EXPECT_TRUE(mentions(problems("gpu"), part));
  }
}

TEST_F(OnMoto, MixedTypesPromiseOnlyWhatAllHave) {
  aws->add({.name = "mixed",
            .policy = {{kOverride + "1.InstanceType", "r5.xlarge"},
                       {kOverride + "2.InstanceType", "c5.2xlarge"},
                       {"InstancesDistribution.OnDemandPercentageAboveBaseCapacity", "25"}}});
  aws->add({.name = "weighted",
            .policy = {{kOverride + "1.InstanceType", "m5.large"},
                       {kOverride + "1.WeightedCapacity", "2"}}});
  aws->moto.call(
      "autoscaling", "CreateLaunchConfiguration",
      {{"LaunchConfigurationName", "old"}, {"InstanceType", "t3.large"}, {"ImageId", "ami-1"}});
  aws->add({.name = "old", .more = {{"LaunchConfigurationName", "old"}}});
  start();

  const NodeTemplate& mixed = group("mixed").node_template;
  EXPECT_EQ(mixed.capacity, (Resources{.cpu = 4000, .memory = 16 * kGiB, .pods = 58}));
  EXPECT_EQ(mixed.declared.cpu, 3920);
  EXPECT_TRUE(group("mixed").is_spot);
  EXPECT_TRUE(group("old").is_burstable);
  EXPECT_TRUE(mentions(group("weighted").hold_reason, "WeightedCapacity"));
  EXPECT_TRUE(
      failed_with(ErrorKind::kConflict, driver.order(GrowGroup{GroupId("weighted"), 0, 1})));
}

TEST_F(OnMoto, RequirementsArePassedOnWholeAndEveryCallFitsBotocoresModels) {
  const std::string needs = kOverride + "1.InstanceRequirements.";
  aws->add({.name = "pool",
            .size = 1,
            .policy = {{needs + "VCpuCount.Min", "2"},
                       {needs + "MemoryMiB.Min", "8192"},
                       {needs + "AllowedInstanceTypes.member.1", "m6g.*"},
                       {needs + "CpuManufacturers.member.1", "amazon-web-services"}}});
  aws->add({.name = "own",
            .type = "",
            .launch_data = {{"InstanceRequirements.VCpuCount.Min", "4"},
                            {"InstanceRequirements.MemoryMiB.Min", "1"},
                            {"InstanceRequirements.ExcludedInstanceType.1", "t*"}}});
  refuse("DescribeImages",
         ec2_reply("DescribeImages",
                   "<imagesSet><item><architecture>arm64</architecture>"
                   "<virtualizationType>hvm</virtualizationType></item></imagesSet>"));
  const std::string action = "GetInstanceTypesFromInstanceRequirements";
  refuse(action,
         ec2_reply(action,
                   "<instanceTypeSet><item><instanceType>m6g.xlarge</instanceType></item>"
                   "<item><instanceType>m6g.large</instanceType></item></instanceTypeSet>"));
  start();
  EXPECT_EQ(group("pool").node_template.capacity.memory, 8 * kGiB);
  EXPECT_EQ(label(group("own").node_template, "kubernetes.io/arch"), "arm64");
  Fields asked;
  for (Fields& call : aws->calls(action)) asked.merge(call);
  EXPECT_EQ(asked["InstanceRequirements.AllowedInstanceType.1"], "m6g.*");
  EXPECT_EQ(asked["InstanceRequirements.ExcludedInstanceType.1"], "t*");
  EXPECT_EQ(asked["ArchitectureType.1"], "arm64");

  ASSERT_TRUE(succeeded(
      driver.order(RemoveInstances{pool, driver.instances(pool, InstanceState::kRunning)})));
  aws->set_stock("pool", 0, "");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 0, 1})));
  ASSERT_TRUE(succeeded(driver.order(WithdrawOrders{pool, 1, 0})));
  std::vector<Fields> calls = aws->calls();
  calls.push_back({{"Action", "SetDesiredCapacity"},
                   {"Version", "2011-01-01"},
                   {"DesiredCapacity", "1"},
                   {"Size", "1"}});
  const Json mistakes = ask_botocore("mistakes", calls);
  for (std::size_t i = 0; i + 1 < calls.size(); ++i)
    EXPECT_EQ(mistakes.at(i), "") << calls[i]["Action"];
  EXPECT_EQ(mistakes.back(), "Size AutoScalingGroupName");
}

TEST_F(OnMoto, AnEksNodeGroupOverridesTheTagsAndItsLackSparesTheOthers) {
  aws->moto.post(
      "eks", "/clusters",
      R"({"name": "prod", "roleArn": "arn:aws:iam::123456789012:role/eks", "resourcesVpcConfig": {}})");
  aws->moto.post("eks", "/clusters/prod/node-groups",
                 R"({"nodegroupName": "web", "subnets": ["s"],
      "nodeRole": "arn:aws:iam::123456789012:role/node",
      "capacityType": "SPOT", "diskSize": 50, "labels": {"team": "eks"},
      "taints": [{"key": "bare", "effect": "PREFER_NO_SCHEDULE"}],
      "tags": {"k8s.io/cluster-autoscaler/node-template/resources/a.io/dongle": "3"}})");
  for (const char* name : {"web", "absent"}) {
    aws->add({.name = name,
              .type = "m5.4xlarge",
              .tags = {{kEnabled, "true"},
                       {"eks:cluster-name", "prod"},
                       {"eks:nodegroup-name", name},
                       {kTag + "label/team", "tag"}}});
  }
  start();
  const NodeTemplate& web = group("web").node_template;
  EXPECT_EQ(problems("web"), "");
  EXPECT_EQ(label(web, "team"), "eks");
  EXPECT_EQ(label(web, "eks.amazonaws.com/nodegroup"), "web");
  EXPECT_EQ(label(web, "eks.amazonaws.com/capacityType"), "SPOT");
  EXPECT_EQ(web.guessed_labels.get(Symbol("cluster-name")), "prod");
  EXPECT_EQ(web.taints, (std::vector<Taint>{{Symbol("bare"), {}, Effect::kPreferNoSchedule}}));
  EXPECT_EQ(web.capacity,
            (Resources{16000, 64 * kGiB, 50 * kGiB, 110, {{Symbol("a.io/dongle"), 3}}}));
  EXPECT_TRUE(mentions(problems("absent"), "EKS node group absent"));
  EXPECT_EQ(group("absent").hold, Hold::kNone);
}

TEST_F(OnMoto, WithoutEc2sListSizesComeFromNamesOrTags) {
  aws->add({.name = "usual", .type = "c6g.2xlarge"});
  aws->add({.name = "odd", .type = "p3.2xlarge"});
  refuse("DescribeInstanceTypes", aws_error(403, "UnauthorizedOperation"));
  start();
  EXPECT_EQ(group("usual").node_template.capacity.cpu, 8000);
  EXPECT_EQ(problems("usual"), "");
  EXPECT_TRUE(mentions(problems("odd"),
                       "p3.2xlarge is unknown (ec2:DescribeInstanceTypes: UnauthorizedOperation)"));
}

TEST_F(OnMoto, GroupsThatAreMissingOrOthersCostNothingUntilTheyAreManaged) {
  aws->add({.name = "other", .size = 1, .tags = {{"team", "b"}}});
  options.nodes = {"0:5:late"};
  start();
  EXPECT_TRUE(mentions(problems("late"), "no Auto Scaling group of this name"));
  EXPECT_EQ(group("other").why_unselected, "it has no tag " + kEnabled);
  EXPECT_TRUE(aws->calls("DescribeLaunchTemplateVersions").empty());

  aws->add({.name = "late", .tags = {}});
  driver.provider->track({GroupId("other"), GroupId("late")});
  ASSERT_TRUE(driver.until(
      [&] { return group("other").hold == Hold::kNone && group("late").hold == Hold::kNone; }));
  EXPECT_EQ(group("other").instances.size(), 1);
  EXPECT_EQ(group("late").fixed_bounds, (Bounds{0, 5}));
}

TEST_F(OnMoto, EveryPageIsReadAndAStrangeOneLosesNoGroup) {
  aws->add({.name = "pool"});
  aws->add({.name = "second"});
  // moto's token is the name of the last group given.
  aws->intercept("DescribeAutoScalingGroups", [&](const auto& usual) {
    Reply reply = usual();
    if (aws->calls("DescribeAutoScalingGroups").back().contains("NextToken")) return reply;
    reply.body =
        "<DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult><NextToken>pool</"
        "NextToken>"
        "</DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>";
    return reply;
  });
  start();
  EXPECT_TRUE(driver.groups.contains(GroupId("second")));

  refuse("DescribeAutoScalingGroups", {.body = "<html>Sign in to the proxy</html>"});
  ASSERT_TRUE(driver.until([&] { return !*driver.listed; }));
  EXPECT_TRUE(driver.groups.contains(GroupId("second")));
  aws->intercept("DescribeAutoScalingGroups", nullptr);
  EXPECT_TRUE(driver.until([&] { return driver.listed->has_value(); }));
}

TEST_F(OnMoto, AMalformedSpecIsNamedAndSparesTheOthers) {
  aws->add({.name = "sound"});
  aws->add({.name = "meant"});
  options.nodes = {"5:2:meant", "1:absent"};
  start();
  EXPECT_EQ(group("sound").hold, Hold::kNone);
  EXPECT_EQ(group("meant").hold, Hold::kFrozen);
  EXPECT_TRUE(mentions(problems("meant"), "--nodes=5:2:meant: max 2 is below min 5"));
  EXPECT_TRUE(mentions(problems("absent"), "--nodes=1:absent: expected"));
}

TEST_F(OnMoto, SureLabelsComeFromTheMachinesAndTheToolsThatNameAGroup) {
  aws->add({.name = "pool",
            .type = "t2.large",
            .size = 1,
            .tags = {{kEnabled, "true"},
                     {"kops.k8s.io/instancegroup", "web"},
                     {kTag + "label/topology.kubernetes.io/zone", "mistaken"}}});
  refuse("DescribeInstanceTypes", aws_error(403, "AccessDenied"));
  start();
  EXPECT_EQ(group("pool").sure_labels, (Labels{{"kops.k8s.io/instancegroup", "web"},
                                               {"topology.kubernetes.io/region", "us-east-1"},
                                               {"topology.kubernetes.io/zone", "us-east-1a"}}));
  EXPECT_TRUE(group("pool").is_burstable);
}

TEST_F(OnMoto, ProviderIdsMatchWithOrWithoutTheirZone) {
  start();
  const auto interpreted = [&](const std::string& id, const std::string& name = "n") {
    Node node{.name = NodeName(name), .provider_id = ProviderId(id)};
    driver.provider->interpret(node);
    return node.provider_id.str();
  };
  const std::string instance = "i-0123456789abcdef0";
  const std::string sound = interpreted("aws:///us-east-1a/" + instance);
  EXPECT_TRUE(mentions(sound, instance));
  for (const std::string& id : {"aws:////" + instance, "AWS:///z/" + instance + "/",
                                "aws:///z/" + instance + ",", "aws//z/" + instance, instance}) {
    EXPECT_EQ(interpreted(id), sound) << id;
  }
  EXPECT_EQ(interpreted("aws:///z/i-", instance + ".ec2.internal"), sound);
  EXPECT_EQ(interpreted("aws:///z/x/fargate-ip-1.ec2.internal"),
            "aws:///z/x/fargate-ip-1.ec2.internal");
  EXPECT_EQ(interpreted("kind://a/i-1"), "kind://a/i-1");
  EXPECT_EQ(interpreted("aws:///us-east-1a/"), "");
}

}  // namespace
}  // namespace bellows::aws
