#include "playground/capi/controllers.h"

#include "playground/capi/definitions.h"

namespace bellows::playground {
namespace {

constexpr Duration kNodePoll = 30ms;

int replicas_of(const Json& object) { return count_at(object, {"spec", "replicas"}); }
Json with_replicas(int replicas) { return {{"spec", {{"replicas", replicas}}}}; }
bool has_node(const Json& machine) { return !value_at(machine, {"status", "nodeRef"}).is_null(); }

bool is_annotated(const Json& object, const std::string& name) {
  return !value_at(object, {"metadata", "annotations", kCapi + "/" + name}).is_null();
}

std::vector<const Json*> owned_by(const Mirror& mirror, const Json& owner) {
  std::vector<const Json*> owned;
  for (const auto& [key, object] : mirror.objects()) {
    for (const Json& reference : items_at(object, {"metadata", "ownerReferences"})) {
      if (reference["uid"] == owner["metadata"]["uid"]) owned.push_back(&object);
    }
  }
  return owned;
}

// Lower goes first. Ties go by name, which is by age.
int victim_rank(const Json* machine) {
  if (is_deleting(*machine)) return 0;
  if (is_annotated(*machine, "delete-machine")) return 1;
  return has_node(*machine) ? 3 : 2;
}

std::string next_name(Controllers::Group& group) {
  return fmt::format("{}-{:03}", group.definition.name, ++group.machines_made);
}

}  // namespace

Controllers::Controllers(const Path& kubeconfig, Kubelets& kubelets, std::string version,
                         const Mirror::Observer& group_seen)
    : stand_in(kubeconfig), kubelets_(kubelets), version_(std::move(version)) {
  for (Mirror* mirror : {&deployments_, &sets_, &pools_}) mirror->observer = group_seen;
  stand_in.start([this] { plan(); });
}

Mirror& Controllers::mirror_of(const std::string& plural) {
  return stand_in.mirror({.resource = {kCapi, version_, plural}, .ns = "default"});
}

void Controllers::plan() {
  const auto each = [&](Mirror& mirror, const std::function<void(Group&, const Json&)>& visit) {
    for (const auto& [key, object] : mirror.objects()) {
      const auto group = groups.find(text_at(object, {"metadata", "labels", kGroupLabel}));
      if (group == groups.end()) continue;
      if (group->second.ending && !is_deleting(object)) {
        stand_in.remove(mirror, object);
      } else {
        visit(group->second, object);
      }
    }
  };
  each(deployments_, std::bind_front(&Controllers::plan_deployment, this));
  each(sets_, [&](Group& group, const Json& set) { plan_machines(group, sets_, set); });
  each(pools_, [&](Group& group, const Json& pool) {
    group.definition.pool_machines ? plan_machines(group, pools_, pool)
                                   : plan_bare_pool(group, pool);
  });
  each(machines_, std::bind_front(&Controllers::plan_machine, this));
}

void Controllers::plan_deployment(Group& group, const Json& deployment) {
  const std::string newest = machine_set_name(deployment, group.revision);
  const std::vector<const Json*> sets = owned_by(sets_, deployment);
  int replicas = 0;
  int ready = 0;
  for (const Json* set : sets) {
    replicas += count_at(*set, {"status", "replicas"});
    ready += count_at(*set, {"status", "readyReplicas"});
  }
  report_size(deployments_, deployment, replicas, ready);
  if (is_paused(deployment)) return;

  int left = replicas_of(deployment);
  for (const Json* set : sets) {
    if (name_of(*set) == newest) continue;
    const int kept = group.keeps_old_machines ? std::min(left, replicas_of(*set)) : 0;
    if (kept != replicas_of(*set)) stand_in.patch(sets_, *set, with_replicas(kept));
    left -= kept;
  }
  if (const Json* set = sets_.find(newest)) {
    if (replicas_of(*set) != left) stand_in.patch(sets_, *set, with_replicas(left));
    return;
  }
  stand_in.create(sets_, machine_set_object(deployment, group.revision, left));
}

void Controllers::plan_machines(Group& group, Mirror& owners, const Json& owner) {
  const std::vector<const Json*> members = owned_by(machines_, owner);
  const int count = static_cast<int>(members.size());
  const auto ready = std::ranges::count_if(members, [](const Json* m) { return has_node(*m); });
  report_size(owners, owner, count, static_cast<int>(ready));
  if (is_paused(owner)) return;

  if (count > replicas_of(owner)) remove_surplus(owners, owner, members);
  for (int made = count; made < replicas_of(owner); ++made) {
    const std::string name = next_name(group);
    progress_[name].boot = group.definition.boot;
    stand_in.create(machines_, machine_object(owner, name));
  }
  if (&owners != &pools_) return;
  Json ids = Json::array();
  for (const Json* machine : members) {
    const std::string_view id = text_at(*machine, {"spec", "providerID"});
    if (!id.empty()) ids.push_back(id);
  }
  if (!std::ranges::equal(ids, items_at(owner, {"spec", "providerIDList"}))) {
    stand_in.patch(pools_, owner, {{"spec", {{"providerIDList", ids}}}});
  }
}

void Controllers::remove_surplus(Mirror& owners, const Json& owner,
                                 std::vector<const Json*> members) {
  // Marks and sizes come by different watches. Reading the marks again keeps a slow watch from
  // looking like a wrong choice by the autoscaler.
  const int generation = count_at(owner, {"metadata", "generation"});
  if (int& reread = reread_for_generation_[uid_of(owner)]; reread != generation) {
    stand_in.send(owners, {"GET", machines_.collection()},
                  [this, &reread, generation](const Result<Json>& list) {
                    if (!list) return;
                    for (const Json& machine : items_at(*list, {"items"})) {
                      machines_.accept(machine);
                    }
                    reread = generation;
                  });
    return;
  }
  std::ranges::sort(members, {},
                    [](const Json* m) { return std::pair(victim_rank(m), name_of(*m)); });
  members.resize(members.size() - replicas_of(owner));
  for (const Json* machine : members) {
    if (!is_deleting(*machine)) stand_in.remove(machines_, *machine);
  }
}

// The cloud picks the instances to remove: here, the oldest.
void Controllers::plan_bare_pool(Group& group, const Json& pool) {
  const std::span<const Json> listed = items_at(pool, {"spec", "providerIDList"});
  const int count = static_cast<int>(listed.size());
  report_size(pools_, pool, count, count);
  const bool delivers = group.definition.boot == Boot::kJoins;
  if (is_paused(pool) || count == replicas_of(pool)) return;
  if (count < replicas_of(pool) && !delivers) return;

  std::vector<std::string> ids(listed.begin(), listed.end());
  while (std::ssize(ids) > replicas_of(pool)) {
    kubelets_.remove(ids.front().substr(kProviderPrefix.size()));
    ids.erase(ids.begin());
  }
  std::vector<NodeSpec> added;
  while (std::ssize(ids) < replicas_of(pool)) {
    ids.push_back(added.emplace_back(node_of(group.definition, next_name(group))).provider_id);
  }
  stand_in.patch(pools_, pool, {{"spec", {{"providerIDList", ids}}}},
                 [this, added](const Result<Json>& reply) {
                   if (!reply) return;
                   for (const NodeSpec& node : added) kubelets_.boot(node);
                 });
}

void Controllers::plan_machine(Group& group, const Json& machine) {
  const std::string name = name_of(machine);
  Progress& progress = progress_[name];
  if (is_paused(machine) && !group.ending) return;
  if (is_deleting(machine)) return end_machine(group, machine, progress);
  if (has_node(machine)) return;

  if (progress.boot == Boot::kNoVm) {
    return stand_in.report(machines_, machine, {{"phase", "Provisioning"}});
  }
  if (progress.boot == Boot::kFails) {
    Json status = {{"failureReason", "CreateError"},
                   {"failureMessage", "the infrastructure could not create the machine"}};
    if (version_ != "v1beta1") status = {{"deprecated", {{"v1beta1", status}}}};
    status["phase"] = version_ == "v1beta1" ? "Failed" : "Provisioning";
    return stand_in.report(machines_, machine, status);
  }
  const NodeSpec node = node_of(group.definition, name);
  if (text_at(machine, {"spec", "providerID"}).empty()) {
    return stand_in.patch(machines_, machine, {{"spec", {{"providerID", node.provider_id}}}});
  }
  if (kubelets_.registered(name)) {
    Json reference = {{"name", name}};
    if (version_ == "v1beta1") reference.update({{"apiVersion", "v1"}, {"kind", "Node"}});
    return stand_in.report(machines_, machine, {{"phase", "Running"}, {"nodeRef", reference}});
  }
  stand_in.report(machines_, machine, {{"phase", "Provisioned"}});
  if (progress.boot == Boot::kNeverJoins) return;
  if (!std::exchange(progress.booted, true)) kubelets_.boot(node);
  stand_in.due(stand_in.now() + kNodePoll);
}

void Controllers::end_machine(const Group& group, const Json& machine, Progress& progress) {
  progress.gone_at =
      std::min(progress.gone_at, after(stand_in.now(), group.definition.delete_after));
  if (!group.ending && !stand_in.due(progress.gone_at)) {
    return stand_in.report(machines_, machine, {{"phase", "Deleting"}});
  }
  if (!std::exchange(progress.removed, true)) kubelets_.remove(name_of(machine));
  if (!group.ending && kubelets_.registered(name_of(machine))) {
    stand_in.due(stand_in.now() + kNodePoll);
    return;
  }
  stand_in.patch(machines_, machine, {{"metadata", {{"finalizers", nullptr}}}},
                 [this, uid = uid_of(machine)](const Result<Json>& reply) {
                   if (reply) machines_.forget(uid);
                 });
}

bool Controllers::is_paused(const Json& object) const {
  const Json* cluster = clusters_.find(kClusterName);
  return is_annotated(object, "paused") ||
         (cluster != nullptr && bool_at(*cluster, {"spec", "paused"}) == true);
}

void Controllers::report_size(Mirror& mirror, const Json& object, int replicas, int ready) {
  const bool paused = is_paused(object);
  const Json condition = {{"type", "Paused"},
                          {"status", paused ? "True" : "False"},
                          {"reason", paused ? "Paused" : "NotPaused"},
                          {"message", ""},
                          {"lastTransitionTime", object["metadata"]["creationTimestamp"]}};
  Json status = {{"replicas", replicas},
                 {"readyReplicas", ready},
                 {"observedGeneration", object["metadata"]["generation"]}};
  (version_ == "v1beta1" ? status["v1beta2"] : status)["conditions"].push_back(condition);
  stand_in.report(mirror, object, status);
}

}  // namespace bellows::playground
