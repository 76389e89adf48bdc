#pragma once

#include <functional>
#include <list>
#include <map>
#include <set>
#include <thread>

#include "kube/watch.h"
#include "playground/cluster/api.h"
#include "playground/cluster/connection.h"

namespace bellows::playground {

// The objects of one resource, kept current by a watch and by the replies to our own writes.
class Mirror {
 public:
  Mirror(KubeClient& client, ApiSelection selection, const std::function<void()>& changed);

  const std::map<std::string, Json>& objects() const { return objects_; }
  const Json* find(const std::string& name) const;  // In the selection's namespace.
  bool fresh() const { return watch_.state() == WatchState::kFresh; }

  std::string collection() const;
  std::string path(const Json& object) const;

  void accept(const Json& object);  // Unless a later version, or its deletion, is known.
  void forget(Uid uid);

  using Observer = std::function<void(const Json&)>;
  Observer observer;  // Sees each version that the watch brings, in order.

 private:
  ApiSelection selection_;
  std::map<std::string, Json> objects_;  // By "namespace/name".
  std::map<Uid, std::string> keys_;
  std::set<Uid> deleted_;
  Watch watch_;
};

// Runs a controller on a thread of its own. Whenever something changes, its plan looks at the
// mirrors and asks for the writes that are due. What fails is planned again.
class StandIn {
 public:
  using Done = std::function<void(const Result<Json>&)>;

  explicit StandIn(const Path& kubeconfig);
  ~StandIn() { stop(); }

  Mirror& mirror(ApiSelection selection);  // Before the start.
  void start(std::function<void()> plan);
  void stop();

  // From any thread: makes a change on the controller's thread, and plans again.
  void tell(std::function<void()> change);

  // For the plan. The replies go into the mirror.
  void send(Mirror& mirror, Call call, Done done = {});
  void create(Mirror& mirror, Json object, Done done = {});
  void patch(Mirror& mirror, const Json& object, Json merge_patch, Done done = {});
  void report(Mirror& mirror, const Json& object, const Json& status);  // If that changes it.
  void remove(Mirror& mirror, const Json& object);

  Instant now() const { return connection_.loop.now(); }
  bool due(Instant when);  // If not yet, the plan runs again then.

 private:
  Task<> run(std::function<void()> plan);
  Task<> perform(Mirror& mirror, Call call, Done done);

  Connection connection_;
  std::unique_ptr<KubeClient> client_;
  Signal changed_{connection_.loop};
  std::list<Mirror> mirrors_;
  std::vector<Task<>> writes_;
  Instant wake_at_ = kNever;
  bool failed_ = false;
  Scope scope_;
  std::thread thread_;
};

}  // namespace bellows::playground
