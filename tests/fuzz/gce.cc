// Compute Engine's names and replies.

#include "cloud/gce/discovery.h"
#include "cloud/gce/errors.h"
#include "cloud/gce/node_template.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

const gce::Zone kZone{"project", "us-central1-a"};

bool name(const std::string& input) {
  std::ignore = gce::parse_group_url(input);
  gce::parse_instance_url(input);
  gce::parse_provider_id(input);
  const bool is_custom_type = gce::parse_custom_type(input).has_value();
  return gce::Discovery::parse({}, {input}) || is_custom_type;
}

// A template's kube-env is read on the way.
bool reply(const std::string& input) {
  gce::error_of({.status = 403, .body = input});
  const Result<Json> json = parse_json(input);
  if (!json) return false;
  gce::parse_manager(*json).machines();
  gce::parse_member(*json, kZone);
  std::vector<gce::MachineType> types;
  if (const auto type = gce::parse_machine_type(*json)) types.push_back(*type);
  Group group;
  gce::describe_nodes(gce::parse_template(*json), types, kZone, group);
  return true;
}

constexpr const char* kTemplate = R"({"name": "n2-standard-4", "guestCpus": 4, "memoryMb": 16384,
"targetSize": 2, "properties": {"machineType": "n2-standard-4", "labels": {"a": "b"},
"disks": [{"boot": true, "initializeParams": {"diskSizeGb": "100"}}],
"guestAccelerators": [{"acceleratorType": "nvidia-l4", "acceleratorCount": 1}],
"metadata": {"items": [{"key": "kube-env", "value":
"AUTOSCALER_ENV_VARS: node_labels=a=b;node_taints=k=v:NoSchedule;kube_reserved=cpu=1;evictionHard=memory.available=5%"}]}}})";

}  // namespace

std::vector<Target> gce_targets() {
  return {
      {"gce-name", name, {"mig:namePrefix=web,min=0,max=9", "n2-custom-4-8192"}},
      {"gce-reply", reply, {kTemplate}},
  };
}

}  // namespace bellows::fuzz
