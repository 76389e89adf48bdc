#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "cloud/aws/xml.h"
#include "cloud/common/template_tags.h"
#include "kube/json.h"
#include "net/encoding.h"

// What bellows keeps of AWS's replies.
namespace bellows::aws {

struct TemplateRef {
  std::string id;
  std::string name;
  std::string version;

  bool empty() const { return id.empty() && name.empty(); }
  bool operator==(const TemplateRef&) const = default;
};

// Which machines may be launched: one type, or any that meets the requirements.
struct Choice {
  std::string type;
  Query requirements;  // As GetInstanceTypesFromInstanceRequirements takes them.
  std::string image;

  bool empty() const { return type.empty() && requirements.empty(); }
  bool operator==(const Choice&) const = default;
};

struct Override {
  Choice choice;
  TemplateRef launch_template;

  bool operator==(const Override&) const = default;
};

// What a group says of its new machines, before anything is looked up.
struct Recipe {
  std::string launch_configuration;
  TemplateRef launch_template;
  std::vector<Override> overrides;
  bool is_spot = false;
  std::string eks_cluster;
  std::string eks_node_group;

  bool operator==(const Recipe&) const = default;
};

struct Machine {
  std::string id;
  std::optional<InstanceState> state;  // None if it is on standby, detached or in the warm pool.
  bool is_protected = false;           // From scale-in.
  std::string zone;

  bool is_counted() const { return state && state != InstanceState::kDeleting; }
};

struct Asg {
  std::string name;
  int desired = 0;
  Bounds bounds;
  std::vector<Machine> machines;  // By ID.
  std::vector<std::string> zones;
  Tags tags;
  std::set<std::string> suspended;
  Recipe recipe;
  std::string why_unusable;

  const Machine* find(std::string_view id) const;
  int counted() const;  // The machines that count towards the desired capacity.
};

// A launch template's version, or a launch configuration.
struct LaunchData {
  Choice choice;
  bool is_spot = false;
  int disk_gib = 0;  // Of the largest volume. 0 is unknown, here and below.
  int vcpus = 0;     // If CPU options turn cores or threads off.
  int max_pods = 0;  // If the user data sets it.
};

struct InstanceType {
  std::string name;
  int vcpus = 0;
  int memory_mib = 0;
  bool is_arm = false;
  bool is_burstable = false;
  std::int64_t pod_addresses = 0;  // How many pods the VPC CNI fits on it; 0 is unknown.
  std::map<std::string, std::int64_t> devices;  // By Kubernetes resource.
};

struct Image {
  std::string architecture;
  std::string virtualization;
};

struct NodeGroup {
  std::string status;
  std::string version;
  std::string capacity_type;
  std::string ami_type;
  std::int64_t disk_gib = 0;
  Tags labels;
  Tags tags;
  std::vector<std::string> taints;  // "key=value:Effect"
};

// An attempt to launch one instance.
struct Launch {
  enum class Outcome { kUnderWay, kWorked, kFailed };

  Outcome outcome = Outcome::kUnderWay;
  Instant at;  // When it failed, or else began.
  std::string instance;
  std::string message;
};

Asg parse_asg(Xml xml);
LaunchData parse_launch_configuration(Xml xml);
LaunchData parse_launch_template(Xml version);
InstanceType parse_instance_type(Xml xml);
NodeGroup parse_node_group(const Json& json);
std::optional<Launch> parse_launch(Xml activity);  // Nothing for any other activity.

}  // namespace bellows::aws
