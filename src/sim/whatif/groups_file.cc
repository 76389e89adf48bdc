#include "sim/whatif/groups_file.h"

#include <algorithm>

#include <re2/re2.h>

#include "kube/decode/common.h"
#include "sim/whatif/fields.h"

namespace bellows::sim::whatif {
namespace {

constexpr Duration kBootTime = 2min;
constexpr std::int64_t kDiskBytes = 100 * kGiB;
constexpr std::int64_t kMostPods = 110;
constexpr std::size_t kMostGroups = 1000;

// The labels in which clouds name a node's group.
const std::array kPoolLabels{Symbol("agentpool"),
                             Symbol("kubernetes.azure.com/agentpool"),
                             Symbol("eks.amazonaws.com/nodegroup"),
                             Symbol("alpha.eksctl.io/nodegroup-name"),
                             Symbol("cloud.google.com/gke-nodepool"),
                             Symbol("kops.k8s.io/instancegroup"),
                             Symbol("karpenter.sh/nodepool")};

// One entry of `groups`, as written.
struct Written {
  std::string name;
  Resources size;
  Labels labels;
  Labels match;
  std::vector<Taint> taints;
  std::vector<Labels> zones;
  std::optional<int> nodes;
  std::optional<Duration> boot_time;
  std::optional<bool> is_spot;
  std::optional<std::int64_t> priority;
  std::map<std::string, std::string> settings;
  GroupSettings values;
};

Result<> read_amount(const Located& value, const Symbol& name, Resources& into) {
  const Result<Quantity> amount = read_scalar(value, Quantity::parse);
  if (!amount) return std::unexpected(amount.error());
  if (amount->milli() < 0) return value.mistake("{} cannot be negative", name);
  if (name == "memory" && amount->units() < kMiB) {
    return value.mistake("memory is in bytes unless it has a unit, as in 16Gi");
  }
  into.set(name, *amount);
  return {};
}

Result<> read_resources(const Located& map, Resources& into) {
  if (!map.json().is_object())
    return map.mistake("expected a map, such as {{example.com/fpga: 1}}");
  for (const auto& [name, value] : map.entries()) {
    if (Result<> read = read_amount(value, Symbol(name), into); !read) return read;
  }
  return {};
}

Result<> read_labels(const Located& map, Labels& into) {
  if (!map.json().is_object())
    return map.mistake("expected a map of labels, such as {{tier: web}}");
  for (const auto& [key, value] : map.entries()) {
    const std::string_view text = trim(text_at(value.json(), {}));
    if (!is_label_key(key) || value.json().is_structured() || !is_label_value(text)) {
      return value.mistake("{:?} with this value is not a valid label", key.substr(0, 80));
    }
    into.set(Symbol(key), Symbol(text));
  }
  return {};
}

Result<Taint> parse_taint(std::string_view text) {
  const std::vector<std::string_view> halves = split(text, ':');
  const std::vector<std::string_view> pair = split(halves.front(), '=');
  const std::optional<Effect> effect = parse_effect(halves.back());
  const std::string_view value = pair.size() > 1 ? pair[1] : "";
  if (halves.size() != 2 || pair.size() > 2 || !effect || !is_label_key(pair.front()) ||
      !is_label_value(value)) {
    return invalid("{:?} is not a taint such as dedicated=gpu:NoSchedule", text.substr(0, 80));
  }
  return Taint{Symbol(pair.front()), Symbol(value), *effect};
}

Result<Labels> parse_zone(std::string_view text) {
  if (!is_label_value(text)) {
    return invalid("{:?} is not a zone; several are written [a, b]", text.substr(0, 80));
  }
  return Labels{{kZoneLabel.str(), text}};
}

// One value stands for a list of one.
template <typename T>
FieldReader list(std::string_view key, std::vector<T>& into, Result<T> (*parse)(std::string_view)) {
  return {key, [&into, parse](const Located& values) -> Result<> {
            for (const Located& value :
                 values.json().is_array() ? values.items() : std::vector{values}) {
              Result<T> parsed = read_scalar(value, parse);
              if (!parsed) return std::unexpected(parsed.error());
              into.push_back(*std::move(parsed));
            }
            return {};
          }};
}

Result<Written> read_group(const Located& entry) {
  Written group;
  const auto amount = [&](std::string_view key, std::string_view resource) {
    return FieldReader{key, [&group, resource](const Located& value) {
                         return read_amount(value, Symbol(resource), group.size);
                       }};
  };
  std::vector<FieldReader> readers{
      scalar("name", group.name, parse_word),
      amount("cpu", "cpu"),
      amount("memory", "memory"),
      amount("pods", "pods"),
      amount("gpus", "nvidia.com/gpu"),
      {"resources", [&](const Located& map) { return read_resources(map, group.size); }},
      {"labels", [&](const Located& map) { return read_labels(map, group.labels); }},
      {"match", [&](const Located& map) { return read_labels(map, group.match); }},
      list("taints", group.taints, parse_taint),
      list("zones", group.zones, parse_zone),
      scalar("nodes", group.nodes, parse_count),
      scalar("boot-time", group.boot_time, parse_span),
      scalar("spot", group.is_spot, parse_switch),
      scalar("priority", group.priority, parse_integer)};
  for (const Setting& setting : all_settings()) {
    const auto parse = [&](std::string_view text) {
      group.settings[std::string(setting.name)] = text;
      return setting.read(text, group.values);
    };
    readers.push_back(
        {setting.name, [=](const Located& value) { return read_scalar(value, parse); }});
  }
  const Result<> read = read_fields(entry, "{name: web, cpu: 4, memory: 16Gi, max: 10}", readers);
  if (!read) return std::unexpected(read.error());
  if (group.name.empty()) return entry.mistake("the group needs a name");
  if (group.settings.contains("max") && group.values.min > group.values.max) {
    return entry.mistake("min is {}, which is more than max, {}", group.values.min,
                         group.values.max);
  }
  return group;
}

void take_nodes(const Written& group, std::vector<Node>& others, Machines& machines) {
  const Selector selector = Selector::all_of(group.match);
  const auto is_other = [&](const Node& node) {
    if (!group.match.empty()) return !selector.matches(node.labels);
    return std::ranges::none_of(
        kPoolLabels, [&](const Symbol& key) { return node.labels.get(key) == group.name; });
  };
  const auto own = std::ranges::stable_partition(others, is_other);
  if (own.empty()) return;
  std::ranges::move(own, std::back_inserter(machines.nodes));
  others.erase(own.begin(), own.end());

  std::set<Symbol> zones;
  for (const Node& node : machines.nodes) zones.insert(node.labels.get(kZoneLabel));
  zones.erase(Symbol());
  for (const Symbol& zone : zones) {
    machines.pool.group.node_template.zones.push_back({{kZoneLabel.str(), zone.str()}});
  }
  machines.pool.real = as_new(std::ranges::max(
      machines.nodes, {}, [](const Node& node) { return std::pair(node.ready, node.created); }));
}

// What is written overrules what nodes have shown.
void define_nodes(const Written& group, Pool& pool) {
  NodeTemplate& definition = pool.group.node_template;
  if (!group.zones.empty()) definition.zones = group.zones;
  definition.labels.overlay(group.labels);
  std::ranges::copy(group.taints, std::back_inserter(definition.taints));
  if (pool.real && definition.capacity == Resources()) {
    definition.capacity = pool.real->capacity;
    definition.reserved = pool.real->capacity - pool.real->allocatable;
  }
  for (const auto& [name, amount] : group.size.non_zero()) {
    definition.capacity.set(name, amount);
    definition.reserved.set(name, 0);
    definition.declared.set(name, 0);
    if (!pool.real) continue;
    pool.real->capacity.set(name, amount);
    pool.real->allocatable.set(name, amount);
  }
  if (!pool.real) return;
  pool.real->labels.overlay(group.labels);
  for (const Taint& taint : group.taints) {
    if (pool.real->taint(taint.key) == nullptr) pool.real->taints.push_back(taint);
  }
}

Result<> apply_group(const Located& entry, Written group, World& world) {
  const GroupId id(group.name);
  const auto [place, is_new] = world.groups.try_emplace(id);
  Machines& machines = place->second;
  Pool& pool = machines.pool;
  if (is_new) {
    if (!group.settings.contains("max")) return entry.mistake("group {} needs a max", id);
    group.settings.try_emplace("min", "0");
    pool = {.group = {.id = id, .can_stop_instances = true}, .boot_time = kBootTime};
    take_nodes(group, world.other_nodes, machines);
    if (!pool.real && !group.match.empty()) {
      return entry["match"].mistake("no Node that is in no earlier group has these labels");
    }
    if (!pool.real && (group.size.cpu == 0 || group.size.memory == 0)) {
      return entry.mistake("group {} needs cpu and memory, or Nodes that it matches", id);
    }
    if (!pool.real) {
      pool.group.node_template = {
          .capacity = {.ephemeral_storage = kDiskBytes, .pods = kMostPods},
          .labels = {{kOsLabel.str(), "linux"}, {kArchLabel.str(), "amd64"}}};
      group.nodes = group.nodes.value_or(group.values.min);
    }
  }
  define_nodes(group, pool);
  pool.boot_time = group.boot_time.value_or(pool.boot_time);
  pool.group.is_spot = group.is_spot.value_or(pool.group.is_spot);
  if (group.nodes) {
    machines.nodes.resize(std::min<std::size_t>(machines.nodes.size(), *group.nodes));
    pool.group.target = *group.nodes - static_cast<int>(machines.nodes.size());
  }
  for (auto& [at, rules] : world.rules) {
    rules.push_back({.name = group.name, .settings = group.settings});
  }
  return {};
}

}  // namespace

Result<GroupsFile> GroupsFile::parse(const std::string& file, const std::string& text) {
  const auto documents = Located::parse(file, text, Located::Scalars::kText);
  if (!documents) return std::unexpected(documents.error());
  if (documents->empty()) return invalid("{}: it is empty", file);
  if (documents->size() > 1) return (*documents)[1].mistake("expected one document, with no ---");

  const Located& root = documents->front();
  if (root.json().contains("apiVersion")) {
    return root.mistake("this is a manifest, and --groups takes the file of groups");
  }
  GroupsFile parsed{root["groups"], root["load"]};
  const auto check_version = [](const Located& version) -> Result<> {
    if (trim(text_at(version.json(), {})) == "1") return {};
    return version.mistake("this release reads only version 1");
  };
  const auto keep = [](std::string_view key, Located& into) {
    return FieldReader{key, [key, &into](const Located& items) -> Result<> {
                         into = items;
                         if (items.json().is_array() || items.json().is_null()) return {};
                         return items.mistake("{} must be a list, each item after a dash", key);
                       }};
  };
  const Result<> read = read_fields(
      root, "{groups: [...], load: [...]}",
      {{"version", check_version}, keep("groups", parsed.groups), keep("load", parsed.load)});
  if (!read) return std::unexpected(read.error());
  return parsed;
}

Result<> apply_groups(const Located& groups, World& world) {
  if (groups.json().size() > kMostGroups) return groups.mistake("more than {} groups", kMostGroups);
  std::set<std::string> names;
  std::map<std::int64_t, std::vector<std::string>> priorities;
  for (const Located& entry : groups.items()) {
    Result<Written> group = read_group(entry);
    if (!group) return std::unexpected(group.error());
    if (!names.insert(lower(group->name)).second) {
      return entry.mistake("there is a group {} already", group->name);
    }
    if (group->priority) {
      priorities[*group->priority].push_back("^" + RE2::QuoteMeta(group->name) + "$");
    }
    if (Result<> applied = apply_group(entry, *std::move(group), world); !applied) return applied;
  }
  if (priorities.empty()) return {};
  const Result<Priorities> ranks = Priorities::make(priorities);
  if (!ranks) return groups.mistake("{}", ranks.error().message);
  world.priorities = {{0s, *ranks}};
  return {};
}

}  // namespace bellows::sim::whatif
