#include <algorithm>

#include "fit/fit.h"
#include "sim/kubernetes/kubernetes.h"
#include "sim/names.h"

namespace bellows::sim {

AppId Kubernetes::add(App spec) {
  const auto id = static_cast<AppId>(apps_added_++);
  const WorkloadKind kind = spec.traits.owner_kind;
  spec.traits.owner = Symbol(spec.name);
  if (spec.shape.ns.empty()) spec.shape.ns = Symbol("default");
  spec.shape.requests.pods = 1;
  if (kind == WorkloadKind::kDaemonSet) {
    spec.traits.is_daemon = true;
    spec.replicas = 0;
    daemon_sets_.insert(id);
    for (const Node* node : api_.nodes()) touched_nodes_.insert(node->name);
  }
  PodShape terminating = spec.shape;
  terminating.terminating = true;
  Running& app = apps_[id] = {.id = id,
                              .spec = spec,
                              .shape = Shape(spec.shape),
                              .terminating_shape = Shape(terminating),
                              .traits = Interned(spec.traits)};
  for (auto& [name, guard] : guards_) enlist(guard, app);
  publish(app);
  touch(app);
  return id;
}

void Kubernetes::resize(AppId id, int replicas) {
  edit(id, [&](App& app) { app.replicas = replicas; });
}

void Kubernetes::edit(AppId id, const std::function<void(App&)>& change) {
  Running& app = apps_.at(id);
  change(app.spec);
  publish(app);
  touch(app);
}

void Kubernetes::erase(AppId id) {
  daemon_sets_.erase(id);
  apps_.at(id).is_erased = true;
  resize(id, 0);
}

void Kubernetes::put(BudgetSpec budget) {
  Guard& guard = guards_[budget.ref.scoped_name()];
  guard = {.spec = std::move(budget)};
  for (auto& [id, app] : apps_) {
    std::erase(app.guards, &guard);
    enlist(guard, app);
  }
  touched_guards_.insert(guard.spec.ref.scoped_name());
}

void Kubernetes::enlist(Guard& guard, Running& app) {
  if (guard.spec.ref.ns != app.shape->ns || !guard.spec.selector.matches(app.shape->labels)) return;
  guard.apps.push_back(&app);
  app.guards.push_back(&guard);
}

void Kubernetes::touch(Running& app) {
  touched_apps_.insert(app.id);
  for (const Guard* guard : app.guards) touched_guards_.insert(guard->spec.ref.scoped_name());
}

void Kubernetes::settle() {
  while (!touched_apps_.empty() || !touched_nodes_.empty() || !untried_.empty() ||
         is_worth_retrying_) {
    for (const NodeName& node : std::exchange(touched_nodes_, {})) {
      for (const AppId id : daemon_sets_) reconcile_daemon(apps_.at(id), node);
    }
    while (!touched_apps_.empty()) {
      reconcile(apps_.at(touched_apps_.extract(touched_apps_.begin()).value()));
    }
    schedule();
  }
  for (const ScopedName& name : std::exchange(touched_guards_, {})) publish(guards_.at(name));
}

void Kubernetes::reconcile(Running& app) {
  if (daemon_sets_.contains(app.id)) return;
  const auto live = [&] { return static_cast<int>(app.waiting.size() + app.bound.size()); };
  const int awaited = app.traits->owner_kind == WorkloadKind::kStatefulSet ? app.terminating : 0;
  std::vector<NodeName>& pinned = app.spec.pinned;
  std::size_t used = 0;
  while (live() + awaited < app.spec.replicas) {
    create(app, used < pinned.size() ? pinned[used++] : NodeName());
  }
  pinned.erase(pinned.begin(), pinned.begin() + static_cast<std::ptrdiff_t>(used));
  while (live() > app.spec.replicas) {
    terminate((app.waiting.empty() ? app.bound : app.waiting).rbegin()->second, app.traits->grace);
  }

  if (!app.is_erased || app.terminating > 0) return;
  for (Guard* guard : app.guards) std::erase(guard->apps, &app);
  const AppId id = app.id;
  touched_apps_.erase(id);
  apps_.erase(id);
}

void Kubernetes::reconcile_daemon(Running& app, const NodeName& node) {
  const std::optional<NodeId> id = api_.cluster().find_node(node);
  if (!id || !daemon_runs_on(*app.shape, *api_.node(node))) return;
  const bool has_one = std::ranges::any_of(api_.cluster().pods_on(*id), [&](const Pod* pod) {
    return pod->traits == app.traits && pod->ref.ns == app.shape->ns;
  });
  const Resources free = api_.node(node)->allocatable - api_.cluster().placement().requested(*id);
  if (!has_one && free.covers(app.shape->requests)) create(app, node);
}

void Kubernetes::publish(const Running& app) {
  const WorkloadKind kind = app.traits->owner_kind;
  if (kind == WorkloadKind::kNone || kind == WorkloadKind::kCustom) return;
  const Change workload = Workload{make_ref(app.spec.name, app.shape->ns.str()), kind,
                                   app.spec.replicas, app.shape, app.traits};
  api_.apply(app.is_erased ? Gone{kind_of(workload), uid_of(workload)} : workload);
}

void Kubernetes::publish(const Guard& guard) {
  api_.apply(Budget{guard.spec.ref, guard.spec.selector, std::max(spare(guard), 0)});
}

// How many more pods are available than must be.
int Kubernetes::spare(const Guard& guard) {
  int wanted = 0;
  int available = 0;
  for (const Running* app : guard.apps) {
    wanted += app->traits->is_daemon ? static_cast<int>(app->bound.size()) : app->spec.replicas;
    available += app->available;
  }
  return available - guard.spec.must_keep(wanted);
}

Outcome Kubernetes::carry_out(const EvictPod& eviction) {
  const auto life = lives_.find(eviction.pod.uid);
  if (life == lives_.end() || pod(eviction.pod.uid).is_terminating()) return {};
  const Running& app = *life->second.app;
  if (app.guards.size() > 1) {
    return fail(ErrorKind::kUnavailable, "the pod has more than one disruption budget");
  }
  if (!app.guards.empty() && spare(*app.guards.front()) < (life->second.is_available ? 1 : 0)) {
    return fail(ErrorKind::kThrottled, "the budget allows no eviction");
  }
  if (!app.traits->is_daemon) ++measures_.evicted;
  release(pod(eviction.pod.uid));
  terminate(eviction.pod.uid, eviction.grace);
  return {};
}

// Nothing replaces a pod that has no controller.
void Kubernetes::release(const Pod& pod) {
  if (pod.traits->owner_kind == WorkloadKind::kNone) --lives_.at(pod.ref.uid).app->spec.replicas;
}

}  // namespace bellows::sim
