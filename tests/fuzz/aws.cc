// AWS's files and replies.

#include "cloud/aws/credentials.h"
#include "cloud/aws/discovery.h"
#include "cloud/aws/errors.h"
#include "cloud/aws/ini.h"
#include "cloud/aws/node_template.h"
#include "cloud/aws/resources.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

bool ini(const std::string& input) { return aws::read_ini(file_with(input)).has_value(); }

// The file stands for both shared files and --cloud-config. Nothing is run or sent.
bool config(const std::string& input) {
  if (lower(input).contains("ca_bundle")) return false;  // It would read a file of this machine's.
  const std::string path = file_with(input);
  return aws::load_config(path, {{"AWS_CONFIG_FILE", path}, {"AWS_SHARED_CREDENTIALS_FILE", path}})
      .has_value();
}

bool keys(const std::string& input) { return aws::parse_keys(input, "Token").has_value(); }

bool discovery(const std::string& input) {
  return aws::Discovery::parse({}, lines_of(input)).has_value();
}

bool reply(const std::string& input) {
  aws::error_of({.status = 400, .body = input});
  Group group;
  if (const Result<Json> json = parse_json(input)) {
    aws::describe_nodes({.recipe = {.eks_node_group = "web"}},
                        {.node_group = aws::parse_node_group(*json)}, "a-1", group);
    return true;
  }
  const auto document = aws::parse_xml(input);
  if (!document) return false;
  const aws::Xml xml = document->document_element();
  aws::parse_launch_template(xml);
  aws::parse_launch(xml);
  aws::describe_nodes(
      aws::parse_asg(xml),
      {.launch = aws::parse_launch_configuration(xml), .types = {aws::parse_instance_type(xml)}},
      "a-1", group);
  return true;
}

constexpr const char* kConfig = R"([default]
region = eu-west-1
role_arn = r
source_profile = b
services = s
max_attempts = 5
use_fips_endpoint = true
[profile b]
aws_access_key_id = i
aws_secret_access_key = s
credential_source = Environment
[services s]
ec2 =
  endpoint_url = https://ec2.example.invalid/
[ServiceOverride "1"]
Service = eks
Region = eu-west-1
URL = eks.example.invalid
SigningRegion = eu-west-1
)";

constexpr const char* kKeys = R"({"AccessKeyId": "i", "SecretAccessKey": "s", "Token": "t",
"Expiration": "2026-01-02T15:04:05Z"})";

constexpr const char* kNodeGroup = R"({"nodegroup": {"status": "ACTIVE", "diskSize": 20,
"amiType": "AL2023", "capacityType": "SPOT", "labels": {"a": "b"},
"taints": [{"key": "k", "value": "v", "effect": "NO_SCHEDULE"}],
"tags": {"k8s.io/cluster-autoscaler/node-template/resources/cpu": "4"}}})";

constexpr const char* kGroup = R"(<member><AutoScalingGroupName>web</AutoScalingGroupName>
<DesiredCapacity>2</DesiredCapacity><MinSize>0</MinSize><MaxSize>9</MaxSize>
<Instances><member><InstanceId>i-1</InstanceId><LifecycleState>InService</LifecycleState></member></Instances>
<Tags><member><Key>a</Key><Value>&amp;</Value></member><member>
<Key>k8s.io/cluster-autoscaler/node-template/taint/k</Key><Value>v:NoSchedule</Value></member></Tags>
<InstanceType>m5.large</InstanceType><UserData>LS1tYXgtcG9kcz01OA==</UserData></member>)";

constexpr const char* kInstanceType = R"(<item><instanceType>g5.xlarge</instanceType>
<vCpuInfo><defaultVCpus>4</defaultVCpus></vCpuInfo><memoryInfo><sizeInMiB>16384</sizeInMiB></memoryInfo>
<gpuInfo><gpus><item><manufacturer>NVIDIA</manufacturer><count>1</count></item></gpus></gpuInfo>
<networkInfo><maximumNetworkInterfaces>4</maximumNetworkInterfaces>
<ipv4AddressesPerInterface>15</ipv4AddressesPerInterface></networkInfo></item>)";

constexpr const char* kActivity =
    R"(<member><Description>Launching a new EC2 instance: i-1</Description>
<StatusCode>Failed</StatusCode><StartTime>2026-01-02T15:04:05Z</StartTime></member>)";

}  // namespace

std::vector<Target> aws_targets() {
  return {
      {"aws-ini", ini, {"[profile Dev] ; mine\nregion = \"eu-west-1\"\ns3 =\n  a = b\n"}},
      {"aws-config", config, {kConfig}},
      {"aws-keys", keys, {kKeys}},
      {"aws-discovery", discovery, {"asg:tag=a,b=c"}},
      {"aws-reply", reply, {kGroup, kInstanceType, kActivity, kNodeGroup}},
  };
}

}  // namespace bellows::fuzz
