#include "playground/capi/cluster_api.h"

#include <mutex>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "net/encoding.h"
#include "playground/capi/controllers.h"
#include "playground/capi/definitions.h"

namespace bellows::playground {

struct ClusterApi::State {
  Api& api;
  std::string version;
  std::map<std::string, std::string> plurals;  // By group.

  std::mutex mutex;
  std::map<std::string, std::vector<int>> sizes;
  std::optional<Controllers> controllers;

  void change(const std::string& name, std::function<void(Controllers::Group&)> edit) {
    controllers->stand_in.tell(
        [this, name, edit = std::move(edit)] { edit(controllers->groups[name]); });
  }

  void record_size(const Json& object) {
    if (text_at(object, {"metadata", "labels", kGroupLabel}) != name_of(object)) return;
    const std::scoped_lock lock(mutex);
    std::vector<int>& seen = sizes[name_of(object)];
    const int size = count_at(object, {"spec", "replicas"});
    if (seen.empty() || seen.back() != size) seen.push_back(size);
  }
};

ClusterApi::ClusterApi(ControlPlane& management, Kubelets& kubelets,
                       const ClusterApiOptions& options)
    : state_(new State{management.api(), options.version}) {
  install_definitions(state_->api, options);
  state_->api.apply(cluster_object(options.version));
  state_->controllers.emplace(management.kubeconfig(), kubelets, options.version,
                              std::bind_front(&State::record_size, state_.get()));
}

ClusterApi::~ClusterApi() {
  for (const auto& [name, plural] : state_->plurals) {
    state_->change(name, [](Controllers::Group& group) { group.ending = true; });
  }
  const auto is_empty = [&](const char* plural) {
    const Result<Json> list = state_->api.request(
        "GET", collection(plural) + "?labelSelector=" + url_escape(kGroupLabel));
    return !list || items_at(*list, {"items"}).empty();
  };
  const std::array plurals = {"machinedeployments", "machinesets", "machinepools", "machines"};
  if (!wait_until([&] { return std::ranges::all_of(plurals, is_empty); })) {
    spdlog::warn("the playground's Machines do not go away");
  }
}

void ClusterApi::add(const MachineGroup& group) {
  state_->plurals[group.name] = lower(group.kind) + "s";
  state_->change(group.name, [group](Controllers::Group& known) { known.definition = group; });
  state_->api.apply(infrastructure_object(group, state_->version));
  state_->api.apply(group_object(group, state_->version));
  if (!wait_until([&] { return !sizes(group.name).empty(); })) {
    give_up("the stand-in controllers do not see {}", group.name);
  }
}

void ClusterApi::remove(const std::string& group) {
  state_->change(group, [](Controllers::Group& known) { known.ending = true; });
  const MachineGroup named{.name = group};
  state_->api.remove(state_->api.path_of(infrastructure_object(named, state_->version)));
}

void ClusterApi::set_boot(const std::string& group, Boot boot) {
  state_->change(group, [boot](Controllers::Group& known) { known.definition.boot = boot; });
}

std::string ClusterApi::path(const std::string& group) const {
  return collection(state_->plurals.at(group)) + "/" + group;
}

std::string ClusterApi::collection(std::string_view plural) const {
  return fmt::format("/apis/{}/{}/namespaces/default/{}", kCapi, state_->version, plural);
}

int ClusterApi::replicas(const std::string& group) {
  return count_at(state_->api.get(path(group)), {"spec", "replicas"});
}

void ClusterApi::resize(const std::string& group, int replicas) {
  state_->api.patch(path(group), {{"spec", {{"replicas", replicas}}}});
}

void ClusterApi::annotate(const std::string& group, const std::string& key,
                          const Json& value_or_null) {
  state_->api.patch(path(group), {{"metadata", {{"annotations", {{key, value_or_null}}}}}});
}

std::vector<Json> ClusterApi::machines(const std::string& group) {
  return state_->api.list(collection("machines") +
                          "?labelSelector=" + url_escape(kGroupLabel + ("=" + group)));
}

std::vector<int> ClusterApi::sizes(const std::string& group) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->sizes[group];
}

void ClusterApi::begin_rollout(const std::string& group) {
  const std::string sets =
      collection("machinesets") + "?labelSelector=" + url_escape(kGroupLabel + ("=" + group));
  const std::size_t before = state_->api.list(sets).size();
  state_->change(group, [](Controllers::Group& known) {
    ++known.revision;
    known.keeps_old_machines = true;
  });
  if (!wait_until([&] { return state_->api.list(sets).size() > before; })) {
    give_up("the rollout of {} does not begin", group);
  }
}

void ClusterApi::finish_rollout(const std::string& group) {
  state_->change(group, [](Controllers::Group& known) { known.keeps_old_machines = false; });
}

}  // namespace bellows::playground
