// The files that `bellows simulate` reads.

#include "net/file.h"
#include "sim/whatif/source.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

using namespace sim::whatif;

const std::string kShop = BELLOWS_SOURCE_DIR "/examples/shop";

bool cron(const std::string& input) {
  const Result<Cron> parsed = Cron::parse(input);
  if (parsed) parsed->fires_in_minute_of(Instant(1h));
  return parsed.has_value();
}

bool manifests(const std::string& input) {
  const auto parsed = parse_manifests("input", input);
  Result<World> world = parsed ? world_of(*parsed) : std::unexpected(parsed.error());
  if (world) make_whole(*world);
  return world.has_value();
}

bool groups(const std::string& input) {
  static const Source kApp = Source::read(std::array{kShop + "/app.yaml"}, {}).value();
  const Result<GroupsFile> file = GroupsFile::parse("input", input);
  return file && kApp.world({.groups = &*file, .load = &*file, .length = 24h});
}

// JSON is read many times faster than YAML, so these reach further.
constexpr const char* kDump = R"({"kind": "List", "items": [
{"kind": "Node", "metadata": {"name": "n", "labels": {"agentpool": "a"}}, "status": {"capacity": {"cpu": 4}}},
{"kind": "PriorityClass", "metadata": {"name": "high"}, "value": 5, "globalDefault": true},
{"kind": "LimitRange", "metadata": {"name": "l"}, "spec": {"limits": [{"type": "Container", "default": {"cpu": 1}}]}},
{"kind": "PodDisruptionBudget", "metadata": {"name": "b"}, "spec": {"minAvailable": "50%", "selector": {}}},
{"kind": "Pod", "metadata": {"name": "p", "ownerReferences": [{"kind": "Job", "name": "j", "controller": true}]},
 "spec": {"nodeName": "n", "containers": [{"name": "c"}]}}]})";

constexpr const char* kJob =
    R"({"kind": "Job", "metadata": {"generateName": "j"}, "status": {"succeeded": 1},
"spec": {"parallelism": 2, "completions": 9, "template": {"spec": {"containers": [{"name": "c"}]}}}})";

}  // namespace

std::vector<Target> simulate_targets() {
  return {
      {"cron", cron, {"*/10 1-5,7 ? jan-mar mon", "@hourly"}},
      {"manifests", manifests, {read_file(kShop + "/app.yaml").value(), kDump, kJob}},
      {"groups-file",
       groups,
       {read_file(kShop + "/groups.yaml").value(),
        "groups: [{name: a, cpu: 1, memory: 1Gi, max: 2, nodes: 1, priority: 3}]\n"
        "load: [{workload: '*', scale: {0: 1, 1d2h: 0.5}, ramp: yes}]\n"}},
  };
}

}  // namespace bellows::fuzz
