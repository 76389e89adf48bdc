#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "cloud/provider.h"
#include "control/inputs.h"
#include "kube/watch.h"

namespace bellows {

// Watches every kind that the model is made of and starts the provider, and turns what they
// report into inputs for the core. It writes nothing.
class ClusterView final : private GroupSink {
 public:
  using Observer = std::function<void(Input input)>;

  // The provider must not be used once this has gone.
  ClusterView(KubeClient& client, Wire wire, Provider& provider, Observer observe);

  // Tells the provider which groups are managed, if that has changed. Not from the observer.
  void track(std::vector<GroupId> managed);

  // Each kind that cannot be read now, and why.
  std::vector<std::string> problems() const;
  bool is_blind() const {
    return forbidden_.contains(Kind::kPod) || forbidden_.contains(Kind::kNode);
  }

 private:
  struct NodeFacts {
    ProviderId id;
    bool ready = false;
  };

  void object_seen(Kind kind, const RawObject& object);
  void object_gone(Kind kind, Uid uid);
  void state_changed(Kind kind, WatchState state, const Error& why);
  void log_staleness();

  void group_seen(Group group) override;
  void group_gone(const GroupId& id) override;
  void groups_listed(Result<> outcome) override;
  void growth_failed(const GroupId& id, Error error) override;

  Provider& provider_;
  Observer observe_;
  std::vector<GroupId> tracked_;
  absl::flat_hash_map<Uid, NodeFacts> nodes_;
  std::map<Kind, std::string> forbidden_;  // With the cause.
  std::map<Kind, std::string> stale_;
  std::optional<std::pair<ErrorKind, std::string>> listing_failure_;
  bool has_logged_staleness_ = false;
  Timer log_timer_;
  std::vector<std::unique_ptr<Watch>> watches_;
};

}  // namespace bellows
