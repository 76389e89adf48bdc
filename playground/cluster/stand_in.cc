#include "playground/cluster/stand_in.h"

#include <spdlog/spdlog.h>

namespace bellows::playground {
namespace {

std::int64_t version_of(const Json& object) {
  return std::stoll(std::string(text_at(object, {"metadata", "resourceVersion"})));
}

}  // namespace

Mirror::Mirror(KubeClient& client, ApiSelection selection, const std::function<void()>& changed)
    : selection_(std::move(selection)),
      watch_(client, selection_,
             {.seen =
                  [this, changed](const RawObject& object) {
                    const Json json = must(parse_json(object.bytes));
                    if (observer) observer(json);
                    accept(json);
                    changed();
                  },
              .gone =
                  [this, changed](Uid uid) {
                    forget(uid);
                    changed();
                  },
              .state = [changed](WatchState, const Error&) { changed(); }}) {}

const Json* Mirror::find(const std::string& name) const {
  const auto found = objects_.find(selection_.ns + "/" + name);
  return found == objects_.end() ? nullptr : &found->second;
}

std::string Mirror::collection() const { return ApiPath{selection_.resource, selection_.ns}.url(); }

std::string Mirror::path(const Json& object) const {
  const std::string space(text_at(object, {"metadata", "namespace"}));
  return ApiPath{selection_.resource, space, name_of(object)}.url();
}

void Mirror::accept(const Json& object) {
  const Uid uid = uid_of(object);
  if (deleted_.contains(uid)) return;
  const std::string key =
      fmt::format("{}/{}", text_at(object, {"metadata", "namespace"}), name_of(object));
  Json& known = objects_[key];
  if (known.is_null() || version_of(known) < version_of(object)) known = object;
  keys_[uid] = key;
}

void Mirror::forget(Uid uid) {
  deleted_.insert(uid);
  const auto key = keys_.extract(uid);
  if (!key) return;
  const auto known = objects_.find(key.mapped());
  if (known != objects_.end() && uid_of(known->second) == uid) objects_.erase(known);
}

StandIn::StandIn(const Path& kubeconfig)
    : connection_(kubeconfig),
      client_(must(KubeClient::connect(connection_.http, {.kubeconfig = kubeconfig},
                                       {.user_agent = "playground"}))) {}

Mirror& StandIn::mirror(ApiSelection selection) {
  return mirrors_.emplace_back(*client_, std::move(selection), [this] { changed_.notify(); });
}

void StandIn::start(std::function<void()> plan) {
  scope_.spawn(run(std::move(plan)));
  thread_ = std::thread([this] { connection_.loop.run(); });
}

void StandIn::stop() {
  if (!thread_.joinable()) return;
  connection_.loop.post([this] { connection_.loop.stop(); });
  thread_.join();
}

void StandIn::tell(std::function<void()> change) {
  connection_.loop.post([this, change = std::move(change)] {
    change();
    changed_.notify();
  });
}

Task<> StandIn::run(std::function<void()> plan) {
  for (;;) {
    co_await changed_.wait(wake_at_ == kNever ? kForever : wake_at_ - now());
    wake_at_ = kNever;
    if (std::ranges::all_of(mirrors_, &Mirror::fresh)) plan();
    if (writes_.empty()) continue;
    co_await wait_for_all(connection_.loop, std::exchange(writes_, {}));
    if (std::exchange(failed_, false)) co_await connection_.loop.sleep(100ms);
    changed_.notify();
  }
}

Task<> StandIn::perform(Mirror& mirror, Call call, Done done) {
  const Result<Json> reply = co_await connection_.send(std::move(call));
  if (!reply) {
    failed_ = true;
    if (reply.error().kind == ErrorKind::kInvalid) spdlog::warn("{}", reply.error().message);
  } else if (!text_at(*reply, {"metadata", "uid"}).empty()) {
    mirror.accept(*reply);
  }
  if (done) done(reply);
}

void StandIn::send(Mirror& mirror, Call call, Done done) {
  writes_.push_back(perform(mirror, std::move(call), std::move(done)));
}

void StandIn::create(Mirror& mirror, Json object, Done done) {
  send(mirror, {"POST", mirror.collection(), std::move(object)}, std::move(done));
}

void StandIn::patch(Mirror& mirror, const Json& object, Json merge_patch, Done done) {
  send(mirror, {"PATCH", mirror.path(object), std::move(merge_patch), kMergePatch},
       std::move(done));
}

void StandIn::report(Mirror& mirror, const Json& object, const Json& status) {
  Json merged = value_at(object, {"status"});
  merged.merge_patch(status);
  if (merged == value_at(object, {"status"})) return;
  send(mirror, {"PATCH", mirror.path(object) + "/status", {{"status", status}}, kMergePatch});
}

void StandIn::remove(Mirror& mirror, const Json& object) {
  Call call = deletion(mirror.path(object));
  call.body["preconditions"]["uid"] = text_at(object, {"metadata", "uid"});
  const bool final = value_at(object, {"metadata", "finalizers"}).empty();
  send(mirror, std::move(call), [&mirror, final, uid = uid_of(object)](const Result<Json>& reply) {
    if (reply && final) mirror.forget(uid);
  });
}

bool StandIn::due(Instant when) {
  if (when <= now()) return true;
  wake_at_ = std::min(wake_at_, when);
  return false;
}

}  // namespace bellows::playground
