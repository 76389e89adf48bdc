// AWS's files and replies.

#include "cloud/aws/discovery.h"
#include "cloud/aws/errors.h"
#include "cloud/aws/ini.h"
#include "cloud/aws/resources.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

bool ini(const std::string& input) { return aws::read_ini(file_with(input)).has_value(); }

bool discovery(const std::string& input) {
  return aws::Discovery::parse({}, lines_of(input)).has_value();
}

bool reply(const std::string& input) {
  aws::error_of({.status = 400, .body = input});
  if (const Result<Json> json = parse_json(input)) aws::parse_node_group(*json);
  const auto document = aws::parse_xml(input);
  if (!document) return false;
  const aws::Xml xml = document->document_element();
  aws::parse_asg(xml);
  aws::parse_launch_configuration(xml);
  aws::parse_launch_template(xml);
  aws::parse_instance_type(xml);
  aws::parse_launch(xml);
  return true;
}

constexpr const char* kGroup = R"(<member><AutoScalingGroupName>web</AutoScalingGroupName>
<DesiredCapacity>2</DesiredCapacity><MinSize>0</MinSize><MaxSize>9</MaxSize>
<Instances><member><InstanceId>i-1</InstanceId><LifecycleState>InService</LifecycleState></member></Instances>
<Tags><member><Key>a</Key><Value>&amp;</Value></member></Tags>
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
      {"aws-discovery", discovery, {"asg:tag=a,b=c"}},
      {"aws-reply", reply, {kGroup, kInstanceType, kActivity}},
  };
}

}  // namespace bellows::fuzz
