#include "sim/whatif/manifests.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/text.h"
#include "sim/whatif/admission.h"

namespace bellows::sim::whatif {
namespace {

constexpr std::int64_t kMostReplicas = 1'000'000;

// The kinds that the model has under another's name.
const std::map<std::string_view, Kind> kStandIns{{"Deployment", Kind::kReplicaSet},
                                                 {"CronJob", Kind::kJob}};

std::optional<Kind> kind_named(std::string_view name) {
  if (const auto found = kStandIns.find(name); found != kStandIns.end()) return found->second;
  const auto found = std::ranges::find(all_kinds(), name, &KindInfo::name);
  return found == all_kinds().end() ? std::nullopt : std::optional(found->kind);
}

// Other projects have a StatefulSet or a Node of their own, always in a group with a dot.
bool is_built_in(const Manifest& manifest) {
  const std::string_view version = text_at(manifest.source.json(), {"apiVersion"});
  return !version.contains('.') || version.contains(".k8s.io/");
}

Result<> check_spelling(const Located& object, const std::string& kind) {
  std::vector<std::string_view> known{"Deployment", "CronJob", "PriorityClass", "LimitRange"};
  for (const KindInfo& info : all_kinds()) known.push_back(info.name);
  const std::string_view near = nearest(kind, known);
  const std::string_view version = text_at(object.json(), {"apiVersion"});
  const bool must_be_known =
      (version == "apps/v1" && kind != "ControllerRevision") || version == "batch/v1";
  const auto alike = std::ranges::find(known, lower(trim(kind)), lower);
  if (near == kind || (alike == known.end() && !must_be_known)) return {};
  return object["kind"].mistake("there is no kind {:?}; did you mean {}?", kind.substr(0, 80),
                                alike == known.end() ? near : *alike);
}

// The API server leaves the kind out of the items of a PodList.
Result<> collect(const Located& object, std::string kind, std::vector<Manifest>& into) {
  const Json& json = object.json();
  if (json.is_array()) {
    for (const Located& item : object.items()) {
      if (Result<> done = collect(item, kind, into); !done) return done;
    }
    return {};
  }
  if (!text_at(json, {"kind"}).empty()) kind = text_at(json, {"kind"});
  if (kind.empty()) {
    return object.mistake("this is not a Kubernetes object, since it has no kind{}",
                          json.contains("groups") ? "; a file of groups goes after --groups" : "");
  }
  if (kind.ends_with("List") && json.contains("items")) {
    if (value_at(json, {"items"}).is_null()) return {};
    return collect(object["items"], kind.substr(0, kind.size() - 4), into);
  }
  // As for kubectl, whatever has items is a list.
  if (value_at(json, {"items"}).is_array()) return collect(object["items"], "", into);
  if (Result<> spelled = check_spelling(object, kind); !spelled) return spelled;
  std::string name(text_at(json, {"metadata", "name"}));
  if (name.empty() && !text_at(json, {"metadata", "generateName"}).empty()) {
    name = fmt::format("{}{}", text_at(json, {"metadata", "generateName"}), into.size());
  }
  if (name.empty() && kind_named(kind)) {
    return object["metadata"]["name"].mistake("the {} has no metadata.name", kind);
  }
  into.push_back({kind, std::string(text_at(json, {"metadata", "namespace"})), name, object});
  return {};
}

using Key = std::tuple<std::string, std::string, std::string>;  // Namespace, kind and name.

Key key_of(const Manifest& manifest) {
  return {namespace_of(manifest), manifest.kind, manifest.name};
}

std::optional<Key> controller_of(const Manifest& manifest) {
  for (const Json& owner : items_at(manifest.source.json(), {"metadata", "ownerReferences"})) {
    if (bool_at(owner, {"controller"}) != true) continue;
    return Key(namespace_of(manifest), text_at(owner, {"kind"}), text_at(owner, {"name"}));
  }
  return std::nullopt;
}

Result<BudgetSpec> read_bound(const Manifest& manifest, const Budget& budget) {
  const Located spec = manifest.source["spec"];
  const bool has_min = !spec["minAvailable"].json().is_null();
  const Located bound = spec[has_min ? "minAvailable" : "maxUnavailable"];
  BudgetSpec read{budget.ref, budget.selector, BudgetSpec::Bound::kMinAvailable, 0};
  if (bound.json().is_null()) return read;
  if (has_min && !spec["maxUnavailable"].json().is_null()) {
    return bound.mistake("budget {} has both minAvailable and maxUnavailable", manifest.name);
  }
  if (!has_min) read.bound = BudgetSpec::Bound::kMaxUnavailable;
  const std::string_view text = text_at(bound.json(), {});
  read.is_percentage = text.ends_with('%');
  const std::int64_t amount = read.is_percentage
                                  ? parse_integer(text.substr(0, text.size() - 1)).value_or(-1)
                                  : integer_at(bound.json(), {}).value_or(-1);
  if (amount < 0 || amount > (read.is_percentage ? 100 : kMostReplicas)) {
    return bound.mistake("budget {} needs a number of pods, or a share such as 25%", manifest.name);
  }
  read.amount = static_cast<int>(amount);
  return read;
}

class Builder {
 public:
  Result<World> build(std::span<const Manifest> manifests) && {
    std::map<std::string, int> passed_over;
    for (const Manifest& manifest : manifests) {
      if (is_built_in(manifest) && kind_named(manifest.kind)) {
        known_[key_of(manifest)] = &manifest;  // The later wins, as with kubectl apply.
      } else if (!admission_.learn(manifest)) {
        ++passed_over[manifest.kind];
      }
    }
    for (const bool pods : {false, true}) {
      for (const auto& [key, manifest] : known_) {
        if ((manifest->kind == "Pod") != pods) continue;
        if (Result<> added = add(*manifest); !added) return std::unexpected(added.error());
      }
    }
    take_notes(passed_over);
    return std::move(world_);
  }

 private:
  Result<> add(const Manifest& manifest) {
    const Kind kind = *kind_named(manifest.kind);
    const Json& object = manifest.source.json();
    if (kind == Kind::kPod) return add_pod(manifest);
    if (manifest.kind == "CronJob") return add_cron_job(manifest);
    if (kind >= Kind::kDaemonSet && kind <= Kind::kJob) {
      const bool stands_for_owner = kind == Kind::kReplicaSet && top_of(manifest) != &manifest;
      return stands_for_owner ? Result<>() : add_workload(kind, manifest, manifest.source);
    }

    Result<Change> change = admission_.admit(kind, manifest, object);
    if (!change) return std::unexpected(change.error());
    if (Node* node = std::get_if<Node>(&*change)) {
      node->ready |= items_at(object, {"status", "conditions"}).empty();
      if (node->allocatable == Resources()) node->allocatable = node->capacity;
      world_.other_nodes.push_back(std::move(*node));
    } else if (const Budget* budget = std::get_if<Budget>(&*change)) {
      const Result<BudgetSpec> spec = read_bound(manifest, *budget);
      if (!spec) return std::unexpected(spec.error());
      world_.budgets.push_back(*spec);
    } else if (kind != Kind::kVolumeAttachment) {
      world_.objects.push_back(*std::move(change));
    }
    return {};
  }

  // The Deployment of a ReplicaSet, if it is here.
  const Manifest* top_of(const Manifest& manifest) const {
    const auto owner = known_.find(controller_of(manifest).value_or(Key()));
    return owner != known_.end() && owner->second->kind == "Deployment" ? owner->second : &manifest;
  }

  // The shape is read at one replica, since load may come to a workload that has none.
  Result<Load> read_load(Kind kind, const Manifest& manifest, const Located& pod,
                         const Json& object) {
    if (items_at(pod.json(), {"spec", "containers"}).empty()) {
      return pod["spec"]["containers"].mistake("{} {} has no list of containers", manifest.kind,
                                               manifest.name);
    }
    const Result<Change> given = admission_.admit(kind, manifest, object);
    if (!given) return std::unexpected(given.error());
    const Json lone = {{"spec", {{"template", pod.json()}}}};
    const Result<Change> read = admission_.admit(kind, manifest, lone);
    if (!read) return std::unexpected(read.error());
    const auto& workload = std::get<Workload>(*read);
    return Load{.kind = manifest.kind,
                .name = manifest.name,
                .app = {.shape = *workload.shape,
                        .traits = *workload.traits,
                        .replicas = std::get<Workload>(*given).replicas}};
  }

  Result<> add_workload(Kind kind, const Manifest& manifest, const Located& object) {
    for (const char* field : {"replicas", "parallelism", "completions"}) {
      const Located count = object["spec"][field];
      const std::int64_t value = integer_at(count.json(), {}).value_or(0);
      if (value >= 0 && value <= kMostReplicas) continue;
      return count.mistake("{} must be from 0 to {}", field, kMostReplicas);
    }
    Result<Load> load = read_load(kind, manifest, object["spec"]["template"], object.json());
    if (!load) return std::unexpected(load.error());
    App& app = load->app;
    if (kind == Kind::kJob && app.replicas > 0) {
      const std::int64_t left = integer_at(object.json(), {"spec", "completions"}).value_or(0) -
                                integer_at(object.json(), {"status", "succeeded"}).value_or(0);
      app.backlog = static_cast<int>(std::max<std::int64_t>(left - app.replicas, 0));
    }
    if (!items_at(object.json(), {"spec", "volumeClaimTemplates"}).empty()) {
      PodVolumes volumes = *app.shape.volumes;
      volumes.claims.push_back({.owner = Uid()});  // One of each pod's own.
      app.shape.volumes = Interned(std::move(volumes));
    }
    loads_[key_of(manifest)] = world_.loads.size();
    world_.loads.push_back(*std::move(load));
    return {};
  }

  Result<> add_cron_job(const Manifest& manifest) {
    using Overlap = Load::Schedule::Overlap;
    const Located spec = manifest.source["spec"];
    const Result<Cron> cron = Cron::parse(text_at(spec.json(), {"schedule"}),
                                          std::string(text_at(spec.json(), {"timeZone"})));
    if (!cron)
      return spec["schedule"].mistake("CronJob {}: {}", manifest.name, cron.error().message);
    if (Result<> added = add_workload(Kind::kJob, manifest, spec["jobTemplate"]); !added)
      return added;

    Load& load = world_.loads.back();
    const std::string_view policy = text_at(spec.json(), {"concurrencyPolicy"});
    load.schedule = {*cron,
                     policy == "Forbid"    ? Overlap::kForbid
                     : policy == "Replace" ? Overlap::kReplace
                                           : Overlap::kAllow,
                     std::exchange(load.app.replicas, 0), std::exchange(load.app.backlog, 0)};
    if (bool_at(spec.json(), {"suspend"}) == true) load.schedule.reset();
    return {};
  }

  // A stored pod shows what admission added to its template, such as a sidecar, and where it runs.
  Result<> add_pod(const Manifest& manifest) {
    const Result<Change> change = admission_.admit(Kind::kPod, manifest, manifest.source.json());
    if (!change) return std::unexpected(change.error());
    const Pod* pod = std::get_if<Pod>(&*change);
    if (pod == nullptr || pod->is_terminating()) return {};

    Json unbound = manifest.source.json();
    erase_at(unbound, {"spec", "nodeName"});
    if (pod->traits->is_daemon) erase_at(unbound, {"spec", "affinity", "nodeAffinity"});
    if (items_at(unbound, {"spec", "containers"}).empty()) {
      return manifest.source["spec"].mistake("Pod {} has no list of containers", manifest.name);
    }
    const Result<Change> read =
        admission_.admit(Kind::kReplicaSet, manifest, {{"spec", {{"template", unbound}}}});
    if (!read) return std::unexpected(read.error());
    App app{.shape = *std::get<Workload>(*read).shape, .traits = *pod->traits, .replicas = 0};
    app.traits.priority = std::get<Workload>(*read).traits->priority;
    if (app.traits.is_mirror)
      app.traits.owner_kind = WorkloadKind::kNone;  // It goes with its node.

    Load& load = load_for(manifest, std::move(app));
    if (!pod->node.empty()) load.app.pinned.push_back(pod->node);
    return {};
  }

  Load& load_for(const Manifest& pod, App app) {
    const Key owner = controller_of(pod).value_or(key_of(pod));
    const auto manifest = known_.find(owner);
    const auto found = loads_.find(manifest == known_.end() ? owner : owner_key(*manifest->second));
    Load* template_load =
        found != loads_.end() ? &world_.loads[found->second] : deployment_of(owner, app);
    std::string name = std::get<2>(owner);
    if (template_load != nullptr) {
      App& shared = template_load->app;
      // Pods with claims of their own are each tied to a volume.
      if (shared.shape.volumes->claims == app.shape.volumes->claims || shared.traits.is_daemon) {
        shared.shape.requests = app.shape.requests;
        shared.traits.priority = app.traits.priority;
        return *template_load;
      }
      shared.replicas = std::max(shared.replicas - 1, 0);
      name = template_load->name;
    }

    const bool is_daemon_set = app.traits.owner_kind == WorkloadKind::kDaemonSet;
    const auto [place, is_new] = alike_.try_emplace(
        std::pair(owner, is_daemon_set ? Shape() : Shape(app.shape)), world_.loads.size());
    if (is_new) {
      world_.loads.push_back({.kind = template_load != nullptr ? template_load->kind : "Pod",
                              .name = name,
                              .app = std::move(app)});
    }
    ++world_.loads[place->second].app.replicas;
    return world_.loads[place->second];
  }

  Key owner_key(const Manifest& owner) const { return key_of(*top_of(owner)); }

  // Without the ReplicaSet, its name still tells the Deployment.
  Load* deployment_of(const Key& owner, const App& app) {
    const auto& [ns, kind, name] = owner;
    const std::string tail = "-" + app.shape.labels.get(Symbol("pod-template-hash")).str();
    if (kind != "ReplicaSet" || !name.ends_with(tail)) return nullptr;
    const auto found = loads_.find({ns, "Deployment", name.substr(0, name.size() - tail.size())});
    return found == loads_.end() ? nullptr : &world_.loads[found->second];
  }

  void take_notes(const std::map<std::string, int>& passed_over) {
    const auto note = [&](std::string_view what, const auto& names) {
      if (names.empty()) return;
      world_.notes.push_back(fmt::format("{}: {}.", what, some_of({names.begin(), names.end()})));
    };
    std::vector<std::string> kinds;
    kinds.reserve(passed_over.size());
    for (const auto& [kind, count] : passed_over)
      kinds.push_back(fmt::format("{} {}", count, kind));
    if (!kinds.empty()) {
      world_.notes.push_back(fmt::format("Passed over, with any pods that they would make: {}.",
                                         fmt::join(kinds, ", ")));
    }
    note("Priority classes that no file defines count as 0", admission_.missing_classes());
    std::set<std::string> weightless;
    for (const Load& load : world_.loads) {
      if (load.app.shape.requests == Resources{.pods = 1}) weightless.insert(load.name);
    }
    note("These request no CPU or memory, so they fit any node", weightless);
  }

  World world_;
  Admission admission_;
  std::map<Key, const Manifest*> known_;
  std::map<Key, std::size_t> loads_;
  absl::flat_hash_map<std::pair<Key, Shape>, std::size_t> alike_;
};

}  // namespace

Result<std::vector<Manifest>> parse_manifests(const std::string& file, const std::string& text) {
  const auto documents = Located::parse(file, text, Located::Scalars::kTyped);
  if (!documents) return std::unexpected(documents.error());
  std::vector<Manifest> manifests;
  for (const Located& document : *documents) {
    if (Result<> done = collect(document, "", manifests); !done)
      return std::unexpected(done.error());
  }
  return manifests;
}

Result<World> world_of(std::span<const Manifest> manifests) { return Builder().build(manifests); }

}  // namespace bellows::sim::whatif
