// Compute Engine's files, names and replies.

#include "cloud/gce/config.h"
#include "cloud/gce/credentials_file.h"
#include "cloud/gce/discovery.h"
#include "cloud/gce/errors.h"
#include "cloud/gce/node_template.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

const gce::Zone kZone{"project", "us-central1-a"};

bool config(const std::string& input) {
  return gce::load_config({{.cloud_config = file_with(input)}}).has_value();
}

bool credentials(const std::string& input) {
  return gce::read_credentials(file_with(input), Instant(1h)).has_value();
}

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

constexpr const char* kConfig = R"([global]
project-id = project ; ours
local-zone = "us-central1-a"
token-url = https://example.invalid/\
token
token-body = "{\"a\":\t1}"
)";

constexpr const char* kExternalAccount = R"({"type": "external_account", "audience": "a",
"subject_token_type": "t", "token_url": "https://example.invalid", "client_id": "c",
"credential_source": {"file": "f", "headers": {"a": "b"}, "format": {"type": "json", "subject_token_field_name": "n"}}})";

constexpr const char* kImpersonation =
    R"({"type": "impersonated_service_account", "delegates": ["d"],
"service_account_impersonation_url": "https://example.invalid", "source_credentials": {
"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "r",
"client_email": "e", "private_key": "k"}})";

constexpr const char* kTemplate = R"({"name": "n2-standard-4", "guestCpus": 4, "memoryMb": 16384,
"targetSize": 2, "properties": {"machineType": "n2-standard-4", "labels": {"a": "b"},
"disks": [{"boot": true, "initializeParams": {"diskSizeGb": "100"}}],
"guestAccelerators": [{"acceleratorType": "nvidia-l4", "acceleratorCount": 1}],
"metadata": {"items": [{"key": "kube-env", "value":
"AUTOSCALER_ENV_VARS: node_labels=a=b;node_taints=k=v:NoSchedule;kube_reserved=cpu=1;evictionHard=memory.available=5%"}]}}})";

}  // namespace

std::vector<Target> gce_targets() {
  return {
      {"gce-config", config, {kConfig}},
      {"gce-credentials", credentials, {kExternalAccount, kImpersonation}},
      {"gce-name", name, {"mig:namePrefix=web,min=0,max=9", "n2-custom-4-8192"}},
      {"gce-reply", reply, {kTemplate}},
  };
}

}  // namespace bellows::fuzz
