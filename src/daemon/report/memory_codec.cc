#include "daemon/report/memory_codec.h"

#include <stdexcept>

#include <nlohmann/json.hpp>

namespace bellows {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr int kMaxDepth = 16;

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json encode(Instant instant) { return format_time(instant); }

Json encode(const Resources& resources) {
  Json json = Json::object();
  for (const auto& [name, amount] : resources.non_zero()) json[name.str()] = amount;
  return json;
}

Json encode(const LearnedNode& node) {
  Json json{{"machineType", node.machine_type},
            {"capacity", encode(node.capacity)},
            {"allocatable", encode(node.allocatable)},
            {"staticPods", encode(node.static_pods)},
            {"at", encode(node.at)}};
  for (const auto& [key, value] : node.labels) json["labels"][key.str()] = value.str();
  for (const auto& [driver, count] : node.attach_limits) json["attachLimits"][driver.str()] = count;
  if (!node.sole_witness.empty()) json["soleWitness"] = node.sole_witness.str();
  for (const Symbol& feature : node.features) json["features"].push_back(feature.str());
  for (const Taint& taint : node.taints) {
    json["taints"].push_back({{"key", taint.key.str()},
                              {"value", taint.value.str()},
                              {"effect", effect_name(taint.effect)}});
  }
  return json;
}

Json encode(const Backoff& backoff) {
  return {{"failedAt", encode(backoff.failed_at)},
          {"length", format_duration(backoff.length)},
          {"code", backoff.code},
          {"message", backoff.message.substr(0, 500)}};
}

// Without the learned node, which is added if there is room.
Json encode(const GroupMemory& group) {
  Json json = Json::object();
  if (group.backoff) json["backoff"] = encode(*group.backoff);
  if (group.grown_at) json["grownAt"] = encode(*group.grown_at);
  if (group.emptied_at) json["emptiedAt"] = encode(*group.emptied_at);
  if (group.legacy.redefined_at) json["redefinedAt"] = encode(*group.legacy.redefined_at);
  for (const Symbol& key : group.legacy.declared) json["declared"].push_back(key.str());
  for (const InstanceId& id : group.parked) json["parked"].push_back(id.str());
  for (const Addition& addition : group.additions) {
    json["additions"].push_back({{"at", encode(addition.at)}, {"nodes", addition.nodes}});
  }
  return json;
}

// The readers below throw, as nlohmann's accessors do; decode_memory catches for all of them.

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::invalid_argument(result.error().message);
  return *std::move(result);
}

Instant decode_instant(const Json& json) { return must(parse_time(json.get<std::string>())); }

Symbol decode_symbol(const Json& json) { return Symbol(json.get<std::string>()); }

std::int64_t decode_amount(const Json& json) {
  if (!json.is_number_integer() || json.get<std::int64_t>() < 0) {
    throw std::invalid_argument("an amount is not a whole number of 0 or more");
  }
  return json.get<std::int64_t>();
}

Json::object_t members(const Json& parent, const char* key) {
  return parent.value(key, Json::object_t());
}

Resources decode_resources(const Json& parent, const char* key) {
  Resources resources;
  for (const auto& [name, amount] : members(parent, key)) {
    resources.set(Symbol(name), decode_amount(amount));
  }
  return resources;
}

LearnedNode decode_node(const Json& json) {
  LearnedNode node{.machine_type = json.at("machineType").get<std::string>(),
                   .capacity = decode_resources(json, "capacity"),
                   .allocatable = decode_resources(json, "allocatable"),
                   .static_pods = decode_resources(json, "staticPods"),
                   .at = decode_instant(json.at("at")),
                   .sole_witness = NodeName(json.value("soleWitness", ""))};
  for (const auto& [key, value] : members(json, "labels")) {
    node.labels.set(Symbol(key), decode_symbol(value));
  }
  for (const auto& [driver, count] : members(json, "attachLimits")) {
    node.attach_limits[Symbol(driver)] = static_cast<int>(decode_amount(count));
  }
  for (const Json& feature : json.value("features", Json::array_t())) {
    node.features.push_back(decode_symbol(feature));
  }
  for (const Json& taint : json.value("taints", Json::array_t())) {
    const auto effect = parse_effect(taint.at("effect").get<std::string>());
    if (!effect) throw std::invalid_argument("a taint has an unknown effect");
    node.taints.push_back(
        {decode_symbol(taint.at("key")), decode_symbol(taint.at("value")), *effect});
  }
  return node;
}

GroupMemory decode_group(const Json& json) {
  GroupMemory group;
  if (json.contains("learned")) group.learned = decode_node(json["learned"]);
  if (json.contains("backoff")) {
    const Json& backoff = json["backoff"];
    group.backoff = {.failed_at = decode_instant(backoff.at("failedAt")),
                     .length = must(parse_duration(backoff.at("length").get<std::string>())),
                     .code = backoff.at("code").get<std::string>(),
                     .message = backoff.at("message").get<std::string>()};
  }
  if (json.contains("grownAt")) group.grown_at = decode_instant(json["grownAt"]);
  if (json.contains("emptiedAt")) group.emptied_at = decode_instant(json["emptiedAt"]);
  if (json.contains("redefinedAt")) group.legacy.redefined_at = decode_instant(json["redefinedAt"]);
  for (const Json& key : json.value("declared", Json::array_t())) {
    group.legacy.declared.insert(decode_symbol(key));
  }
  for (const Json& id : json.value("parked", Json::array_t())) {
    group.parked.emplace(decode_symbol(id));
  }
  for (const Json& addition : json.value("additions", Json::array_t())) {
    group.additions.push_back(
        {decode_instant(addition.at("at")), static_cast<int>(decode_amount(addition.at("nodes")))});
  }
  return group;
}

}  // namespace

std::string encode_memory(const Memory& memory, std::size_t max_bytes) {
  Json json{{"version", kVersion},
            {"savedAt", encode(memory.saved_at)},
            {"groups", Json::object()},
            {"unneededSince", Json::object()}};
  std::size_t bytes = dump(json).size();
  const auto keep = [&](Json& parent, const std::string& key, Json value) {
    const std::size_t more = dump(key).size() + dump(value).size() + 2;
    if (bytes + more > max_bytes) return;
    bytes += more;
    parent[key] = std::move(value);
  };

  Json& groups = json["groups"];
  for (const auto& [id, group] : memory.groups) keep(groups, id.str(), encode(group));
  // A group at zero cannot show its node again; an idle node only waits once more.
  for (const auto& [id, group] : memory.groups) {
    if (group.learned && groups.contains(id.str())) {
      keep(groups[id.str()], "learned", encode(*group.learned));
    }
  }
  for (const auto& [node, since] : memory.unneeded_since) {
    keep(json["unneededSince"], node.str(), encode(since));
  }
  const auto keep_times = [&](const std::string& key, const auto& times) {
    if (!times.empty()) keep(json, key, Json::object());
    if (!json.contains(key)) return;
    for (const auto& [name, time] : times) {
      keep(json[key], fmt::format("{}", name), encode(time));
    }
  };
  keep_times("moveAnnouncedAt", memory.moves.announced);
  keep_times("allowanceWholeAt", memory.moves.allowances);
  return dump(json);
}

Result<Memory> decode_memory(std::string_view text) try {
  const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    return depth <= kMaxDepth ? true : throw std::invalid_argument("it is nested too deeply");
  });
  if (json.at("version") != kVersion) {
    return invalid("the stored memory has version {}, and this release reads version {}",
                   dump(json["version"]).substr(0, 20), kVersion);
  }
  Memory memory{.saved_at = decode_instant(json.at("savedAt"))};
  for (const auto& [id, group] : members(json, "groups")) {
    memory.groups[GroupId(id)] = decode_group(group);
  }
  for (const auto& [node, since] : members(json, "unneededSince")) {
    memory.unneeded_since[NodeName(node)] = decode_instant(since);
  }
  for (const auto& [node, at] : members(json, "moveAnnouncedAt")) {
    memory.moves.announced[NodeName(node)] = decode_instant(at);
  }
  for (const auto& [workload, at] : members(json, "allowanceWholeAt")) {
    memory.moves.allowances[workload] = decode_instant(at);
  }
  return memory;
} catch (const std::exception& error) {
  return invalid("the stored memory is damaged: {:.200}", error.what());
}

}  // namespace bellows
