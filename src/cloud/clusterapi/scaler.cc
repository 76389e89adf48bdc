#include "cloud/clusterapi/scaler.h"

#include <algorithm>

#include <spdlog/spdlog.h>

namespace bellows::clusterapi {
namespace {

// Cluster API reads Machines and replicas from separate caches. The marks get a head start.
constexpr Duration kMarkHeadStart = 100ms;

// How long an order waits for Cluster API's controllers to act on an earlier write.
constexpr Duration kControllerPatience = 5s;

// The API server gives a request a minute. After this, no write that goes with a mark can land.
constexpr Duration kMarkLifetime = 90s;

// Decides whether a failed write is worth another read and another try. A conflict usually comes
// from a controller's update of the status. Repeating a conditional write settles an unknown one.
class Attempts {
 public:
  void failed(Error error) {
    left_ -= error.kind == ErrorKind::kConflict      ? 1
             : error.kind == ErrorKind::kUnavailable ? 4
                                                     : left_;
    was_unanswered_ |= error.kind == ErrorKind::kUnavailable;
    last_ = std::move(error);
  }
  bool are_spent() const { return left_ <= 0; }
  bool was_unanswered() const { return was_unanswered_; }
  std::unexpected<Error> last() const { return std::unexpected(last_); }

 private:
  int left_ = 12;
  bool was_unanswered_ = false;
  Error last_;
};

std::unexpected<Error> resized_meanwhile(int expected, int found) {
  return fail(ErrorKind::kConflict, "it has {} replicas, not the {} expected", found, expected);
}

Result<> check_resize(const Roster& roster, int from, int to) {
  if (roster.replicas != from) return resized_meanwhile(from, roster.replicas);
  std::string why = roster.why_frozen();
  if (why.empty() && to < from) {
    why = roster.why_no_shrink();
    if (roster.present() > to) why = fmt::format("{} replicas have a Machine", roster.present());
  }
  if (!why.empty()) return fail(ErrorKind::kConflict, "{}", why);
  return {};
}

ApiSelection by_name(ApiResource resource, const Symbol& ns, std::string_view name) {
  return {.resource = std::move(resource),
          .ns = ns.str(),
          .fields = fmt::format("metadata.name={}", name)};
}

}  // namespace

Scaler::Scaler(KubeClient& client, const Api& api, Inventory& inventory, const Watches& watches,
               std::function<void(const GroupId&)> changed)
    : client_(client),
      api_(api),
      inventory_(inventory),
      watches_(watches),
      changed_(std::move(changed)) {}

Task<Result<>> Scaler::grow(GrowGroup order) {
  if (order.to < order.from || !order.restart.empty()) {
    co_return invalid("a growth can only add new Machines");
  }
  const Semaphore::Permit turn = co_await desk(order.group).turn.acquire();
  // More replicas now would reprieve a drained Machine instead of making a new one.
  co_await await_deletions(order.group);
  co_return co_await resize(order.group, order.from, order.to);
}

Task<Result<>> Scaler::withdraw(WithdrawOrders order) {
  if (order.to > order.from || order.to < 0)
    co_return invalid("a withdrawal can only lower the size");
  const Semaphore::Permit turn = co_await desk(order.group).turn.acquire();
  co_return co_await resize(order.group, order.from, order.to);
}

Task<Result<>> Scaler::resize(GroupId id, int from, int to) {
  for (Attempts attempts;;) {
    Result<std::string> object = co_await read(id, to < from ? Depth::kMachines : Depth::kGroup);
    if (!object) co_return std::unexpected(object.error());
    const Roster now = *roster(id);
    if (attempts.was_unanswered() && now.replicas == to) co_return Result<>();
    if (Result<> allowed = check_resize(now, from, to); !allowed || from == to) co_return allowed;
    if (attempts.are_spent()) co_return attempts.last();

    const Result<> written = co_await write_replicas(id, std::move(*object), to);
    if (written) co_return written;
    attempts.failed(written.error());
  }
}

Task<Result<>> Scaler::remove(RemoveInstances order) {
  if (order.stop_only) co_return invalid("Cluster API cannot stop a Machine without deleting it");
  std::shared_ptr<Batch> batch = desk(order.group).open_batch.lock();
  if (batch && batch->order.floor == order.floor && batch->order.never_ran == order.never_ran) {
    std::vector<InstanceId>& instances = batch->order.instances;
    for (const InstanceId& instance : order.instances) {
      if (std::ranges::count(instances, instance) == 0) instances.push_back(instance);
    }
    batch->is_shared = true;
    while (!batch->outcome) co_await batch->ended.wait();
  } else {
    desk(order.group).open_batch = batch = std::make_shared<Batch>(client_.loop(), order);
    batch->outcome = co_await carry_out(batch);
    batch->ended.notify();
  }
  const Result<> outcome = *batch->outcome;
  if (outcome || !batch->is_shared || outcome.error().kind != ErrorKind::kConflict)
    co_return outcome;
  // The objection may be to another order's Machine, or to all of them going.
  co_return co_await carry_out(std::make_shared<Batch>(client_.loop(), std::move(order)));
}

Task<Result<>> Scaler::carry_out(std::shared_ptr<Batch> batch) {
  const RemoveInstances& order = batch->order;
  const GroupId& id = order.group;
  Result<> outcome;
  {
    const Semaphore::Permit turn = co_await desk(id).turn.acquire();
    if (desk(id).open_batch.lock() == batch) desk(id).open_batch.reset();
    outcome = co_await give_up_replicas(order);
    if (!outcome) {
      co_await clear_stray_marks(id, kNever);
      co_return outcome;
    }
  }

  // Until Cluster API has acted, whoever raises the replicas again takes the removal back.
  co_await await_deletions(id);
  const Semaphore::Permit turn = co_await desk(id).turn.acquire();
  if (const std::optional<Roster> now = roster(id)) {
    if (const Result<RemovalStep> step = next_step(*now, order); !step || !step->is_done) {
      outcome = fail(ErrorKind::kConflict, "its replicas were raised before the Machines went");
      co_await clear_stray_marks(id, kNever);
    }
  }
  co_return outcome;
}

// Each round reads afresh and does the one thing that is still missing, so a repeat is harmless.
Task<Result<>> Scaler::give_up_replicas(RemoveInstances order) {
  const GroupId& id = order.group;
  co_await await_creations(id);
  std::optional<int> first_replicas;
  int marking_rounds = 0;
  for (Attempts attempts;;) {
    Result<std::string> object = co_await read(id, Depth::kMachines);
    if (!object) co_return std::unexpected(object.error());
    const Roster now = *roster(id);
    const Result<RemovalStep> step = next_step(now, order);
    if (!step) co_return std::unexpected(step.error());
    if (step->is_done) co_return Result<>();
    if (attempts.are_spent()) co_return attempts.last();
    if (!first_replicas) first_replicas = now.replicas;
    if (now.replicas != first_replicas) co_return resized_meanwhile(*first_replicas, now.replicas);

    Result<> written;
    if (step->to_mark.empty() && step->to_unmark.empty()) {
      written = co_await write_replicas(id, std::move(*object), step->replicas);
      if (written) co_return written;
    } else if (++marking_rounds > 4) {
      co_return fail(ErrorKind::kConflict,
                     "something keeps changing the delete-machine annotations");
    } else {
      const bool marked = !step->to_mark.empty();
      written =
          co_await set_marks(now.group.ref.ns, marked ? step->to_mark : step->to_unmark, marked);
      co_await client_.loop().sleep(kMarkHeadStart);
    }
    if (!written) attempts.failed(written.error());
  }
}

Task<> Scaler::await_deletions(GroupId id) {
  const Instant deadline = client_.loop().now() + kControllerPatience;
  const auto is_pending = [&] {
    const std::optional<Roster> now = roster(id);
    return now && !now->condemned.empty() && client_.loop().now() < deadline;
  };
  for (RetryDelay delay(50ms, 1s); is_pending();) {
    co_await client_.loop().sleep(delay.next());
    if (is_pending() && !co_await read(id, Depth::kMachines)) break;
  }
}

// A removal right after a growth has to wait for the new Machines.
Task<> Scaler::await_creations(GroupId id) {
  const Instant deadline = client_.loop().now() + kControllerPatience;
  for (RetryDelay delay(50ms, 1s); client_.loop().now() < deadline;) {
    const std::optional<Roster> now = roster(id);
    if (!now || now->present() >= now->replicas) break;
    co_await client_.loop().sleep(delay.next());
    if (!co_await read(id, Depth::kMachines)) break;
  }
}

void Scaler::tidy(const GroupId& id) {
  if (!std::exchange(desk(id).is_tidying, true)) tasks_.spawn(keep_tidying(id));
}

Task<> Scaler::keep_tidying(GroupId id) {
  for (RetryDelay delay(500ms, 15s);;) {
    co_await client_.loop().sleep(delay.next());
    const Semaphore::Permit turn = co_await desk(id).turn.acquire();
    const std::optional<Roster> now = roster(id);
    if (!now || (read_error(id) == nullptr && now->stray_marks().empty())) break;
    if (!co_await read(id, Depth::kMachines)) continue;
    if (roster(id)->why_frozen().empty()) {
      co_await clear_stray_marks(id, client_.loop().now() - kMarkLifetime);
    }
  }
  desk(id).is_tidying = false;
}

Task<> Scaler::clear_stray_marks(GroupId id, Instant made_before) {
  const std::optional<Roster> now = roster(id);
  if (!now || read_error(id) != nullptr) co_return;
  // Were lower replicas to land after the marks had gone, Cluster API would pick any Machine.
  if (made_before == kNever && desk(id).unanswered == now->group.version) co_return;
  std::vector<const Machine*> strays = now->stray_marks();
  std::erase_if(strays, [&](const Machine* machine) { return machine->marked >= made_before; });
  if (strays.empty()) co_return;

  const Result<> cleared = co_await set_marks(now->group.ref.ns, std::move(strays), false);
  if (!cleared) {
    spdlog::warn("{}: cannot yet take a delete-machine annotation back: {}", id,
                 cleared.error().message);
  }
  std::ignore = co_await read(id, Depth::kMachines);
}

void Scaler::forget_gone_groups() {
  std::erase_if(desks_, [&](const auto& each) {
    return !each.second.is_tidying && inventory_.find_group(each.first) == nullptr;
  });
}

const Error* Scaler::read_error(const GroupId& id) const {
  const auto found = desks_.find(id);
  return found != desks_.end() && found->second.read_error ? &*found->second.read_error : nullptr;
}

// Lists by name, since the least access that users grant has no `get` on the groups.
// The group comes last, so that its version is as young as can be when it is written.
Task<Result<std::string>> Scaler::read(GroupId id, Depth depth) {
  const auto is_gone = [] { return fail(ErrorKind::kNotFound, "it no longer exists"); };
  if (inventory_.find_group(id) == nullptr) co_return is_gone();
  const Scalable known = *inventory_.find_group(id);

  Result<> outcome;
  if (depth == Depth::kMachines) outcome = co_await read_machines(known);
  std::string object;
  if (outcome) {
    const Result<std::string> listed = co_await client_.list(
        by_name(api_.resource(known.kind.plural), known.ref.ns, known.ref.name),
        [&](const RawObject& raw) { object = raw.bytes; });
    if (!listed) outcome = std::unexpected(listed.error());
  }

  std::optional<Error>& error = desk(id).read_error;
  if (error || !outcome) changed_(id);
  error = outcome ? std::nullopt : std::optional(outcome.error());
  if (error) {
    tidy(id);
    co_return std::unexpected(*error);
  }
  if (object.empty()) {
    inventory_.erase(known.ref.uid);
    co_return is_gone();
  }
  // The inventory would keep what it has, and an order would be judged by that.
  Scalable found = read_scalable(object, known.kind, api_);
  if (found.version < known.version) {
    co_return fail(ErrorKind::kUnavailable,
                   "the API server shows an older state of it than before");
  }
  inventory_.put(std::move(found));
  if (inventory_.find_group(id) == nullptr) co_return is_gone();
  co_return object;
}

Task<Result<>> Scaler::read_machines(Scalable group) {
  const std::string ns = group.ref.ns.str();
  Result<std::string> listed;
  if (watches_.can_read_clusters(group.ref.ns)) {
    listed = co_await client_.list(
        by_name(api_.resource(kClusters), group.ref.ns, group.cluster.str()),
        [&](const RawObject& raw) { inventory_.put(read_cluster(raw.bytes)); });
  }
  if (listed && group.kind == kMachineDeployment) {
    listed = co_await client_.list(
        {api_.resource(kMachineSet.plural), ns,
         "cluster.x-k8s.io/deployment-name=" + group.ref.name},
        [&](const RawObject& raw) { inventory_.put(read_scalable(raw.bytes, kMachineSet, api_)); });
  }
  std::vector<Machine> machines;
  if (listed) {
    listed = co_await client_.list(
        {api_.resource(kMachines), ns, group.machine_selector},
        [&](const RawObject& raw) { machines.push_back(read_machine(raw.bytes, api_)); });
  }
  if (!listed) co_return std::unexpected(listed.error());
  inventory_.put_all(group.id, std::move(machines), parse_version(*listed));
  co_return Result<>();
}

Task<Result<>> Scaler::write_replicas(GroupId id, std::string object, int replicas) {
  Scalable group = read_scalable(object, inventory_.find_group(id)->kind, api_);
  const ApiPath path{api_.resource(group.kind.plural), group.ref.ns.str(), group.ref.name};
  const std::pair access(group.kind.plural, group.ref.ns);
  const auto is_forbidden = [](const Result<Json>& reply) {
    return !reply && reply.error().kind == ErrorKind::kForbidden;
  };

  std::optional<Result<Json>> reply;
  if (!scale_forbidden_.contains(access)) {
    ApiPath scale = path;
    scale.subresource = "scale";
    Json patch;
    place_at(patch, {"metadata", "resourceVersion"}) = std::to_string(group.version);
    place_at(patch, {"spec", "replicas"}) = replicas;
    reply = co_await client_.patch(std::move(scale), patch);
  }
  if (!reply || is_forbidden(*reply)) {
    // Upstream's chart grants nothing on the scale of MachineSets, but lets them be updated.
    Result<Json> whole = parse_json(object);
    if (!whole) co_return std::unexpected(whole.error());
    place_at(*whole, {"spec", "replicas"}) = replicas;
    whole = co_await client_.update(path, *whole);
    if (is_forbidden(whole)) {
      scale_forbidden_.erase(access);
    } else {
      scale_forbidden_.insert(access);
    }
    if (!reply || !is_forbidden(whole)) reply = std::move(whole);
  }

  if (!*reply) {
    if (reply->error().kind == ErrorKind::kUnavailable) desk(id).unanswered = group.version;
    co_return std::unexpected(reply->error());
  }
  // A scale of zero leaves the field out. Admission may have changed the number.
  group.replicas = static_cast<int>(integer_at(**reply, {"spec", "replicas"}).value_or(0));
  group.version = parse_version(text_at(**reply, {"metadata", "resourceVersion"}));
  const int stored = *group.replicas;
  inventory_.put(std::move(group));
  if (stored != replicas)
    co_return invalid("admission changed {} replicas to {}", replicas, stored);
  co_return Result<>();
}

// The pointers are used before the first wait.
Task<Result<>> Scaler::set_marks(Symbol ns, std::vector<const Machine*> machines, bool marked) {
  std::vector<std::optional<Result<>>> outcomes(machines.size());
  std::vector<Task<>> writes;
  for (std::size_t i = 0; i < machines.size(); ++i) {
    ApiPath path{api_.resource(kMachines), ns.str(), machines[i]->instance.id.str()};
    writes.push_back(store(set_mark(std::move(path), machines[i]->uid, marked), outcomes[i]));
  }
  co_await wait_for_all(client_.loop(), std::move(writes));
  const auto failed =
      std::ranges::find_if(outcomes, [](const auto& each) { return each && !*each; });
  co_return failed == outcomes.end() ? Result<>() : **failed;
}

Task<Result<>> Scaler::set_mark(ApiPath path, Uid uid, bool marked) {
  const std::string key = api_.mark_key();
  const Result<Json> written = co_await client_.modify(std::move(path), [&](Json& machine) {
    if (text_at(machine, {"metadata", "uid"}) != uid.text()) return Result<>();
    const Json& mark = value_at(machine, {"metadata", "annotations", key});
    if (marked && mark.is_null()) {
      place_at(machine, {"metadata", "annotations", key}) = our_mark(client_.loop().now());
    } else if (!marked && time_of_our_mark(text_at(mark, {}))) {
      erase_at(machine, {"metadata", "annotations", key});
    }
    return Result<>();
  });
  if (written || written.error().kind == ErrorKind::kNotFound) co_return Result<>();
  co_return std::unexpected(written.error());
}

Scaler::Desk& Scaler::desk(const GroupId& id) {
  return desks_.try_emplace(id, client_.loop()).first->second;
}

std::optional<Roster> Scaler::roster(const GroupId& id) const {
  const Scalable* group = inventory_.find_group(id);
  if (group == nullptr) return std::nullopt;
  return Roster(inventory_, *group);
}

}  // namespace bellows::clusterapi
