#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloud/gce/names.h"
#include "kube/json.h"
#include "model/group.h"

// What is kept of Compute Engine's resources.
namespace bellows::gce {

// What a group makes its instances from.
struct Blueprint {
  std::string template_path;

  // The group's own overrides of the template.
  std::vector<std::string> machine_types;
  std::map<std::string, std::string> labels;
  std::optional<std::string> kube_env;

  bool operator==(const Blueprint&) const = default;
};

struct Manager {
  std::string name;
  std::string base_name;  // Every instance that it names starts with this.
  Blueprint blueprint;
  std::optional<int> target;  // Stopped and suspended instances are not part of it.
  std::map<std::string, std::int64_t> actions;  // How many instances undergo each.
  int standby = 0;
  bool is_rolling_out = false;
  std::string autoscaler;

  // Those that have a machine, and are to keep it.
  std::int64_t machines() const;

  bool operator==(const Manager&) const = default;
};

struct InstanceTemplate {
  std::string machine_type;
  std::map<std::string, std::string> labels;
  std::string kube_env;
  bool is_spot = false;
  std::int64_t gpus = 0;
  std::int64_t boot_disk_gib = 0;
  std::int64_t local_ssds = 0;
};

struct MachineType {
  std::string name;
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  std::int64_t gpus = 0;
  bool is_arm = false;
  bool is_shared_core = false;
};

Manager parse_manager(const Json& json);
std::optional<Instance> parse_member(const Json& json, const Zone& zone);  // Unless it has no name.
InstanceTemplate parse_template(const Json& json);
Result<MachineType> parse_machine_type(const Json& json);

// [<family>-]custom-<cpus>-<MiB>[-ext], which says all in its name.
std::optional<MachineType> parse_custom_type(std::string_view name);

}  // namespace bellows::gce
