#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/identity.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/taint.h"

namespace bellows {

enum class InstanceState {
  kCreating,
  kRunning,
  kFailed,    // It will never become a node.
  kDeleting,  // On its way out, however long that takes.
  kStopped,   // Deallocated; it can be started again.
  kEvicted,   // Taken back by the cloud, and of no further use.
};

struct Instance {
  InstanceId id;
  ProviderId provider_id;  // Empty until it has a machine.
  NodeName node;           // Used to find its Node only when provider_id is empty.
  InstanceState state = InstanceState::kRunning;
  bool has_joined = false;  // The provider knows that it became a node, of whichever cluster.
  std::optional<Error> failure;

  bool operator==(const Instance&) const = default;
};

// What the group's definition says of a new node.
struct NodeTemplate {
  // Which kind of machine this is. What was learned from real nodes is dropped when it changes.
  std::string machine_type;

  Resources capacity;  // A zero is unknown.
  Resources reserved;  // An estimate of what the system keeps, until a real node shows.
  Resources declared;  // Allocatable amounts that the user stated. They cap what real nodes show.
  Labels labels;
  Labels guessed_labels;  // Defaults, such as the architecture, that real nodes overrule.
  std::vector<Taint> taints;
  std::map<Symbol, int> attach_limits;  // By CSI driver.

  // For a group that spans zones: the further labels of a node in each. The cloud picks the zone.
  std::vector<Labels> zones;

  bool operator==(const NodeTemplate&) const = default;
};

// An allowance that groups share when they give the same name.
struct Quota {
  std::string name;
  std::int64_t remaining = 0;  // With the targets already reported taken off.
  std::int64_t per_node = 1;

  bool operator==(const Quota&) const = default;
};

struct Bounds {
  std::optional<int> min;
  std::optional<int> max;

  bool operator==(const Bounds&) const = default;
};

enum class Selection {
  kSelected,    // By a discovery spec or by --nodes.
  kUnselected,  // Only a group rule can make it managed.
  kExcluded,    // It has another owner; nothing makes it managed.
};

enum class Hold {
  kNone,
  kNoShrink,  // Rolling out, upgrading, or unable to remove a named instance.
  kFrozen,    // Paused, or its state is not known. Nothing is written and no timer runs.
  kStopped,   // Frozen, and its nodes are expected to be down.
};

// Of the list price. Spot prices float, so this is a rule of thumb.
inline constexpr double kSpotShareOfPrice = 0.3;

// All that a provider knows of one group, untouched by settings or safety rules.
struct Group {
  GroupId id;
  Selection selection = Selection::kSelected;
  std::string why_unselected;

  // How many machines it is meant to run: its size, less those deleting, stopped or evicted.
  // Failed instances and orders that have no instance yet are counted.
  int target = 0;
  std::vector<Instance> instances;
  NodeTemplate node_template;
  Labels sure_labels;  // No Node of its present machines has another value for one of these.

  std::map<std::string, std::string> tags;  // Raw tags, or labels and annotations.
  Bounds default_bounds;                    // From a discovery spec; tags win over these.
  Bounds fixed_bounds;                      // From --nodes; these win over tags.
  Bounds hard_bounds;  // The cloud refuses any size outside these. They are the defaults too.

  Hold hold = Hold::kNone;
  std::string hold_reason;
  std::vector<std::string> problems;  // Bad tags and the like, each naming the key and the cause.

  std::vector<Quota> quotas;
  std::optional<double> hourly_price;
  bool is_spot = false;
  bool is_burstable = false;
  bool can_stop_instances = false;
  bool stops_by_emptying = false;  // Its owner stops it by taking its size to 0.
  bool is_all_or_nothing = false;  // It grows straight to its maximum, and shrinks only to 0.

  // The API object that events about this group belong on, if it is one in the scaled cluster.
  struct Object {
    std::string api_version;
    std::string kind;
    ObjectRef ref;

    bool operator==(const Object&) const = default;
  };
  std::optional<Object> object;

  bool operator==(const Group&) const = default;
};

// What differs between providers and never changes while one runs.
struct ProviderTraits {
  std::string min_tag;
  std::string max_tag;
  std::string option_prefix;  // Followed by a setting's name, it is that setting's tag.
  Symbol gpu_label;
  std::vector<Symbol> balancing_ignored_labels;
  std::vector<Symbol> same_pool_labels;  // Groups that share a value of one are similar outright.
};

}  // namespace bellows
