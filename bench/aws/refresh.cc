// The CPU time that the AWS provider spends on 200 EKS node groups with 5,000 instances.

#include "bench/common/cpu_time.h"
#include "cloud/aws/aws.h"
#include "playground/aws/moto.h"
#include "playground/emulation/listener.h"

namespace bellows {
namespace {

constexpr int kGroups = 200;
constexpr int kInstancesEach = 25;
constexpr int kRefreshes = 10;
constexpr Duration kRefresh = 5s;  // Caches last a number of refreshes, so the work is as at 1min.

std::string group_xml(int number) {
  const std::string launch = fmt::format(
      "<LaunchTemplate><LaunchTemplateId>lt-{0:017x}</"
      "LaunchTemplateId><LaunchTemplateName>eks-{0:036}"
      "</LaunchTemplateName><Version>1</Version></LaunchTemplate>",
      number);
  std::string instances;
  for (int i = 0; i < kInstancesEach; ++i) {
    instances += fmt::format(
        "<member><InstanceId>i-{:017x}</InstanceId><InstanceType>m5.xlarge</InstanceType>"
        "<AvailabilityZone>us-east-1a</AvailabilityZone><LifecycleState>InService</LifecycleState>"
        "<HealthStatus>Healthy</HealthStatus>{}<ProtectedFromScaleIn>false</ProtectedFromScaleIn></"
        "member>",
        number * kInstancesEach + i, launch);
  }
  std::string tags;
  for (const auto& [key, value] :
       emulation::Fields{{"k8s.io/cluster-autoscaler/enabled", "true"},
                         {"k8s.io/cluster-autoscaler/node-template/label/team", "web"},
                         {"kubernetes.io/cluster/prod", "owned"},
                         {"eks:cluster-name", "prod"},
                         {"eks:nodegroup-name", fmt::format("group-{}", number)}}) {
    tags += fmt::format(
        "<member><ResourceId>group-{}</ResourceId><ResourceType>auto-scaling-group</ResourceType>"
        "<Key>{}</Key><Value>{}</Value><PropagateAtLaunch>true</PropagateAtLaunch></member>",
        number, key, value);
  }
  return fmt::format(
      "<member><AutoScalingGroupName>group-{}</AutoScalingGroupName>{}<MinSize>0</"
      "MinSize><MaxSize>99</MaxSize>"
      "<DesiredCapacity>{}</DesiredCapacity><AvailabilityZones><member>us-east-1a</member></"
      "AvailabilityZones>"
      "<Instances>{}</Instances><Tags>{}</Tags></member>",
      number, launch, kInstancesEach, instances, tags);
}

emulation::Reply serve(const emulation::Request& request) {
  if (request.method == "GET")
    return {.body = R"({"nodegroup": {"status": "ACTIVE", "labels": {"a": "b"}}})"};
  emulation::Fields form = emulation::parse_fields(request.body);
  std::string content =
      "<launchTemplateVersionSet><item><launchTemplateData><instanceType>m5.xlarge</instanceType>"
      "</launchTemplateData></item></"
      "launchTemplateVersionSet><instanceTypeSet><item><vCpuInfo><defaultVCpus>4"
      "</defaultVCpus></vCpuInfo><memoryInfo><sizeInMiB>16384</sizeInMiB></memoryInfo></item></"
      "instanceTypeSet>";
  if (form["Action"] == "DescribeAutoScalingGroups") {
    const int first = form.contains("NextToken") ? kGroups / 2 : 0;
    std::string groups;
    for (int i = first; i < first + kGroups / 2; ++i) groups += group_xml(i);
    content = fmt::format("<{0}Result><AutoScalingGroups>{1}</AutoScalingGroups>{2}</{0}Result>",
                          form["Action"], groups, first == 0 ? "<NextToken>more</NextToken>" : "");
  }
  return {.body = fmt::format("<{0}Response>{1}</{0}Response>", form["Action"], content)};
}

double thread_milliseconds() { return bench::in_ms(bench::cpu_time()); }

struct Counter : GroupSink {
  void group_seen(Group group) override {
    if (group.hold == Hold::kNone && group.problems.empty())
      instances[group.id] = group.instances.size();
  }
  void group_gone(const GroupId&) override {}
  void groups_listed(Result<> outcome) override { playground::must(outcome); }
  void growth_failed(const GroupId&, Error) override {}

  std::map<GroupId, std::size_t> instances;
};

void measure() {
  const emulation::Listener server(serve);
  aws::Options options{{.environment = playground::confined_to(server.url()),
                        .discovery = {"asg:tag=k8s.io/cluster-autoscaler/enabled"}},
                       kRefresh};
  options.environment.insert({{"AWS_ACCESS_KEY_ID", "id"}, {"AWS_SECRET_ACCESS_KEY", "secret"}});
  EventLoop loop;
  HttpClient http(loop);
  Counter counter;
  const auto provider = playground::must(aws::make_provider(http, options));
  int calls = 0;
  int pages = 0;
  provider->time_calls([&](const CloudCall& call) {
    ++calls;
    pages += call.endpoint.starts_with("DescribeAutoScalingGroups") ? 1 : 0;
  });

  const auto run_until = [&](const char* what, int parts, const auto& is_done) {
    const double began = thread_milliseconds();
    calls = pages = 0;
    while (!is_done()) loop.run(loop.sleep(250ms));
    fmt::print("{}: {:.1f} ms of CPU, {} calls\n", what, (thread_milliseconds() - began) / parts,
               calls / parts);
  };
  provider->start(counter);
  run_until("start", 1, [&] { return counter.instances.size() == kGroups; });
  std::vector<GroupId> ids;
  std::size_t instances = 0;
  for (const auto& [id, count] : counter.instances) {
    ids.push_back(id);
    instances += count;
  }
  provider->track(ids);
  run_until("each refresh", kRefreshes, [&] { return pages >= 2 * kRefreshes; });
  fmt::print("{} groups, {} instances\n", ids.size(), instances);
}

}  // namespace
}  // namespace bellows

int main() { bellows::measure(); }
