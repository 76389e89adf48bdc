#include "model/volume.h"
#include "tests/fit/generator.h"

namespace bellows::test {
namespace {

constexpr const char* kEbs = "ebs.csi.aws.com";
constexpr const char* kLvm = "lvm.example.com";
constexpr const char* kWaits = "WaitForFirstConsumer";

// In each namespace.
constexpr int kBoundClaims = 8;
constexpr int kWaitingClaims = 8;

Json node_affinity(const std::string& key, const std::vector<std::string>& values) {
  Json affinity;
  affinity["required"]["nodeSelectorTerms"][0]["matchExpressions"] =
      list_of(requirement(key, "In", values));
  return affinity;
}

}  // namespace

void Generator::add_csi_node(const std::string& node) {
  Json& csi = add(Kind::kCsiNode, node, "", {});
  for (const char* driver : {kEbs, kLvm}) {
    Json entry = {{"name", driver}, {"nodeID", node}};
    if (dice_.percent(70)) entry["allocatable"]["count"] = dice_.below(5);
    csi["spec"]["drivers"].push_back(entry);
  }
  if (dice_.percent(60)) {
    csi["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"] =
        "kubernetes.io/aws-ebs,kubernetes.io/gce-pd";
  }
}

void Generator::add_storage() {
  const auto add_class = [&](const char* name, const char* provisioner, const char* mode) -> Json& {
    return add(Kind::kStorageClass, name, "",
               {{"provisioner", provisioner}, {"volumeBindingMode", mode}});
  };
  add_class("immediate", kEbs, "Immediate");
  add_class("anywhere", kEbs, kWaits);
  add_class("in-tree", "kubernetes.io/aws-ebs", kWaits);
  add_class("local", "kubernetes.io/no-provisioner", kWaits);
  add_class("lvm", kLvm, kWaits);
  add_class("zonal", kEbs, kWaits)["allowedTopologies"][0]["matchLabelExpressions"] =
      list_of({{"key", kZoneLabel.str()}, {"values", Json::array({"zone-0", "zone-1"})}});
  add(Kind::kCsiDriver, kLvm, "", {})["spec"]["storageCapacity"] = dice_.percent(85);

  for (int i = 0; i < size_.nodes / 3 + 2; ++i) {
    Json& capacity = add(Kind::kStorageCapacity, fmt::format("capacity-{}", i), kNamespaces[0],
                         {{"storageClassName", dice_.percent(90) ? "lvm" : "zonal"}});
    if (dice_.percent(90)) capacity["capacity"] = dice_.word({"1Gi", "5Gi", "50Gi"});
    if (dice_.percent(30)) capacity["maximumVolumeSize"] = dice_.word({"1Gi", "5Gi"});
    if (i == 0) capacity["nodeTopology"]["matchLabels"][kZoneLabel.str()] = zone();
    if (i > 1) capacity["nodeTopology"]["matchLabels"][kHostnameLabel.str()] = node_name();
  }

  for (int i = 0; i < size_.nodes / 2 + 2; ++i) {
    Json& volume = add_volume(fmt::format("free-{}", i), dice_.percent(80) ? "local" : "zonal");
    volume["spec"]["nodeAffinity"] =
        dice_.percent(70) ? node_affinity(kHostnameLabel.str(), {node_name(), node_name()})
                          : node_affinity(kZoneLabel.str(), {zone()});
    if (dice_.percent(90)) volume["status"]["phase"] = "Available";
    if (dice_.percent(10)) volume["spec"]["volumeMode"] = "Block";
    if (dice_.percent(50)) volume["metadata"]["labels"]["speed"] = "fast";
    if (dice_.percent(5)) volume["spec"]["volumeAttributesClassName"] = "gold";
    if (dice_.percent(5)) volume["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z";
  }

  for (const char* ns : kNamespaces) {
    for (int i = 0; i < kBoundClaims; ++i) add_bound_claim(fmt::format("bound-{}", i), ns);
    for (int i = 0; i < kWaitingClaims; ++i) add_waiting_claim(fmt::format("waiting-{}", i), ns);
  }

  for (int i = 0; i < size_.nodes / 3; ++i) {
    Json& spec = add(Kind::kVolumeAttachment, fmt::format("attachment-{}", i), "", {})["spec"];
    spec = {{"attacher", kEbs}, {"nodeName", node_name()}};
    spec["source"]["persistentVolumeName"] = dice_.numbered("red-bound-", kBoundClaims);
  }
}

Json& Generator::add_volume(const std::string& name, const std::string& storage_class) {
  Json& volume = add(Kind::kVolume, name, "", {});
  Json& spec = volume["spec"];
  spec["storageClassName"] = storage_class;
  spec["capacity"]["storage"] = dice_.word({"2Gi", "5Gi", "10Gi"});
  spec["accessModes"] = list_of("ReadWriteOnce");
  if (dice_.percent(40)) spec["accessModes"].push_back("ReadWriteMany");
  spec["csi"] = {{"driver", kEbs}, {"volumeHandle", name}};
  return volume;
}

Json& Generator::add_claim(const std::string& name, const std::string& ns,
                           const std::string& storage_class) {
  Json& claim = add(Kind::kVolumeClaim, name, ns, {});
  claim["spec"]["storageClassName"] = storage_class;
  claim["spec"]["resources"]["requests"]["storage"] = dice_.word({"1Gi", "2Gi", "5Gi", "6Gi"});
  claim["spec"]["accessModes"] = list_of(dice_.percent(80) ? "ReadWriteOnce" : "ReadWriteMany");
  return claim;
}

void Generator::add_bound_claim(const std::string& name, const std::string& ns) {
  const std::string volume_name = ns + "-" + name;
  Json& claim = add_claim(name, ns, "anywhere");
  claim["spec"]["volumeName"] = volume_name;
  if (dice_.percent(96))
    claim["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] = "yes";
  if (dice_.percent(12)) claim["spec"]["accessModes"] = list_of("ReadWriteOncePod");
  if (dice_.percent(3)) claim["status"]["phase"] = "Lost";
  if (dice_.percent(3)) claim["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z";
  if (dice_.percent(3)) return;

  Json& volume = add_volume(volume_name, "anywhere");
  Json& spec = volume["spec"];
  spec["claimRef"] = {{"namespace", ns}, {"name", name}};
  const auto zone_key = [&] { return (dice_.percent(60) ? kZoneLabel : kBetaZoneLabel).str(); };
  if (dice_.percent(40)) spec["nodeAffinity"] = node_affinity(zone_key(), {zone(), zone()});
  if (dice_.percent(35)) {
    const std::string first = zone();
    const std::string zones = dice_.percent(50) ? first : first + "__" + zone();
    volume["metadata"]["labels"][zone_key()] = zones;
  }
  if (dice_.percent(10)) volume["metadata"]["labels"][kBetaRegionLabel.str()] = "region-0";
  if (dice_.percent(30)) {
    spec.erase("csi");
    if (dice_.percent(70)) {
      spec["awsElasticBlockStore"]["volumeID"] = "vol-" + volume_name;
    } else {
      spec["nfs"] = {{"server", "files"}, {"path", "/"}};
    }
  }
}

void Generator::add_waiting_claim(const std::string& name, const std::string& ns) {
  const std::string storage_class =
      dice_.percent(8) ? dice_.word({"immediate", "unknown", ""})
                       : dice_.word({"anywhere", "in-tree", "local", "local", "lvm", "zonal"});
  Json& claim = add_claim(name, ns, storage_class);
  if (dice_.percent(10)) claim["spec"]["volumeMode"] = "Block";
  if (dice_.percent(20)) claim["spec"]["selector"]["matchLabels"]["speed"] = "fast";
  if (dice_.percent(8)) {
    claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"] = node_name();
  }
  if (dice_.percent(12)) {
    Json& spec = add_volume(ns + "-" + name, storage_class)["spec"];
    spec["claimRef"] = {{"namespace", ns}, {"name", name}};
    if (dice_.percent(20)) spec["claimRef"]["uid"] = Uid{7, 7}.text();
    spec["nodeAffinity"] = node_affinity(kZoneLabel.str(), {zone()});
  }
}

Json Generator::inline_disk() {
  const std::string id = dice_.numbered("disk-", 2);
  const bool read_only = dice_.percent(50);
  switch (dice_.below(4)) {
    case 0:
      return {{"awsElasticBlockStore", {{"volumeID", "vol-" + id}, {"readOnly", read_only}}}};
    case 1:
      return {{"gcePersistentDisk", {{"pdName", id}, {"readOnly", read_only}}}};
    case 2:
      return {{"iscsi",
               {{"targetPortal", "portal"},
                {"iqn", "iqn.2020-01.com.example:" + id},
                {"lun", 0},
                {"readOnly", read_only}}}};
    default:
      return {{"rbd",
               {{"monitors", Json::array({dice_.numbered("m", 3), dice_.numbered("m", 3)})},
                {"image", id},
                {"readOnly", read_only}}}};
  }
}

Json Generator::pod_volume(const std::string& name, bool running) {
  Json volume;
  const int kind = dice_.below(100);
  if (kind < 25) {
    volume = inline_disk();
  } else if (kind < 35) {
    Json& spec = volume["ephemeral"]["volumeClaimTemplate"]["spec"];
    spec["accessModes"] = list_of("ReadWriteOnce");
    spec["resources"]["requests"]["storage"] = "1Gi";
  } else if (kind < 37) {
    volume["persistentVolumeClaim"]["claimName"] = "missing";
  } else if (kind < 65 || running) {
    volume["persistentVolumeClaim"]["claimName"] = dice_.numbered("bound-", kBoundClaims);
  } else {
    // One third of the claims for each of a pod's volumes, so that it names none twice.
    const int third = name.back() - '0';
    volume["persistentVolumeClaim"]["claimName"] =
        fmt::format("waiting-{}", 3 * dice_.below(third == 2 ? 2 : 3) + third);
  }
  volume["name"] = name;
  return volume;
}

void Generator::add_own_claims(const Json& pod) {
  const Json& metadata = pod["metadata"];
  const bool running = pod["spec"].contains("nodeName");
  for (const Json& volume : items_at(pod, {"spec", "volumes"})) {
    if (!volume.contains("ephemeral") || dice_.percent(10)) continue;
    Json& claim =
        add_claim(fmt::format("{}-{}", text_at(metadata, {"name"}), text_at(volume, {"name"})),
                  metadata["namespace"], dice_.word({"anywhere", "in-tree", "lvm"}));
    if (!running && dice_.percent(10)) continue;
    claim["metadata"]["ownerReferences"] = list_of({{"apiVersion", "v1"},
                                                    {"kind", "Pod"},
                                                    {"name", metadata["name"]},
                                                    {"uid", metadata["uid"]},
                                                    {"controller", true}});
  }
}

}  // namespace bellows::test
