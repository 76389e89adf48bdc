#include <algorithm>

#include "sim/kubernetes/kubernetes.h"
#include "sim/names.h"

namespace bellows::sim {
namespace {

std::pair<std::int64_t, std::uint64_t> place_in_queue(const Pod& pod, std::uint64_t serial) {
  return {-static_cast<std::int64_t>(pod.traits->priority.value_or(0)), serial};
}

}  // namespace

void Kubernetes::create(Running& app, const NodeName& node) {
  Pod pod{.shape = app.shape, .traits = app.traits, .created = timeline_.now()};
  do {
    pod.ref = make_ref(fmt::format("{}-{}", app.spec.name, ++app.created), app.shape->ns.str());
  } while (lives_.contains(pod.ref.uid));
  const std::uint64_t serial = ++pods_created_;
  lives_[pod.ref.uid] = {&app, serial};
  if (api_.node(node) != nullptr) {
    bind(std::move(pod), node, 0s);
    return;
  }
  app.waiting[serial] = pod.ref.uid;
  count_waiting(1);
  api_.apply(pod);
  if (app.traits->scheduler.empty() || app.traits->scheduler == "default-scheduler") {
    untried_[place_in_queue(pod, serial)] = {pod.ref.uid, &app};
  }
}

// One pass over the queue. A pod is not tried once a replica of it has found no node.
void Kubernetes::schedule() {
  ++pass_;
  Queue fresh = std::exchange(untried_, {});
  const bool is_retry = std::exchange(is_worth_retrying_, false);
  if (is_retry) unschedulable_.merge(fresh);
  Queue& queue = is_retry ? unschedulable_ : fresh;
  for (auto entry = queue.begin(); entry != queue.end();) {
    const auto [uid, app] = entry->second;
    if (app->failed_in_pass != pass_ && schedule(pod(uid))) {
      entry = queue.erase(entry);
      continue;
    }
    if (pod(uid).nominated_node.empty()) app->failed_in_pass = pass_;
    if (pod(uid).scheduling != Scheduling::kUnschedulable) {
      Pod refused = pod(uid);
      refused.scheduling = Scheduling::kUnschedulable;
      api_.apply(refused);
    }
    ++entry;
  }
  unschedulable_.merge(fresh);
}

bool Kubernetes::schedule(Pod pod) {
  if (const std::optional<NodeId> id = scheduler_.choose(pod)) {
    const Life& life = lives_.at(pod.ref.uid);
    life.app->waiting.erase(life.serial);
    count_waiting(-1);
    measures_.waits.push_back(timeline_.now() - pod.created);
    pod.scheduling = Scheduling::kOther;
    is_worth_retrying_ |= !unschedulable_.empty();  // Affinity and spread look at other pods.
    bind(std::move(pod), NodeName(api_.cluster().placement().node(*id).name),
         life.app->spec.start_time);
    return true;
  }
  if (!pod.nominated_node.empty()) {
    if (std::ranges::any_of(api_.pods_on(pod.nominated_node), &Pod::is_terminating)) return false;
    pod.nominated_node = {};
    api_.apply(pod);
    is_worth_retrying_ = true;
  }
  const std::optional<Scheduler::Preemption> preemption = scheduler_.preempt(pod);
  if (!preemption) return false;
  bool has_victim = false;
  for (const Uid uid : preemption->victims) {
    Pod victim = this->pod(uid);
    if (victim.node.empty()) {
      victim.nominated_node = {};
      api_.apply(victim);
      is_worth_retrying_ = true;
      continue;
    }
    has_victim = true;
    if (victim.is_terminating()) continue;
    if (!victim.traits->is_daemon) ++measures_.preempted;
    release(victim);
    terminate(uid, victim.traits->grace);
  }
  if (!has_victim) return schedule(std::move(pod));
  pod.nominated_node = preemption->node;
  api_.apply(pod);
  return false;
}

void Kubernetes::bind(Pod pod, const NodeName& node, Duration start_time) {
  const Uid uid = pod.ref.uid;
  const Life& life = lives_.at(uid);
  Running& app = *life.app;
  pod.node = node;
  pod.nominated_node = {};
  app.bound[life.serial] = uid;
  if (!app.traits->is_daemon) ++measures_.running;
  scheduler_.count(pod, 1);
  api_.apply(pod);

  const auto start = [this, uid] {
    if (!lives_.contains(uid)) return;
    lives_.at(uid).has_started = true;
    update_availability(uid);
  };
  if (start_time > 0s) {
    timeline_.after(start_time, start);
  } else {
    start();
  }
  if (!app.spec.lifetime) return;
  timeline_.after(*app.spec.lifetime, [this, uid] {
    if (!lives_.contains(uid) || this->pod(uid).is_terminating()) return;
    const Running& finished = *lives_.at(uid).app;
    edit(finished.id, [](App& spec) {
      int& wanted = spec.backlog > 0 ? spec.backlog : spec.replicas;
      wanted = std::max(wanted - 1, 0);
    });
    end(uid);
  });
}

void Kubernetes::update_availability(Uid uid) {
  Life& life = lives_.at(uid);
  const bool is_available =
      life.has_started && life.app->bound.contains(life.serial) && api_.node(pod(uid).node)->ready;
  if (is_available == std::exchange(life.is_available, is_available)) return;
  life.app->available += is_available ? 1 : -1;
  if (!life.app->guards.empty()) touch(*life.app);
}

void Kubernetes::terminate(Uid uid, Duration grace) {
  Pod ending = pod(uid);
  if (ending.node.empty()) {
    end(uid);
    return;
  }
  const Life& life = lives_.at(uid);
  life.app->bound.erase(life.serial);
  ++life.app->terminating;
  update_availability(uid);
  touch(*life.app);
  scheduler_.count(ending, -1);
  ending.deletion = after(timeline_.now(), grace);
  ending.shape = life.app->terminating_shape;
  scheduler_.count(ending, 1);
  api_.apply(ending);
  is_worth_retrying_ = true;
  if (api_.node(ending.node)->ready) stop(ending);
}

// The kubelet's part, which an unready node never does.
void Kubernetes::stop(const Pod& pod) {
  const Duration takes =
      std::min(pod.deletion - timeline_.now(), lives_.at(pod.ref.uid).app->spec.stop_time);
  timeline_.after(takes, [this, uid = pod.ref.uid] { end(uid); });
}

void Kubernetes::end(Uid uid) {
  if (!lives_.contains(uid)) return;
  const Life& life = lives_.at(uid);
  Running& app = *life.app;
  const Pod& ended = pod(uid);
  if (ended.node.empty()) {
    app.waiting.erase(life.serial);
    untried_.erase(place_in_queue(ended, life.serial));
    unschedulable_.erase(place_in_queue(ended, life.serial));
    count_waiting(-1);
  } else {
    app.bound.erase(life.serial);
    if (ended.is_terminating()) --app.terminating;
    if (!app.traits->is_daemon) --measures_.running;
    update_availability(uid);
    scheduler_.count(ended, -1);
    if (!daemon_sets_.empty()) touched_nodes_.insert(ended.node);
  }
  is_worth_retrying_ = true;
  touch(app);
  lives_.erase(uid);
  api_.apply(Gone{Kind::kPod, uid});
}

void Kubernetes::count_waiting(int delta) {
  measures_.waiting_seconds += measures_.waiting * to_seconds(timeline_.now() - measured_at_);
  measured_at_ = timeline_.now();
  measures_.waiting += delta;
}

PodMeasures Kubernetes::measures() const {
  PodMeasures now = measures_;
  now.waiting_seconds += now.waiting * to_seconds(timeline_.now() - measured_at_);
  return now;
}

}  // namespace bellows::sim
