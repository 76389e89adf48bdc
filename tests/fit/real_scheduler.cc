#include "tests/fit/real_scheduler.h"

#include "kube/client.h"
#include "kube/decode/decode.h"

namespace bellows::test {
namespace {

using playground::give_up;
using playground::must;

constexpr const char* kWaitingPods = "/api/v1/pods?fieldSelector=spec.nodeName%3D";

std::string mark_of(std::string_view node) { return fmt::format("<{} fits>", node); }

emulation::Reply turn_down_all(const emulation::Request& request) {
  const Json asked = Json::parse(request.body);
  Json answer = {{"NodeNames", Json::array()}};
  for (const Json& node : items_at(asked, {"NodeNames"})) {
    answer["FailedNodes"][node.get<std::string>()] = mark_of(node.get<std::string>());
  }
  return {.body = to_text(answer)};
}

std::string_view verdict_on(const Json& pod) {
  for (const Json& condition : items_at(pod, {"status", "conditions"})) {
    if (text_at(condition, {"type"}) == "PodScheduled") return text_at(condition, {"message"});
  }
  return {};
}

bool is_held(const Generated& object) {
  return playground::is_deleting(object.json) && object.kind != Kind::kPod;
}

}  // namespace

bool Hearing::Verdict::admits(const NodeName& node) const {
  return message.contains(mark_of(node.str()));
}

RealScheduler::RealScheduler()
    : plane_({.scheduler = false, .controllers = {}}), extender_(turn_down_all) {
  Json config = Json::parse(R"({
      "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
      "leaderElection": {"leaderElect": false}, "percentageOfNodesToScore": 100,
      "clientConnection": {"qps": 1000, "burst": 2000},
      "profiles": [{"plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
      "extenders": [{"filterVerb": "filter", "nodeCacheCapable": true, "httpTimeout": "2m"}]})");
  config["clientConnection"]["kubeconfig"] = plane_.kubeconfig();
  config["extenders"][0]["urlPrefix"] = extender_.url();
  config_ = plane_.folder().write("comparison.json", to_text(config));
  plane_.api().apply(sandbox_class());
}

Hearing RealScheduler::hear(const std::vector<Generated>& cluster) {
  create(cluster);
  Hearing hearing{.objects = read_back()};
  {
    // A new scheduler has seen every object before it looks at the first pod.
    playground::Process scheduler({playground::find_tool("kube-scheduler"),
                                   {"--config=" + config_.string(), "--secure-port=0"}});
    for (const Json& pod : plane_.api().list(kWaitingPods)) {
      Hearing::Verdict& verdict = hearing.waiting[playground::uid_of(pod)];
      const auto heard = [&] {
        verdict.pod = plane_.api().get(plane_.api().path_of(
            {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", pod["metadata"]}}));
        verdict.message = verdict_on(verdict.pod);
        return !verdict.message.empty();
      };
      if (!playground::wait_until(heard)) give_up("no verdict came\n{}", scheduler.tail(20));
    }
  }
  clear(cluster);
  return hearing;
}

void RealScheduler::create(const std::vector<Generated>& cluster) {
  playground::Api& api = plane_.api();
  std::map<Json, Json> real_uids;
  for (const Generated& object : cluster) {
    Json json = object.json;
    Json& metadata = json["metadata"];
    metadata.erase("uid");
    metadata.erase("deletionTimestamp");
    if (is_held(object)) metadata["finalizers"] = list_of("example.com/hold");
    if (metadata.contains("ownerReferences")) {
      Json& owner = metadata["ownerReferences"][0]["uid"];
      owner = real_uids.at(owner);
    }

    const std::string path = api.path_of(json);
    const Json stored = object.kind == Kind::kNamespace
                            ? api.apply(json)
                            : api.post(path.substr(0, path.rfind('/')), json);
    real_uids[object.json["metadata"]["uid"]] = stored["metadata"]["uid"];
    if (json.contains("status") && object.kind != Kind::kNode) {
      api.patch(path + "/status", {{"status", json["status"]}});
    }
    // With no kubelet, a pod stays for good.
    if (playground::is_deleting(object.json)) must(api.request("DELETE", path));
  }
}

std::vector<Change> RealScheduler::read_back() {
  EventLoop loop;
  HttpClient http(loop);
  const auto client = must(KubeClient::connect(http, {.kubeconfig = plane_.kubeconfig()}));
  std::vector<Change> objects;
  for (const KindInfo& info : all_kinds()) {
    std::vector<std::string> messages;
    const ApiResource resource{std::string(info.group), "v1", std::string(info.resource)};
    must(loop.run(
        client->list({.resource = resource, .wire = Wire::kProtobuf},
                     [&](const RawObject& object) { messages.emplace_back(object.bytes); })));
    for (const std::string& message : messages) {
      Decoded decoded = decode(info.kind, Wire::kProtobuf, message);
      if (decoded.fault) give_up("{}", decoded.fault->message);
      objects.push_back(*std::move(decoded.change));
    }
  }
  return objects;
}

void RealScheduler::clear(const std::vector<Generated>& cluster) {
  for (const Generated& object : cluster) {
    if (!is_held(object)) continue;
    plane_.api().patch(plane_.api().path_of(object.json),
                       {{"metadata", {{"finalizers", nullptr}}}});
  }
  plane_.clear();
}

}  // namespace bellows::test
