#include "cloud/clusterapi/objects.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "kube/decode/common.h"

namespace bellows::clusterapi {
namespace {

constexpr std::string_view kMarkPrefix = "bellows/v1 ";

GroupId make_id(GroupKind kind, const Symbol& ns, std::string_view name) {
  return GroupId(fmt::format("{}/{}/{}", kind.name, ns, name));
}

GroupId find_owner(const Reader& metadata, GroupKind kind) {
  GroupId found;
  metadata.each("ownerReferences", [&](const Reader& owner) {
    if (owner.text("kind") != kind.name) return;
    found = make_id(kind, metadata.symbol(kNamespace), owner.text("name"));
  });
  return found;
}

std::optional<std::string_view> find_pair(const Reader& parent, Field map, std::string_view key) {
  const Reader pairs = parent.child(map);
  return pairs.has({0, key}) ? std::optional(pairs.text({0, key})) : std::nullopt;
}

struct Condition {
  std::string_view status;
  std::string_view reason;
  std::string_view message;
};

// v1beta1 keeps the newer conditions apart from its own.
Condition find_condition(const Reader& status, std::string_view type) {
  Condition found;
  const auto visit = [&](const Reader& each) {
    if (each.text("type") != type) return;
    found = {each.text("status"), each.text("reason"), each.text("message")};
  };
  status.each("conditions", visit);
  status.child("v1beta2").each("conditions", visit);
  return found;
}

// Infrastructure providers pass on their cloud's own words.
ErrorKind classify(std::string_view reason, std::string_view message) {
  static constexpr auto kOutOfStock = std::to_array<std::string_view>(
      {"insufficientinstancecapacity", "insufficientcapacity", "insufficientresources",
       "resourcepoolexhausted", "allocationfailed", "skunotavailable", "outofstock", "stockout",
       "outofcapacity", "outofhostcapacity", "novalidhost"});
  static constexpr auto kQuota = std::to_array<std::string_view>(
      {"quota", "vcpulimitexceeded", "instancelimitexceeded", "instancecountexceeded"});
  std::string words = lower(fmt::format("{}.{}", reason, message));
  std::erase_if(words, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  const auto is_said = [&](std::string_view phrase) { return words.contains(phrase); };
  if (is_said("ratelimit")) return ErrorKind::kUnavailable;  // Some clouds call that a quota too.
  if (std::ranges::any_of(kQuota, is_said)) return ErrorKind::kQuota;
  return std::ranges::any_of(kOutOfStock, is_said) ? ErrorKind::kOutOfStock
                                                   : ErrorKind::kUnavailable;
}

Error make_failure(std::string_view reason, std::string_view message) {
  constexpr std::size_t kLongestMessage = 1000;
  if (reason.empty()) reason = "ProvisioningFailed";
  return {.kind = classify(reason, message),
          .message = std::string(message.empty() ? reason : message.substr(0, kLongestMessage)),
          .code = std::string(reason)};
}

std::optional<Error> read_failure(const Reader& status, bool has_vm) {
  for (const Reader& place : {status, status.child("deprecated").child("v1beta1")}) {
    const std::string_view reason = place.text("failureReason");
    const std::string_view message = place.text("failureMessage");
    if (!reason.empty() || !message.empty()) return make_failure(reason, message);
  }
  const Condition infrastructure = find_condition(status, "InfrastructureReady");
  if (infrastructure.status != "False") {
    return status.text("phase") == "Failed" ? std::optional(make_failure("", "")) : std::nullopt;
  }
  // v1beta2 has no terminal failures. Most troubles pass, but a cloud that has said no will not
  // change its mind while pods wait.
  Error error = make_failure(infrastructure.reason, infrastructure.message);
  const bool is_refused = !has_vm && error.kind != ErrorKind::kUnavailable;
  return is_refused || status.text("phase") == "Failed" ? std::optional(error) : std::nullopt;
}

std::string read_machine_selector(const Reader& spec, const Scalable& group) {
  if (group.kind == kMachinePool) {
    // A longer name is hashed in the label.
    return is_label_value(group.ref.name) ? "cluster.x-k8s.io/pool-name=" + group.ref.name : "";
  }
  std::string selector;
  spec.child("selector")
      .each_pair("matchLabels", [&](std::string_view key, std::string_view value) {
        selector += fmt::format("{}{}={}", selector.empty() ? "" : ",", key, value);
      });
  return selector;
}

void read_machine_template(const Reader& spec, Scalable& group) {
  const Reader machine = spec.child("template");
  const Reader machine_spec = machine.child(kSpec);
  group.machine_labels = read_labels(machine.child(kMetadata), kLabels);
  group.taints = read_taints(machine_spec, "taints");
  group.failure_domains = read_symbols(spec, "failureDomains");
  if (const Symbol domain = machine_spec.symbol("failureDomain");
      group.failure_domains.empty() && !domain.empty()) {
    group.failure_domains = {domain};
  }

  const Reader reference = machine_spec.child("infrastructureRef");
  group.infrastructure_name = reference.text("name");
  group.infrastructure_kind = {.group = reference.symbol("apiGroup"),
                               .name = reference.symbol("kind")};
  if (const auto parts = split(reference.text("apiVersion"), '/'); parts.size() == 2) {
    group.infrastructure_kind.group = Symbol(parts[0]);
    group.infrastructure_kind.version = Symbol(parts[1]);
  }
}

std::string why_frozen(const Reader& object, const Scalable& group) {
  const Reader metadata = object.child(kMetadata);
  if (metadata.has(kDeletionTimestamp)) return "it is being deleted";
  if (find_pair(metadata, kAnnotations, "cluster.x-k8s.io/paused")) {
    return "it is paused by the annotation cluster.x-k8s.io/paused";
  }
  if (find_condition(object.child(kStatus), "Paused").status == "True") {
    return "Cluster API reports it as paused";
  }
  return group.replicas ? "" : "it has no spec.replicas";
}

}  // namespace

Version parse_version(std::string_view text) {
  return static_cast<Version>(parse_integer(text).value_or(0));
}

const std::string* Scalable::tag(const std::string& key) const {
  const auto found = tags.find(key);
  return found == tags.end() ? nullptr : &found->second;
}

std::string our_mark(Instant now) { return fmt::format("{}{}", kMarkPrefix, format_time(now)); }

std::optional<Instant> time_of_our_mark(std::string_view value) {
  if (!value.starts_with(kMarkPrefix)) return std::nullopt;
  return parse_time(value.substr(kMarkPrefix.size())).value_or(Instant());
}

Scalable read_scalable(std::string_view json, GroupKind kind, const Api& api) {
  Scalable group{.kind = kind};
  const Result<> outcome = Reader::read(Wire::kJson, json, [&](const Reader& object) {
    const Reader metadata = object.child(kMetadata);
    const Reader spec = object.child(kSpec);
    const Reader status = object.child(kStatus);
    group.ref = read_ref(metadata);
    group.id = make_id(kind, group.ref.ns, group.ref.name);
    group.version = parse_version(metadata.text(kResourceVersion));
    group.replicas = spec.int32("replicas");

    if (kind == kMachineSet) group.deployment = find_owner(metadata, kMachineDeployment);
    if (!group.deployment.empty()) {
      constexpr std::string_view kRevision = "machinedeployment.clusters.x-k8s.io/revision";
      const auto revision =
          parse_integer(find_pair(metadata, kAnnotations, kRevision).value_or("0"));
      if (revision) group.revision = *revision;
      group.machine_count = status.int32("replicas").value_or(0);
      return;
    }

    group.labels = read_labels(metadata, kLabels);
    for (const Field map : {kLabels, kAnnotations}) {
      metadata.each_pair(map, [&](std::string_view key, std::string_view value) {
        // These two hold a copy of the whole object.
        if (key.ends_with("/last-applied-configuration") || key.ends_with("/conversion-data"))
          return;
        group.tags[std::string(key)] = value;
      });
    }
    group.cluster = spec.symbol("clusterName");
    if (group.cluster.empty()) group.cluster = group.labels.get(Symbol(api.key("cluster-name")));
    group.machine_selector = read_machine_selector(spec, group);
    group.why_frozen = why_frozen(object, group);
    group.is_rolling_out = find_condition(status, "RollingOut").status == "True";
    spec.each_text("providerIDList", [&](std::string_view id) {
      group.provider_ids.push_back(canonical_provider_id(id));
    });
    read_machine_template(spec, group);
  });
  if (!outcome) group.why_frozen = fmt::format("it cannot be read: {}", outcome.error().message);
  return group;
}

Machine read_machine(std::string_view json, const Api& api) {
  Machine machine;
  // A field of the wrong type reads as absent, and the Machine still counts.
  std::ignore = Reader::read(Wire::kJson, json, [&](const Reader& object) {
    const Reader metadata = object.child(kMetadata);
    const Reader status = object.child(kStatus);
    machine.uid = read_ref(metadata).uid;
    machine.version = parse_version(metadata.text(kResourceVersion));
    machine.owner = find_owner(metadata, kMachineSet);
    if (machine.owner.empty()) machine.owner = find_owner(metadata, kMachinePool);
    if (const auto mark = find_pair(metadata, kAnnotations, api.mark_key())) {
      const std::optional<Instant> when = time_of_our_mark(*mark);
      machine.mark = when ? Mark::kOurs : Mark::kForeign;
      machine.marked = when.value_or(Instant());
    }

    Instance& instance = machine.instance;
    instance.id = InstanceId(metadata.text(kName));
    instance.provider_id = canonical_provider_id(object.child(kSpec).text("providerID"));
    instance.node = NodeName(status.child("nodeRef").text("name"));
    instance.has_joined = !instance.node.empty();
    if (metadata.has(kDeletionTimestamp)) {
      instance.state = InstanceState::kDeleting;
    } else if (!instance.has_joined) {
      // Once it has joined, its Node tells how it fares.
      instance.failure = read_failure(status, !instance.provider_id.empty());
      instance.state = instance.failure ? InstanceState::kFailed : InstanceState::kCreating;
    }
  });
  return machine;
}

ClusterObject read_cluster(std::string_view json) {
  ClusterObject cluster;
  const Result<> outcome = Reader::read(Wire::kJson, json, [&](const Reader& object) {
    const Reader metadata = object.child(kMetadata);
    cluster = {.ref = read_ref(metadata),
               .version = parse_version(metadata.text(kResourceVersion)),
               .is_paused = object.child(kSpec).flag("paused")};
  });
  if (!outcome) cluster.is_paused = true;
  return cluster;
}

Infrastructure read_infrastructure(std::string_view json) {
  Infrastructure infrastructure;
  const Result<> outcome = Reader::read(Wire::kJson, json, [&](const Reader& object) {
    const Reader status = object.child(kStatus);
    infrastructure.ref = read_ref(object.child(kMetadata));
    infrastructure.capacity = read_resources(status, "capacity");
    const auto copy = [&](Field field, const Symbol& label) {
      const Symbol value = status.child("nodeInfo").symbol(field);
      if (!value.empty()) infrastructure.labels.set(label, value);
    };
    copy("architecture", kArchLabel);
    copy("operatingSystem", kOsLabel);
  });
  if (!outcome) infrastructure.problem = outcome.error().message;
  return infrastructure;
}

ProviderId canonical_provider_id(std::string_view id) {
  // Azure's IDs come in any letter case.
  if (id.starts_with("azure://")) return ProviderId(lower(id));
  // A zone or region may be left out before an ID that is unique by itself. A mere name is not.
  const std::string_view last = id.substr(id.rfind('/') + 1);
  if (const Result<Uid> uuid = Uid::parse(last)) return ProviderId(uuid->text());
  return ProviderId(id.starts_with("aws://") && last.starts_with("i-") ? last : id);
}

}  // namespace bellows::clusterapi
