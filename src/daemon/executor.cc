#include "daemon/executor.h"

#include "base/overloaded.h"
#include "daemon/node_marks.h"
#include "daemon/objects.h"

namespace bellows {
namespace {

// Each request has a shorter limit of its own. These catch a queue or an operation that never ends.
constexpr Duration kClusterLimit = 2min;
constexpr Duration kOrderLimit = 10min;
constexpr Duration kRemovalLimit = 45min;

Task<Outcome> without_pods(Task<Result<>> task) {
  const Result<> done = co_await task;
  co_return done ? Outcome() : std::unexpected(done.error());
}

ApiPath path_of(Kind kind, const ObjectRef& object, std::string subresource = "") {
  return {selection_of(kind, Wire::kJson).resource, object.ns.str(), object.name,
          std::move(subresource)};
}

}  // namespace

Task<Outcome> Executor::carry_out(Action action) {
  if (dry_run_) co_return fail(ErrorKind::kForbidden, "this is a dry run");
  EventLoop& loop = client_.loop();
  const auto limited = [&](Duration limit, Task<Result<>> task) {
    return without_pods(with_timeout(loop, limit, std::move(task)));
  };
  const Overloaded start{
      [&](const GrowGroup& order) { return limited(kOrderLimit, provider_.grow(order)); },
      [&](const WithdrawOrders& order) { return limited(kOrderLimit, provider_.withdraw(order)); },
      [&](const RemoveInstances& order) { return limited(kRemovalLimit, provider_.remove(order)); },
      [&](const MarkNode& order) { return limited(kClusterLimit, mark(order)); },
      [&](const EvictPod& order) { return limited(kClusterLimit, evict(order)); },
      [&](const AskExpander& question) { return without_pods(consult_(question)); },
      [&](const ListPods& order) { return with_timeout(loop, kClusterLimit, list_pods(order)); }};
  try {
    co_return co_await std::visit(start, action.what);
  } catch (const std::exception& error) {
    co_return fail(ErrorKind::kUnavailable, "internal error: {}", error.what());
  }
}

Task<Result<>> Executor::mark(MarkNode order) {
  const auto node = co_await client_.modify(
      path_of(Kind::kNode, order.node), [&](Json& object) { return apply_mark(order, object); });
  co_return node ? Result<>() : std::unexpected(node.error());
}

Task<Outcome> Executor::list_pods(ListPods order) {
  ApiSelection selection = selection_of(Kind::kPod, wire_);
  selection.fields += ",spec.nodeName=" + order.node.str();
  std::vector<Pod> pods;
  bool complete = true;
  const auto listed = co_await client_.list(std::move(selection), [&](const RawObject& object) {
    auto change = change_of(Kind::kPod, object);
    complete &= change.has_value();
    if (Pod* pod = change ? std::get_if<Pod>(&*change) : nullptr) pods.push_back(std::move(*pod));
  });
  if (!listed) co_return std::unexpected(listed.error());
  if (!complete) co_return invalid("a pod on {} cannot be read", order.node);
  co_return pods;
}

Task<Result<>> Executor::evict(EvictPod order) {
  const std::string uid = order.pod.uid.text();
  const Json eviction = {
      {"apiVersion", "policy/v1beta1"},  // The one version that old and new servers both take.
      {"kind", "Eviction"},
      {"metadata", {{"name", order.pod.name}, {"namespace", order.pod.ns.str()}}},
      {"deleteOptions",
       {{"gracePeriodSeconds", std::chrono::ceil<std::chrono::seconds>(order.grace).count()},
        {"preconditions", {{"uid", uid}}}}}};
  const auto evicted = co_await client_.send({.verb = "create",
                                              .path = path_of(Kind::kPod, order.pod, "eviction"),
                                              .body = to_text(eviction),
                                              .retry = Retry::kNever});
  if (evicted || evicted.error().kind == ErrorKind::kNotFound) co_return Result<>();

  // A conflict is either a new pod of the same name, or a race for the budget.
  if (evicted.error().kind == ErrorKind::kConflict) {
    const auto pod = co_await client_.get(path_of(Kind::kPod, order.pod));
    const bool is_gone =
        pod ? text_at(*pod, {"metadata", "uid"}) != uid : pod.error().kind == ErrorKind::kNotFound;
    if (is_gone) co_return Result<>();
  }
  co_return std::unexpected(evicted.error());
}

}  // namespace bellows
