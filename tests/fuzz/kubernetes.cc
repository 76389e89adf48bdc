// What an API server sends.

#include <protozero/pbf_writer.hpp>

#include "fit/fit.h"
#include "kube/decode/decode.h"
#include "kube/decode/kinds.h"
#include "kube/envelope.h"
#include "kube/json.h"
#include "tests/fuzz/targets.h"
#include "tests/support/builders.h"

namespace bellows::fuzz {
namespace {

bool json(const std::string& input) {
  const Result<Json> parsed = parse_json(input);
  require(!parsed || parse_json(to_text(*parsed)), "what was read can be written");
  return parsed.has_value();
}

bool yaml(const std::string& input) { return parse_yaml(input).has_value(); }

// The bytes are read as every kind, and then meet in one model, with their selectors at work.
template <Wire wire>
bool object(const std::string& input) {
  Cluster cluster;
  const NodeId node = test::add_node(cluster, test::in_zone(test::make_node("n"), "a"));
  cluster.apply(test::make_pod("neighbour", test::make_shape("web"), "n"));
  bool accepted = false;
  Shape shape;
  for (const KindInfo& info : all_kinds()) {
    Decoded decoded = decode(info.kind, wire, input);
    if (!decoded.change) break;
    accepted |= !decoded.fault;
    if (const Pod* pod = std::get_if<Pod>(&*decoded.change)) {
      require(!decoded.fault || pod->traits->is_unreadable, "a pod with a fault is marked");
      shape = pod->shape;
    }
    cluster.apply(*std::move(decoded.change));
  }
  Fit(cluster, cluster.placement()).find(shape, [&](NodeId id) { return id == node; });
  return accepted;
}

bool list(const std::string& input) {
  read_status(500, input);
  return read_list(input, [](const RawObject&) {}).has_value();
}

// Nothing unless the list is whole.
std::optional<std::vector<std::string>> listed_in_pieces(std::string_view input, std::size_t size) {
  ListReader reader;
  std::vector<std::string> objects;
  const auto keep = [&](const RawObject& object) { objects.emplace_back(object.bytes); };
  for (std::size_t at = 0; at < input.size(); at += size) {
    if (!reader.feed(input.substr(at, size), keep)) return std::nullopt;
  }
  return reader.finish() ? std::optional(objects) : std::nullopt;
}

bool streamed_list(const std::string& input) {
  const auto objects = listed_in_pieces(input, input.size());
  require(objects == listed_in_pieces(input, 1 + input.size() / 64), "cuts do not matter");
  return objects.has_value();
}

bool watch(const std::string& input) {
  const auto read_in_pieces = [&](std::size_t size) {
    WatchReader reader;
    std::vector<std::string> events;
    const auto keep = [&](const WatchEvent& event) { events.emplace_back(event.object.bytes); };
    for (std::size_t at = 0; at < input.size(); at += size) {
      if (!reader.feed(std::string_view(input).substr(at, size), keep)) break;
    }
    return events;
  };
  const std::vector<std::string> events = read_in_pieces(input.size());
  require(events == read_in_pieces(7 + input.size() / 64), "cuts do not matter");
  return !events.empty();
}

constexpr const char* kUid = "00000000-0000-4000-8000-000000000001";

std::string json_object(std::string_view rest) {
  return fmt::format(R"({{"metadata":{{"uid":"{}","name":"a","namespace":"default",)"
                     R"("resourceVersion":"7","labels":{{"app":"web"}},)"
                     R"("creationTimestamp":"2026-01-02T15:04:05Z","ownerReferences":[{{)"
                     R"("apiVersion":"apps/v1","kind":"ReplicaSet","name":"web","controller":true)"
                     R"(}}]}},{}}})",
                     kUid, rest);
}

constexpr const char* kPod = R"("spec":{"priority":5,"overhead":{"cpu":"10m"},
"containers":[{"name":"a","ports":[{"hostPort":80}],"resources":{"requests":{"cpu":"1","a.io/b":2}}}],
"initContainers":[{"restartPolicy":"Always","resources":{"requests":{"memory":"1Gi"}}}],
"tolerations":[{"key":"k","operator":"Exists","effect":"NoSchedule"}],
"volumes":[{"name":"v","persistentVolumeClaim":{"claimName":"a"}},{"name":"e","emptyDir":{}}]},
"status":{"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable"}]})";

constexpr const char* kSelectors = R"("spec":{"nodeSelector":{"kubernetes.io/hostname":"n"},
"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[
 {"matchExpressions":[{"key":"a","operator":"Gt","values":["1"]}]},
 {"matchFields":[{"key":"metadata.name","operator":"In","values":["n"]}]}]}},
 "podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"z",
  "namespaceSelector":{},"labelSelector":{"matchExpressions":[{"key":"app","operator":"Exists"}]}}]}},
"topologySpreadConstraints":[{"maxSkew":1,"minDomains":2,"topologyKey":"topology.kubernetes.io/zone",
 "whenUnsatisfiable":"DoNotSchedule","matchLabelKeys":["app"],"labelSelector":{"matchLabels":{"app":"web"}}}]})";

constexpr const char* kNode =
    R"("spec":{"providerID":"a://b","taints":[{"key":"k","effect":"NoExecute"}]},
"status":{"capacity":{"cpu":"4"},"allocatable":{"memory":"1e9"},"conditions":[{"type":"Ready","status":"True"}]})";

constexpr const char* kWorkload =
    R"("spec":{"replicas":3,"parallelism":2,"selector":{"matchLabels":{"a":"b"}},
"template":{"spec":{"containers":[{"resources":{"limits":{"cpu":"1"}}}]}}},"status":{"disruptionsAllowed":1})";

constexpr const char* kStorage =
    R"("provisioner":"d","volumeBindingMode":"WaitForFirstConsumer","capacity":"1Ti",
"spec":{"storageClassName":"a","volumeName":"a","accessModes":["ReadWriteOncePod"],"capacity":{"storage":"1Gi"},
"csi":{"driver":"d","volumeHandle":"h"},"drivers":[{"name":"d","allocatable":{"count":8}}]})";

// A protobuf message of strings and messages, by field number.
std::string message(std::initializer_list<std::pair<unsigned, std::string>> fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const auto& [number, value] : fields) writer.add_bytes(number, value);
  return bytes;
}

std::string protobuf_pod() {
  const std::string label = message({{1, "app"}, {2, "web"}});
  const std::string time = "\x08\x80\x80\x80\x80\x06";
  const std::string request = message({{1, "cpu"}, {2, message({{1, "500m"}})}});
  const std::string container = message({{1, "a"}, {8, message({{2, request}})}});
  const std::string spread =
      "\x08\x01" + message({{2, "zone"}, {3, "DoNotSchedule"}, {4, message({{1, label}})}});
  const std::string condition = message({{1, "PodScheduled"}, {2, "False"}, {5, "Unschedulable"}});
  return message(
      {{1, message({{1, "a"}, {3, "default"}, {5, kUid}, {6, "7"}, {8, time}, {11, label}})},
       {2, message({{2, container}, {7, label}, {33, spread}})},
       {3, message({{1, "Pending"}, {2, condition}})}});
}

std::string enveloped(const std::string& raw) {
  return std::string("k8s\0", 4) + message({{2, raw}});
}

std::string protobuf_frame() {
  const std::string event = message({{1, "ADDED"}, {2, message({{1, enveloped(protobuf_pod())}})}});
  const auto size = std::byteswap(static_cast<std::uint32_t>(event.size()));
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + event;
}

}  // namespace

std::vector<Target> kubernetes_targets() {
  const std::string small = json_object(R"("spec":{})");
  const std::string pods = enveloped(message({{1, message({{2, "7"}})}, {2, protobuf_pod()}}));
  return {
      {"json", json, {json_object(kPod), R"([1.5e3,null,"\u00e9\"]"])"}},
      {"yaml", yaml, {"a: &x [1, {b: ~}]\nc: *x\n? d\n: |\n  text\n"}},
      {"json-object",
       object<Wire::kJson>,
       {json_object(kPod), json_object(kSelectors), json_object(kNode), json_object(kWorkload),
        json_object(kStorage)}},
      {"protobuf-object", object<Wire::kProtobuf>, {protobuf_pod()}},
      {"list",
       list,
       {R"({"metadata":{"resourceVersion":"7","continue":"x"},"items":[)" + small + "]}", pods}},
      {"streamed-list", streamed_list, {pods}},
      {"watch",
       watch,
       {R"({"type":"ADDED","object":)" + small + "}\n" +
            R"({"type":"ERROR","object":{"code":410,"reason":"Expired"}})" + "\n",
        protobuf_frame() + protobuf_frame()}},
  };
}

}  // namespace bellows::fuzz
